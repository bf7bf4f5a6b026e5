// Try a question: waits for an answer as a dialogue system would, and explains the outcome.

import { gatewayTime } from "./clock.js";
import { $, enable, onSinglePress, write } from "./dom.js";
import { request } from "./link.js";

const WAIT_S = 8;
const OVERRUN_S = 5; // the gateway may take longer, to be sure that the detector ran
const REPLIES = { yes: "Yes", no: "No", "no answer": "No answer", "nobody visible": "Nobody visible" };

let question;

onSinglePress($("#ask"), async () => {
  question = { askedStamp: gatewayTime(), endStamp: Infinity };
  try {
    const options = { query: { timeout_s: WAIT_S }, timeoutMs: 1000 * (WAIT_S + OVERRUN_S) };
    question.answer = await request("GET", "answer", options);
  } catch (error) {
    question.failure = error.status ? error.message : "The gateway did not reply.";
  }
  question.endStamp = gatewayTime();
});

export function showQuestion(history, connected) {
  const waiting = question?.endStamp === Infinity;
  enable($("#ask"), connected && !waiting);
  if (!question) return;
  const { answer, failure } = question;
  const who = answer?.gesture ? `, from face ${answer.gesture.face_id}` : "";
  const outcome = answer ? REPLIES[answer.reply] + who : "The question failed";
  write("#reply b", waiting ? "Nod for yes, or shake for no…" : outcome);
  write("#reply span", failure ?? detail(history, waiting));
  $("#reply").className = answer?.gesture?.kind ?? "";
}

function detail(history, waiting) {
  const { answer, askedStamp, endStamp } = question;
  if (answer?.gesture) {
    const sure = Math.min(99, Math.round(100 * answer.probability));
    return `The ${answer.gesture.kind} is ${sure}% likely to be meant as an answer.`;
  }
  const during = (gesture) => history.ended(gesture) >= askedStamp && gesture.began < endStamp;
  question.gesture = [...history.gestures.values()].findLast(during) ?? question.gesture;
  const { gesture } = question;
  const reason = gesture && whyNotTaken(gesture, waiting);
  if (reason) return `The ${gesture.kind} of face ${gesture.face_id} was not taken: ${reason}.`;
  if (waiting) return `Waiting for up to ${WAIT_S} seconds.`;
  return gesture ? "" : `No nod or shake was detected in ${WAIT_S} seconds.`;
}

function whyNotTaken({ doubt, accepted, began }, waiting) {
  if (doubt || waiting || !accepted) return doubt;
  return began < question.askedStamp ? "it began before the question" : "it came too late";
}
