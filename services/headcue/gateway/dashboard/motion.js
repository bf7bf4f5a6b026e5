// The plot's panel: whose motion it shows, and whether it is paused.

import { $, element, enable, onSinglePress, reveal, write } from "./dom.js";
import { Plot } from "./plot.js";

const GONE_S = 2; // a chosen face that is out of view for this long is given up

const plot = new Plot($("#motion canvas"));
const menu = $("#whose");
let live, paused, chosenId, plottedId;

onSinglePress($("#pause"), () => (paused = paused ? null : live.frozen()));
menu.onchange = () => (chosenId = menu.value ? Number(menu.value) : undefined);

export const isPlotted = (faceId) => faceId === plottedId;

// Choosing the addressee goes back to following whoever that is.
export function plotFace(faceId) {
  chosenId = faceId === (paused ?? live).addressee ? undefined : faceId;
}

export function showMotion(history, sensitivity) {
  live = history;
  const shown = paused ?? live;
  const ids = shown.facesSince(shown.nowStamp - GONE_S).map((face) => face.face_id);
  if (!ids.includes(chosenId)) chosenId = undefined;
  // With no addressee, the plot keeps its face until that leaves, and then takes the largest.
  const usualId = shown.addressee ?? (ids.includes(plottedId) ? plottedId : ids[0]);
  plottedId = chosenId ?? usualId ?? plottedId;

  const whom = `face ${plottedId}${plottedId === shown.addressee ? ", the addressee" : ""}`;
  const nobody = shown.faces ? "nobody visible" : "no poses arrive";
  write("#motion-note", `${paused ? "paused · " : ""}${shown.faces?.length ? whom : nobody}`);
  write("#pause", paused ? "Resume plot" : "Pause plot");
  enable($("#pause"), true);
  offer(ids.sort((a, b) => a - b));
  plot.draw(shown, plottedId, sensitivity);
}

function offer(ids) {
  if (menu.dataset.ids !== ids.join()) {
    menu.dataset.ids = ids.join();
    const options = ids.map((value) => element("option", { value }, `Plot face ${value}`));
    menu.replaceChildren(menu.firstElementChild, ...options);
  }
  if (menu.value !== String(chosenId ?? "")) menu.value = chosenId ?? "";
  reveal(menu, ids.length > 1 || chosenId !== undefined);
}
