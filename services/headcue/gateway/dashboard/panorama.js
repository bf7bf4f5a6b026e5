// The panorama's panel: the sweep so far, and the saved pictures.

import { give } from "./commands.js";
import { $, UNKNOWN, count, element, enable, onSinglePress, write } from "./dom.js";
import { address, request } from "./link.js";
import { clearNotice, showNotice } from "./notice.js";
import { showPictures } from "./screen.js";

const PANEL = "#panorama";
const WHEN = { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" };

const screen = showPictures(PANEL, "panorama.preview", { minGapMs: 200 });
const question = $("#unsaved");
let state, lastSaved;

onSinglePress($("#collect"), () => give(PANEL, `panorama/${state.collecting ? "stop" : "start"}`));

onSinglePress($("#save"), async () => {
  question.close();
  const path = (await give(PANEL, "panorama/save", { timeoutMs: 0 }))?.saved;
  if (!path) return;
  const listed = (await listSaved()).find(({ name }) => path.endsWith(name));
  const where = listed?.name ?? `${path}, which the gateway cannot read`;
  showNotice(PANEL, `Saved as ${where}`, "ok");
});

// The question is not modal, so that Stop robot still works while it is open.
onSinglePress($("#reset"), () => {
  const unsaved = state.unsaved ?? state.snapshots;
  if (!unsaved) return give(PANEL, "panorama/reset");
  clearNotice(PANEL);
  write("#unsaved p", `This panorama has ${count(unsaved, "unsaved snapshot")}. Discard it?`);
  question.show();
});
question.addEventListener("keydown", ({ key }) => key === "Escape" && closeQuestion());
$("#keep").onclick = closeQuestion;
$("#discard").onclick = () => {
  closeQuestion();
  give(PANEL, "panorama/reset");
};

function closeQuestion() {
  question.close();
  $("#reset").focus();
}

export async function listSaved() {
  const pictures = await request("GET", "panoramas").catch(() => null);
  if (!pictures) return [];
  const list = $("#saved");
  const names = pictures.map(({ name }) => name).join();
  if (list.dataset.names !== names) list.replaceChildren(...pictures.map(savedRow));
  list.dataset.names = names;
  return pictures;
}

function savedRow({ name, stamp }) {
  const href = address(`panoramas/${encodeURIComponent(name)}`);
  return element(
    "li",
    {},
    element("a", { href, target: "_blank" }, name),
    element("time", {}, new Date(stamp * 1000).toLocaleString([], WHEN)),
    element("a", { href, download: name, ariaLabel: `Download ${name}` }, "Download"),
  );
}

export function showPanorama(newest) {
  state = newest;
  const seen = state && `${Math.round(100 * state.coverage)}% seen`;
  write("#panorama-note", state ? `${count(state.snapshots, "snapshot")} · ${seen}` : UNKNOWN);
  write("#collect", state?.collecting ? "Pause" : "Start");
  write("#save", state?.saving ? "Saving…" : "Save");
  enable($("#collect"), state);
  for (const button of [$("#save"), $("#reset")]) enable(button, state?.snapshots && !state.saving);
  $("#coverage").value = state?.coverage ?? 0;
  if (!state?.snapshots) {
    screen.blank();
    question.close();
  }
  screen.explainBlank(advice());
  if (state?.saved !== lastSaved && (lastSaved = state?.saved)) listSaved();
}

function advice() {
  if (!state) return "No pictures from the panorama service";
  if (state.snapshots) return "Drawing the snapshots…";
  return `${state.collecting ? "Choose" : "Press Start, choose"} Imitate, and look around`;
}
