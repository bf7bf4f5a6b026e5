// Commands to the robot and the panorama, over a link that may stall.

import { request } from "./link.js";
import { showNotice, showStopWarning } from "./panels.js";

const CLOCK_SAMPLES = 10;
const WARN_MS = 1000;
const RETRY_MS = 500;
// A browser has six connections to a host. Requests that hang must leave one for a stop.
const TIMEOUT_MS = 3000;
const MAX_PENDING = 4;
const REFUSED = 409;

const clockOffsetsS = [];
let pending = 0;
let currentStop, warningTimer;

// A message's delay makes the gateway's clock look earlier, so the largest recent offset is the
// best, and a stamp made from it errs towards expiring. This device's own date plays no part.
export function noteGatewayTime(stamp) {
  clockOffsetsS.push(stamp - performance.now() / 1000);
  clockOffsetsS.splice(0, clockOffsetsS.length - CLOCK_SAMPLES);
}

export const knowsGatewayTime = () => clockOffsetsS.length > 0;

export async function give(command, body) {
  if (command === "robot/stop") return stopRobot();
  if (pending >= MAX_PENDING) return showNotice("Earlier commands are still waiting.", "trouble");
  if (command === "robot/release") endStop();
  const saving = command === "panorama/save";
  const stamp = Math.max(...clockOffsetsS) + performance.now() / 1000;
  pending++;
  try {
    const timeoutMs = saving ? undefined : TIMEOUT_MS;
    const state = await request("POST", command, { query: { stamp }, body, timeoutMs });
    if (saving) showNotice(`Saved as ${state.saved}`, "ok");
  } catch (error) {
    showNotice(error.status ? error.message : "The command was not confirmed.", "trouble");
  } finally {
    pending--;
  }
}

// Repeats the stop, and shows a warning, until the actuator confirms it.
async function stopRobot() {
  const stop = (currentStop = {});
  warningTimer ??= setTimeout(showStopWarning, WARN_MS, true);
  while (currentStop === stop) {
    try {
      await request("POST", "robot/stop", { timeoutMs: TIMEOUT_MS });
    } catch (error) {
      if (error.status !== REFUSED) {
        await new Promise((resume) => setTimeout(resume, RETRY_MS));
        continue;
      }
      showNotice(error.message, "trouble"); // it stopped, but could not save that
    }
    if (currentStop === stop) endStop();
  }
}

function endStop() {
  clearTimeout(warningTimer);
  currentStop = warningTimer = null;
  showStopWarning(false);
}
