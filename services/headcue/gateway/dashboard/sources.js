// The camera panel's offer: this device's camera or the demo, while headcue has no camera.

import { sendCamera } from "./camera.js";
import { address, request } from "./link.js";
import { $, showNotice, write } from "./panels.js";

let camera;
let starting = false;
let demo = false;

function complain(reason) {
  if (reason) showNotice(reason, "trouble");
}

$("#share").onclick = async () => {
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
};

$("#demo").onclick = () => {
  request("POST", demo ? "camera/stop-demo" : "camera/demo").catch((e) => complain(e.message));
};

// `state` is the grabber's, or null when none arrives.
export function showSources(state) {
  demo = Boolean(state?.demo);
  const free = state?.accepts_browser && state.active !== "browser";
  $("#sources").hidden = !camera && !free;
  $("#share").disabled = starting;
  $("#demo").hidden = !free || !state.fault;
  write("#share", camera ? "Stop my camera" : "Use this device's camera");
  write("#demo", demo ? "Stop the demo" : "Play the demo");
  write("#camera .empty", state?.fault ?? "No pictures from the camera");
}
