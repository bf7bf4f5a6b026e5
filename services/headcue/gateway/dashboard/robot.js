// The robot's panel, and the header's Stop and Release.

import { give, releaseRobot, stopRobot } from "./commands.js";
import { $, UNKNOWN, enable, onPress, reveal, write } from "./dom.js";
import { clearNotice } from "./notice.js";
import { showPictures } from "./screen.js";
import { degrees } from "./theme.js";

const screen = showPictures("#robot", "robot.frame", { minGapMs: 90 });
const buttons = document.querySelectorAll("#robot button");
let stopped = false;

onPress($("#stop"), stopRobot);
onPress($("#release"), releaseRobot);
for (const button of buttons) {
  const { action = "mode", mode } = button.dataset;
  onPress(button, () => give("#robot", `robot/${action}`, { body: mode && { mode } }));
}

export function showRobot(state) {
  const doing = state?.stopped ? "stopped" : state?.connected ? state.activity : "out of reach";
  const angles = state && `pan ${degrees(state.pan_deg)} · tilt ${degrees(state.tilt_deg)}`;
  write("#robot-note", state ? `${state.profile} · ${doing} · ${angles}` : UNKNOWN);
  screen.explainBlank("No pictures from the robot");
  for (const button of buttons) {
    enable(button, state);
    if (button.dataset.mode) button.ariaPressed = button.dataset.mode === state?.mode;
  }
  if (stopped && state && !state.stopped) clearNotice("header, #robot");
  stopped = state?.stopped ?? stopped;
  reveal($("#release"), state?.stopped, $("#stop"));
}
