// The connection to the gateway. A hidden tab holds no socket, so it costs the robot nothing.

const RETRY_MS = 500;
const token = new URLSearchParams(location.search).get("token");

function address(path, query = {}) {
  const url = new URL(path, location.href);
  for (const [name, value] of Object.entries({ ...query, token })) {
    if (value) url.searchParams.set(name, value);
  }
  return url;
}

export async function request(method, path, body) {
  const response = await fetch(address(path), {
    method,
    headers: { "content-type": "application/json" },
    body: body && JSON.stringify(body),
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.detail);
  return reply;
}

// Keeps a WebSocket open. A link that dies in silence, as Wi-Fi does, is dropped after patienceMs.
export function keepOpen(path, { query, patienceMs, opened, heard, lost }) {
  let socket, timer;

  function drop() {
    clearTimeout(timer);
    if (socket) {
      socket.onopen = socket.onmessage = socket.onclose = null;
      socket.close();
      socket = null;
      lost();
    }
    if (!document.hidden) timer = setTimeout(open, RETRY_MS);
  }

  function watch() {
    clearTimeout(timer);
    timer = setTimeout(drop, patienceMs);
  }

  function open() {
    socket = new WebSocket(address(path, query?.()).href.replace(/^http/, "ws"));
    socket.onopen = () => opened(socket);
    socket.onmessage = ({ data }) => {
      watch();
      heard(typeof data === "string" ? JSON.parse(data) : data, socket);
    };
    socket.onclose = drop;
    watch();
  }

  document.addEventListener("visibilitychange", drop);
  if (!document.hidden) open();
}
