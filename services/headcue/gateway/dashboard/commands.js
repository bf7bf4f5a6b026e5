// Commands to the services, over a link that may stall.

import { gatewayTime } from "./clock.js";
import { $ } from "./dom.js";
import { request } from "./link.js";
import { clearNotice, showNotice } from "./notice.js";

const WARN_MS = 1000;
const RETRY_MS = 500;
const REFUSED = 409;

let currentStop, warningTimer;

// Gives the state that confirms the command. If none does, `panel` says why.
export async function give(panel, command, options) {
  clearNotice(panel);
  try {
    return await request("POST", command, { query: { stamp: gatewayTime() }, ...options });
  } catch (error) {
    showNotice(panel, error.status ? error.message : "The command was not confirmed.");
  }
}

// Repeats the stop, and shows a warning, until the actuator confirms it.
export async function stopRobot() {
  const stop = (currentStop = {});
  warningTimer ??= setTimeout(() => ($("#stop-warning").hidden = false), WARN_MS);
  while (currentStop === stop) {
    try {
      await request("POST", "robot/stop", { urgent: true });
    } catch (error) {
      if (error.status !== REFUSED) {
        await new Promise((resume) => setTimeout(resume, RETRY_MS));
        continue;
      }
      showNotice("header", error.message); // it stopped, but could not save that
    }
    if (currentStop === stop) endStop();
  }
}

export function releaseRobot() {
  endStop();
  give("header", "robot/release");
}

function endStop() {
  clearTimeout(warningTimer);
  currentStop = warningTimer = null;
  $("#stop-warning").hidden = true;
}
