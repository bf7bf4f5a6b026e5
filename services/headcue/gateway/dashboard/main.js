// The wiring: messages go to the panels.

import { gatewayTime, knowsGatewayTime, noteGatewayTime } from "./clock.js";
import * as events from "./events.js";
import { showHealth, showOffline } from "./health.js";
import { History } from "./history.js";
import { keepOpen, request } from "./link.js";
import { showMotion } from "./motion.js";
import { listSaved, showPanorama } from "./panorama.js";
import { showQuestion } from "./question.js";
import { showRobot } from "./robot.js";
import { showSources } from "./sources.js";
import { showTuning } from "./tuning.js";
import { showCamera } from "./view.js";

const TOPICS = [
  "gesture", "face", "answer", "attention", "poses", "detector.scores", "attention.state",
  "grabber.state", "nod.state", "robot.state", "panorama.state", "gateway.health",
].join();
const DRAW_MS = 40;
const SILENT_MS = 1500;

const history = new History();
const latest = new Map();
const camera = showCamera(history, () => current("attention.state"));
let lastEventId, connectedStamp;

// Null while the topic is silent, though its service may well be running, or while a command
// could not be stamped. Each panel takes such a state.
function current(topic) {
  const { message, arrivedMs } = latest.get(topic) ?? {};
  return knowsGatewayTime() && performance.now() - arrivedMs < SILENT_MS ? message : null;
}

const sensitivity = () => latest.get("nod.state")?.message.sensitivity;
const showGesture = (gesture) => events.showGesture(history.addGesture(gesture));

function received(message) {
  const { topic, stamp, event_id } = message;
  lastEventId = event_id ?? lastEventId;
  latest.set(topic, { message, arrivedMs: performance.now() });
  if (topic === "gateway.health") {
    noteGatewayTime(stamp);
    showHealth(message, current("robot.state"));
  } else if (topic.startsWith("pose.")) history.addPoses(message);
  else if (topic === "detector.scores") history.addScores({ ...message, sensitivity: sensitivity() });
  else if (topic.startsWith("gesture.")) showGesture(message);
  else if (topic === "answer.verdict") events.showGesture(history.addVerdict(message));
  else if (topic.startsWith("face.")) events.showPresence(message, connectedStamp);
  else if (topic === "attention.addressee") events.showAddressee(message);
  else if (topic === "attention.turned") events.showTurn(message);
  else if (topic === "gateway.gap") events.showGap(message);
}

keepOpen("ws", {
  query: () => ({ topics: TOPICS, last_event_id: lastEventId }),
  patienceMs: 4000,
  received,
  lost: showOffline,
  opened() {
    connectedStamp = gatewayTime();
    const show = ({ gestures }) => gestures.slice(-50).forEach(showGesture);
    request("GET", "gestures").then(show, console.warn);
    listSaved();
  },
});

(function draw() {
  setTimeout(requestAnimationFrame, DRAW_MS, draw);
  history.addressee = current("attention.state")?.addressee;
  camera.explainBlank(current("grabber.state")?.fault ?? "No pictures from the camera");
  showSources(current("grabber.state"));
  showQuestion(history, current("gateway.health"));
  showMotion(history, sensitivity());
  showTuning(current("nod.state"));
  showRobot(current("robot.state"));
  showPanorama(current("panorama.state"));
})();
