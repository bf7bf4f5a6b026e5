// The camera panel's offer: this device's camera or the demo, while headcue has no camera.

import { sendCamera } from "./camera.js";
import { $, enable, onSinglePress, reveal, write } from "./dom.js";
import { address, request } from "./link.js";
import { showNotice } from "./notice.js";

let camera;
let starting = false;
let demo = false;

function complain(reason) {
  if (reason) showNotice("#camera", reason);
}

onSinglePress($("#share"), async () => {
  if (camera) return camera.stop();
  const onStop = (reason) => {
    camera = null;
    complain(reason);
  };
  starting = true;
  try {
    camera = await sendCamera(address("camera").href.replace(/^http/, "ws"), { onStop });
  } catch (error) {
    complain(`This device's camera cannot be used: ${error.message}`);
  } finally {
    starting = false;
  }
});

onSinglePress($("#demo"), () => {
  request("POST", demo ? "camera/stop-demo" : "camera/demo").catch((e) => complain(e.message));
});

// `state` is the grabber's, or null when none arrives.
export function showSources(state) {
  demo = Boolean(state?.demo);
  const free = state?.accepts_browser && state.active !== "browser";
  reveal($("#sources"), camera || free);
  reveal($("#demo"), free && state.fault);
  enable($("#share"), !starting);
  enable($("#demo"), true);
  write("#share", camera ? "Stop my camera" : "Use this device's camera");
  write("#demo", demo ? "Stop the demo" : "Play the demo");
}
