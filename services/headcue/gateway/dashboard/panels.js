// The parts of the page that are words. Whatever comes from the bus is set as text, never as HTML.

import { degrees } from "./theme.js";

const MAX_EVENTS = 50;
const NOTICE_MS = 6000;
const UNKNOWN = "state unknown: no report arrives";
export const $ = (selector) => document.querySelector(selector);

export function write(selector, text) {
  if ($(selector).textContent !== text) $(selector).textContent = text;
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

export function showSummary(text, state) {
  write("#summary", text);
  $("#summary").dataset.state = state;
}

let noticeTimer;
export function showNotice(text, state) {
  Object.assign($("#notice"), { textContent: text, hidden: false }).dataset.state = state;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => ($("#notice").hidden = true), NOTICE_MS);
}

export function showStopWarning(shown) {
  $("#stop-warning").hidden = !shown;
}

export function showHealth({ healthy, summary, services, webhooks }) {
  showSummary(summary, healthy ? "ok" : "trouble");
  const tile = (name, state, words) => {
    const made = element("li", element("b", name), element("span", words));
    made.dataset.state = state;
    return made;
  };
  $("#services").replaceChildren(
    ...services.map((service) => tile(service.name, service.state, describe(service))),
    ...webhooks.map(({ host, error, delivered }) =>
      tile(host, error ? "trouble" : "ok", `webhook: ${error ?? `${delivered} sent`}`),
    ),
  );
}

function describe({ state, reason, heartbeat }) {
  if (state === "idle") return "idle";
  if (state !== "ok") return `${state}: ${reason}`;
  const flows = Object.values(heartbeat.outputs).filter((flow) => flow.rate_hz > 0);
  if (!flows.length) return "running";
  const { rate_hz, age_ms } = flows.reduce((a, b) => (b.rate_hz > a.rate_hz ? b : a));
  return `${Math.round(rate_hz)} Hz · ${Math.round(age_ms ?? 0)} ms`;
}

// An event that is shown already, such as a gesture that has now ended, keeps its row.
export function showEvent(key, stamp, label, words) {
  const list = $("#events ol");
  const rows = [...list.children];
  const known = rows.find((row) => row.key === key);
  if (known) {
    known.querySelector("span").textContent = words;
    return;
  }
  const time = new Date(stamp * 1000).toLocaleTimeString([], { hourCycle: "h23" });
  const row = element("li", element("b", label), element("span", words), element("time", time));
  Object.assign(row, { key, stamp, className: label });
  list.insertBefore(row, rows.find((other) => other.stamp <= stamp) ?? null);
  list.children[MAX_EVENTS]?.remove();
}

// `state` is null, here and below, when none arrives. The service may well be running.
export function showRobot(state) {
  const doing = state?.stopped ? "stopped" : state?.connected ? state.activity : "out of reach";
  const angles = state && `pan ${degrees(state.pan_deg)} · tilt ${degrees(state.tilt_deg)}`;
  write("#robot-note", state ? `${state.profile} · ${doing} · ${angles}` : UNKNOWN);
  for (const button of document.querySelectorAll("#robot button")) {
    button.disabled = !state;
    if (button.dataset.mode) button.setAttribute("aria-pressed", button.dataset.mode === state?.mode);
  }
  $("#release").hidden = !state?.stopped;
}

export function showPanorama(state) {
  const seen = state && `${state.snapshots} snapshots · ${Math.round(100 * state.coverage)}% seen`;
  write("#panorama-note", seen ?? UNKNOWN);
  write("#collect", state?.collecting ? "Pause" : "Start");
  write("#save", state?.saving ? "Saving…" : "Save");
  $("#collect").dataset.command = state?.collecting ? "panorama/stop" : "panorama/start";
  $("#collect").disabled = !state;
  $("#save").disabled = $("#reset").disabled = !state?.snapshots || state.saving;
  $("#coverage").value = state?.coverage ?? 0;
  if (!state?.snapshots) $("#panorama .screen").classList.remove("live");
}
