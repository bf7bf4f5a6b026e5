// The detector's sensitivity: the value in force, and the slider that changes it.

import { give } from "./commands.js";
import { $, write } from "./dom.js";

const slider = $("#sensitivity");
let sending = false;
let confirmed;

// One command is under way at a time, and the slider's last position is always sent.
slider.oninput = async () => {
  if (sending) return;
  sending = true;
  let sensitivity;
  do {
    sensitivity = slider.valueAsNumber;
    confirmed = await give("#motion", "nod/tune", { body: { sensitivity } });
  } while (confirmed && sensitivity !== slider.valueAsNumber);
  sending = false;
};

export function showTuning(state) {
  // The reply to a command may overtake the same state on the WebSocket.
  const overtaken = state && confirmed?.run === state.run && confirmed.seq > state.seq;
  const value = (overtaken ? confirmed : state)?.sensitivity;
  slider.disabled = !state;
  if (state && !sending) slider.value = value;
  write("#in-force", state ? value.toFixed(2) : "–");
  write("#lasting span", state ? "To keep it after a restart, set" : "No value arrives from the detector.");
  write("#lasting code", state ? `nod.sensitivity = ${value}` : "");
}
