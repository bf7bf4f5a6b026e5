// The stylesheet's colours and font, for the canvases, and how angles are written.

const style = getComputedStyle(document.documentElement);

export const colour = (name) => style.getPropertyValue(`--${name}`);
export const font = (sizePx, weight = 400) => `${weight} ${sizePx}px ${style.fontFamily}`;
export const degrees = (angle) => `${Math.round(angle)}°`.replace("-", "−");
