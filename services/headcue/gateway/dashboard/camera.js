// Sends this device's camera to headcue. It imports nothing, so any page can use a copy:
//
//   const camera = await sendCamera("ws://localhost:8765/camera", { onStop: console.log });
//   camera.stop();
//
// It resolves once the gateway accepts the camera. If it ends later, onStop gets the reason.

const VIDEO = { width: 640, height: 480, frameRate: 30, facingMode: "user" };
const MAX_SIDE_PX = 960;
const QUALITY = 0.85;
const RETRY_MS = 500;
const SILENT_MS = 8000;
const REFUSALS = [1009, 4400, 4409, 4413]; // after any other close code, it connects again

export async function sendCamera(url, { onStop = () => {}, video: constraints = VIDEO } = {}) {
  if (!navigator.mediaDevices) {
    throw new Error("A browser shares its camera only with localhost, or over HTTPS.");
  }
  const stream = await navigator.mediaDevices.getUserMedia({ video: constraints });
  const video = document.createElement("video");
  Object.assign(video, { srcObject: stream, muted: true, playsInline: true });
  const canvas = document.createElement("canvas");
  const pen = canvas.getContext("2d", { alpha: false, willReadFrequently: true });
  let socket, ready, stopped, accept, refuse;
  let accepted = false;
  let heardMs = 0;

  function stop(reason) {
    if (stopped) return;
    stopped = true;
    for (const track of stream.getTracks()) track.stop();
    disconnect();
    if (accepted) onStop(reason);
    else refuse(new Error(reason));
  }

  function disconnect() {
    if (socket) socket.onmessage = socket.onclose = null;
    socket?.close();
    socket = ready = null;
    heardMs = performance.now();
  }

  function connect() {
    socket = new WebSocket(url);
    heardMs = performance.now();
    socket.onmessage = () => {
      heardMs = performance.now();
      ready = accepted = true;
      accept();
    };
    socket.onclose = ({ code, reason }) => {
      disconnect();
      if (accepted && !REFUSALS.includes(code)) return;
      stop(reason || "The gateway does not answer. Check its address, token and gateway.origins.");
    };
  }

  // A frame that comes while the last is still on its way is dropped, so none ever waits.
  function send(captureMs) {
    const scale = Math.min(1, MAX_SIDE_PX / Math.max(video.videoWidth, video.videoHeight));
    const [width, height] = [video.videoWidth, video.videoHeight].map((n) => Math.round(n * scale));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    pen.drawImage(video, 0, 0, width, height);
    // Unlike toBlob, this does not wait for the page to be idle.
    const text = atob(canvas.toDataURL("image/jpeg", QUALITY).split(",")[1]);
    const message = new Uint8Array(16 + text.length);
    for (let i = 0; i < text.length; i++) message[16 + i] = text.charCodeAt(i);
    const times = new DataView(message.buffer);
    times.setFloat64(0, captureMs / 1000, true);
    times.setFloat64(8, performance.now() / 1000, true);
    ready = false;
    socket.send(message);
  }

  // A hidden tab gets no frames, so it loses its connection, and makes another when it is shown.
  function onFrame(nowMs, { captureTime }) {
    if (stopped) return;
    video.requestVideoFrameCallback(onFrame);
    const silentMs = performance.now() - heardMs;
    if (ready) send(captureTime ?? nowMs);
    else if (socket && silentMs > SILENT_MS) disconnect();
    else if (!socket && silentMs > RETRY_MS) connect();
  }

  await new Promise((...outcomes) => {
    [accept, refuse] = outcomes;
    stream.getVideoTracks()[0].onended = () => stop("The camera was unplugged, or taken away.");
    connect();
    video.requestVideoFrameCallback(onFrame);
    video.play().catch((error) => stop(error.message));
  });
  return { stream, stop: () => stop() };
}
