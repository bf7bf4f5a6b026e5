// The list of recent events, in words.

import { $, element } from "./dom.js";
import { degrees } from "./theme.js";

const MAX_EVENTS = 50;
const REPLIES = { nod: "yes", shake: "no" };

const inView = new Set();
let addressee;

// `gesture` is all that the history knows of it. It keeps its row as more becomes known.
export function showGesture(gesture) {
  const { key, stamp, kind, face_id, cycles, amplitude_deg, accepted, doubt } = gesture;
  let words = `face ${face_id}`;
  if (cycles !== undefined) {
    const repeats = Math.max(1, Math.round(cycles));
    const times = ["once, by", "twice, up to"][repeats - 1] ?? `${repeats} times, up to`;
    words += `, ${times} ${degrees(amplitude_deg)}`;
  }
  const verdict = accepted ? `would count as ${REPLIES[kind]}` : doubt && `not an answer: ${doubt}`;
  showRow({ key, stamp, kind, words, detail: verdict });
}

// While no client listens the gateway does not watch faces, so a page that comes back is told that
// everyone was lost and found. Only what differs from what the page knew is an event.
export function showPresence({ topic, stamp, face_id, reason }, connectedStamp) {
  const found = topic === "face.found";
  const unwatched = reason === "no poses" && stamp < connectedStamp;
  if (unwatched || found === inView.has(face_id)) return;
  inView[found ? "add" : "delete"](face_id);
  const loss = reason === "no poses" ? "is not seen, as no poses arrive" : "left the view";
  const words = `face ${face_id} ${found ? "came into view" : loss}`;
  showRow({ stamp, kind: found ? "found" : "lost", label: "face", words });
}

export function showAddressee({ stamp, face_id }) {
  if (face_id === addressee) return;
  addressee = face_id;
  const [words, detail] =
    face_id === undefined
      ? ["nobody is the addressee", "nobody near faces the camera"]
      : [`face ${face_id} is the addressee`, "only their answers count"];
  showRow({ stamp, kind: "addressee", label: "face", words, detail });
}

export function showTurn({ stamp, face_id, facing }) {
  const words = `face ${face_id} turned ${facing ? "towards the camera" : "away"}`;
  showRow({ stamp, kind: "turned", label: "face", words });
}

export function showGap({ stamp, reason }) {
  showRow({ stamp, kind: "gap", label: "note", words: "events may be missing", detail: reason });
}

function showRow({ key, stamp, kind, label = kind, words, detail }) {
  const list = $("#events ol");
  const rows = [...list.children];
  const row = element(
    "li",
    { key, stamp, className: kind },
    element("b", {}, label),
    element("span", {}, words),
    element("time", {}, new Date(stamp * 1000).toLocaleTimeString([], { hourCycle: "h23" })),
    detail ? element("small", {}, detail) : "",
  );
  const known = key && rows.find((other) => other.key === key);
  if (known) return known.replaceWith(row);
  list.insertBefore(row, rows.find((other) => other.stamp <= stamp) ?? null);
  list.children[MAX_EVENTS]?.remove();
}
