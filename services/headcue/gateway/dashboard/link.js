// The connection to the gateway. A hidden tab holds no socket, so it costs the robot nothing.

const RETRY_MS = 500;
const TIMEOUT_MS = 3000;
// A browser has six connections to a host. Requests that hang must leave one for a stop.
const MAX_PENDING = 5;
const NO_ANSWER = { message: "The gateway does not answer. Trying again…" };
const NO_SOCKET = { message: "The gateway answers, but no WebSocket opens. Trying again…" };

export const token = new URLSearchParams(location.search).get("token")?.trim();
let pending = 0;
let diagnosis;

export function address(path, query = {}) {
  const url = new URL(path, location.href);
  for (const [name, value] of Object.entries({ ...query, token })) {
    if (value) url.searchParams.set(name, value);
  }
  return url;
}

const refusal = (message, status) => Object.assign(new Error(message), { status });

// Only a refusal's error has a `status`. With a `timeoutMs` of 0 it waits for ever.
async function send(method, path, { query, body, timeoutMs = TIMEOUT_MS, urgent } = {}) {
  if (pending >= MAX_PENDING && !urgent) throw refusal("Earlier commands are still waiting.", 429);
  pending++;
  const response = await fetch(address(path, query), {
    method,
    signal: timeoutMs ? AbortSignal.timeout(timeoutMs) : null,
    headers: { "content-type": "application/json" },
    body: body && JSON.stringify(body),
  }).finally(() => pending--);
  if (!response.ok) throw refusal((await response.json()).detail, response.status);
  return response;
}

export const request = async (...options) => (await send(...options)).json();

// A browser does not tell a page why a WebSocket was refused. An event stream is refused alike.
function diagnose() {
  diagnosis ??= send("GET", "events", { query: { topics: "gateway.health" } })
    .then((response) => response.body.cancel())
    .then(() => NO_SOCKET, (error) => (error.status ? error : NO_ANSWER))
    .finally(() => (diagnosis = null));
  return diagnosis;
}

// Keeps a WebSocket open. A link that dies in silence, as Wi-Fi does, is dropped after patienceMs.
// `lost` gets the fault, with its `message` and a refusal's `status`, or nothing for a hidden tab.
export function keepOpen(path, { query, patienceMs, opened, received, lost }) {
  let socket, timer;

  function drop(fault) {
    clearTimeout(timer);
    if (socket) {
      socket.onopen = socket.onmessage = socket.onclose = null;
      socket.close();
      socket = null;
      lost(fault);
    }
    if (!document.hidden) timer = setTimeout(open, RETRY_MS);
  }

  function restartTimeout() {
    clearTimeout(timer);
    timer = setTimeout(drop, patienceMs, NO_ANSWER);
  }

  function open() {
    socket = new WebSocket(address(path, query?.()).href.replace(/^http/, "ws"));
    socket.onopen = () => {
      socket.onclose = () => drop(NO_ANSWER);
      opened(socket);
    };
    socket.onmessage = ({ data }) => {
      restartTimeout();
      received(typeof data === "string" ? JSON.parse(data) : data, socket);
    };
    socket.onclose = ({ target }) => diagnose().then((fault) => target === socket && drop(fault));
    restartTimeout();
  }

  document.addEventListener("visibilitychange", () => drop());
  if (!document.hidden) open();
}
