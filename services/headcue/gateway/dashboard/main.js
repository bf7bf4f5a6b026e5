// The wiring: messages go to the panels, and buttons become commands.

import { give, knowsGatewayTime, noteGatewayTime } from "./commands.js";
import { drawFace } from "./faces.js";
import { History } from "./history.js";
import { keepOpen, request } from "./link.js";
import * as panels from "./panels.js";
import { Plot } from "./plot.js";
import { showPictures } from "./screen.js";
import { showSources } from "./sources.js";

const { $, write } = panels;
const TOPICS =
  "gesture,face,poses,detector.scores,grabber.state,robot.state,panorama.state,gateway.health";
const DRAW_MS = 40;
const SILENT_MS = 1500;
const ORIGINS = { demo: "synthetic person", replay: "replay", live: "live" };

const history = new History();
const plot = new Plot($("#motion canvas"), history);
const latest = new Map();
let lastEventId;

// Null while the topic is silent, or while a command could not be stamped.
function current(topic) {
  const { message, arrivedMs } = latest.get(topic) ?? {};
  return knowsGatewayTime() && performance.now() - arrivedMs < SILENT_MS ? message : null;
}

function showGesture(message) {
  const key = JSON.stringify([message.run, message.id]);
  const gesture = history.addGesture(key, message);
  const size = gesture.end_s === undefined ? "" : ` · ${Math.round(gesture.amplitude_deg)}°`;
  const cycles = size && ` × ${Math.round(gesture.cycles) || 1}`;
  panels.showEvent(key, gesture.stamp, gesture.kind, `face ${gesture.face_id}${size}${cycles}`);
}

function received(message) {
  const { topic, stamp, event_id } = message;
  lastEventId = event_id ?? lastEventId;
  latest.set(topic, { message, arrivedMs: performance.now() });
  if (topic === "gateway.health") noteGatewayTime(stamp);
  if (topic.startsWith("pose.")) history.addPoses(message);
  else if (topic === "detector.scores") history.addScores(message);
  else if (topic === "gateway.health") panels.showHealth(message);
  else if (topic === "gateway.gap") panels.showEvent(stamp, stamp, "gap", message.reason);
  else if (topic.startsWith("gesture.")) showGesture(message);
  else if (topic.startsWith("face.")) {
    panels.showEvent(event_id, stamp, topic.slice("face.".length), `face ${message.face_id}`);
  }
}

keepOpen("ws", {
  query: () => ({ topics: TOPICS, last_event_id: lastEventId }),
  patienceMs: 4000,
  received,
  opened() {
    document.body.classList.remove("offline");
    const show = ({ gestures }) => gestures.slice(-50).forEach(showGesture);
    request("GET", "gestures").then(show, console.warn);
  },
  lost() {
    document.body.classList.add("offline");
    panels.showSummary("The gateway does not answer. Trying again…", "trouble");
  },
});

showPictures($("#camera"), "camera.frame", {
  minGapMs: 45,
  decorate(pen, frame) {
    for (const face of history.facesAt(frame.stamp)) {
      drawFace(pen, frame, face, history.gestureAt(frame.stamp, face.face_id));
    }
    write("#camera-note", `${ORIGINS[frame.origin]} · ${frame.width} × ${frame.height}`);
  },
});
showPictures($("#robot"), "robot.frame", { minGapMs: 90 });
showPictures($("#panorama"), "panorama.preview", { minGapMs: 200 });

function draw() {
  const faces = history.faces;
  const whom = faces?.length > 1 ? ` of ${faces.length} in view` : "";
  const nobody = faces ? "nobody visible" : "no poses arrive";
  write("#motion-note", faces?.length ? `face ${history.faceId}${whom}` : nobody);
  showSources(current("grabber.state"));
  panels.showRobot(current("robot.state"));
  panels.showPanorama(current("panorama.state"));
  plot.draw();
}

(function repeat() {
  setTimeout(requestAnimationFrame, DRAW_MS, repeat);
  draw();
})();

document.addEventListener("click", ({ target }) => {
  const { command, mode } = target.dataset;
  if (command) give(command, mode && { mode });
});
