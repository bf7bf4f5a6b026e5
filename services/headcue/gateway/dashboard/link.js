// The connection to the gateway. A hidden tab holds no socket, so it costs the robot nothing.

const RETRY_MS = 500;
const token = new URLSearchParams(location.search).get("token");

export function address(path, query = {}) {
  const url = new URL(path, location.href);
  for (const [name, value] of Object.entries({ ...query, token })) {
    if (value) url.searchParams.set(name, value);
  }
  return url;
}

export async function request(method, path, { query, body, timeoutMs } = {}) {
  const response = await fetch(address(path, query), {
    method,
    signal: timeoutMs && AbortSignal.timeout(timeoutMs),
    headers: { "content-type": "application/json" },
    body: body && JSON.stringify(body),
  });
  const reply = await response.json();
  if (!response.ok) throw Object.assign(new Error(reply.detail), { status: response.status });
  return reply;
}

// Keeps a WebSocket open. A link that dies in silence, as Wi-Fi does, is dropped after patienceMs.
export function keepOpen(path, { query, patienceMs, opened, received, lost }) {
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

  function restartTimeout() {
    clearTimeout(timer);
    timer = setTimeout(drop, patienceMs);
  }

  function open() {
    socket = new WebSocket(address(path, query?.()).href.replace(/^http/, "ws"));
    socket.onopen = () => opened(socket);
    socket.onmessage = ({ data }) => {
      restartTimeout();
      received(typeof data === "string" ? JSON.parse(data) : data, socket);
    };
    socket.onclose = drop;
    restartTimeout();
  }

  document.addEventListener("visibilitychange", drop);
  if (!document.hidden) open();
}
