// What became of a press. It is shown on the panel's picture or in the header, over no button.

import { $ } from "./dom.js";

const NOTICE_MS = 8000;
const BUTTONS = { "robot release": "Release", "panorama reset": "New", "panorama start": "Start" };
const COMMAND = new RegExp(`(run) \`?headcue (${Object.keys(BUTTONS).join("|")})\`?`, "gi");

const notice = $("#notice");
let timer;

// The services name a terminal's command as the remedy. Here there is a button for it.
export function namingButtons(text) {
  const press = (_, run, command) => `${run === "Run" ? "Press" : "press"} ${BUTTONS[command]}`;
  return text.replace(COMMAND, press);
}

// `panel` is a section's selector, or "header".
export function showNotice(panel, text, state = "trouble") {
  ($(`${panel} .screen`) ?? $(panel)).append(notice);
  Object.assign(notice, { textContent: namingButtons(text), hidden: false }).dataset.state = state;
  clearTimeout(timer);
  timer = setTimeout(clearNotice, NOTICE_MS, panel);
}

export function clearNotice(panel) {
  if (notice.closest(panel)) notice.hidden = true;
}
