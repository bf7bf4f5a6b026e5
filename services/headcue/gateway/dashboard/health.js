// The top line and the services' tiles, and the field for a token.

import { $, element, write } from "./dom.js";
import { token } from "./link.js";
import { namingButtons } from "./notice.js";

const NEEDS_TOKEN = 401;
const HEALTHY = ["ok", "idle"];
// The actuator's reason after a stop that somebody asked for. A head that is held by a fault, as
// when it does not follow its commands, has another.
const STOPPED_ON_PURPOSE = "The robot is stopped.";

function showSummary(text, state) {
  write("#summary", namingButtons(text));
  $("#summary").dataset.state = state;
}

function askForToken(asking) {
  const begins = asking && $("#login").hidden;
  [$("#login").hidden, $("main").hidden] = [!asking, asking];
  if (begins) $("#login input").focus();
}

// `fault` is as `keepOpen` gives it.
export function showOffline(fault) {
  document.body.classList.add("offline");
  for (const tile of $("#services").children) {
    tile.dataset.state = "unknown";
    tile.lastChild.textContent = "unknown";
  }
  if (!fault) return showSummary("Connecting…", "unknown");
  askForToken(fault.status === NEEDS_TOKEN);
  if (fault.status !== NEEDS_TOKEN) {
    showSummary(`${fault.status ? "This page is refused. " : ""}${fault.message}`, "trouble");
  } else if (token) showSummary("That token is wrong.", "trouble");
  else showSummary("A token is needed.", "unknown");
}

export function showHealth({ healthy, summary, services, webhooks }, robot) {
  document.body.classList.remove("offline");
  askForToken(false);
  // The reason outlasts a release by some seconds if a command was refused meanwhile.
  const judged = services.map((service) =>
    service.reason.startsWith(STOPPED_ON_PURPOSE)
      ? { ...service, state: robot?.stopped === false ? "ok" : "held" }
      : service,
  );
  const faulty = judged.find(({ state }) => ![...HEALTHY, "held"].includes(state));
  if (healthy) showSummary(summary, "ok");
  else if (!summary.includes(STOPPED_ON_PURPOSE)) showSummary(summary, "trouble");
  else if (faulty) showSummary(`${faulty.name}: ${faulty.reason}`, "trouble");
  else if (robot?.stopped === false) showSummary("Data is flowing.", "ok");
  else showSummary("The robot is stopped. Press Release to let it move.", "held");

  $("#services").replaceChildren(
    ...judged.map((service) => tile(service.name, service.state, describe(service))),
    ...webhooks.map(({ host, error, delivered }) =>
      tile(host, error ? "trouble" : "ok", `webhook: ${error ?? `${delivered} sent`}`),
    ),
  );
}

function tile(name, state, words) {
  const made = element("li", {}, element("b", {}, name), element("span", {}, words));
  made.dataset.state = state;
  return made;
}

function describe({ state, reason, heartbeat }) {
  if (state === "idle") return "idle";
  if (state === "held") return "held until Release";
  if (state !== "ok") return `${state}: ${namingButtons(reason)}`;
  const flows = Object.values(heartbeat.outputs).filter((flow) => flow.rate_hz > 0);
  if (!flows.length) return "running";
  const { rate_hz, age_ms } = flows.reduce((a, b) => (b.rate_hz > a.rate_hz ? b : a));
  return `${Math.round(rate_hz)} Hz · ${Math.round(age_ms ?? 0)} ms`;
}
