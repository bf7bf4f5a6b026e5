// Small tools for the page. Whatever comes from the bus is set as text, never as HTML.

const DOUBLE_PRESS_MS = 500;
const pressedMs = new WeakMap();

export const UNKNOWN = "state unknown: no report arrives";
export const $ = (selector) => document.querySelector(selector);
export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

export function write(selector, text) {
  if ($(selector).textContent !== text) $(selector).textContent = text;
}

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Unlike `disabled`, `aria-disabled` leaves the keyboard's focus on the button.
export function enable(button, enabled) {
  const justPressed = performance.now() - pressedMs.get(button) < DOUBLE_PRESS_MS;
  button.ariaDisabled = !enabled || justPressed;
}

// If the keyboard's focus is in what gets hidden, it moves to `successor`.
export function reveal(part, shown, successor = part.closest("section")) {
  if (!shown && part.contains(document.activeElement)) successor.focus();
  part.hidden = !shown;
}

export function onPress(button, action) {
  button.onclick = () => button.ariaDisabled === "true" || action();
}

// For a button that a second press would undo or repeat: a double click counts once.
// The button stays disabled until a later call of `enable`.
export function onSinglePress(button, action) {
  button.onclick = ({ detail: clicks }) => {
    if (button.ariaDisabled === "true" || clicks > 1) return;
    pressedMs.set(button, performance.now());
    enable(button, false);
    action();
  };
}
