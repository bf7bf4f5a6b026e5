// Pitch, yaw and the detector's scores scrolling by, after figure 1 of Wall et al. 2017.

import { SPAN_S } from "./history.js";
import { colour, degrees, font } from "./theme.js";

const LEFT_PX = 100;
const TOP_PX = 18;
const BOTTOM_PX = 18;
const GAP_PX = 8;
const BREAK_S = 0.5;
const SCORES_SHARE = 0.4; // of the height of the three lanes

// The threshold's height in its lane, from 0 to 1. Scores arrive divided by the threshold, so they
// are drawn multiplied by this: whatever the detector, one crosses the line just when it is
// announced. The curve is the default detector's, so its trace keeps its height as the line moves.
export const thresholdAt = (sensitivity = 0.5) => 1 / (1 + Math.exp(4 * (sensitivity - 0.5) + 0.2));

export class Plot {
  #ranges = {};

  constructor(canvas) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
  }

  draw(history, faceId, sensitivity) {
    Object.assign(this, { history, faceId });
    const { canvas, pen } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.lineJoin = "round";
    const now = history.nowStamp;
    this.width = width;
    this.x = (stamp) => width - ((now - stamp) / SPAN_S) * (width - LEFT_PX);
    const room = height - TOP_PX - BOTTOM_PX - 2 * GAP_PX;
    const angleHeight = (room * (1 - SCORES_SHARE)) / 2;
    const lanes = [angleHeight, angleHeight, room * SCORES_SHARE].map((height, index) => ({
      top: TOP_PX + index * (angleHeight + GAP_PX),
      height,
    }));

    pen.fillStyle = colour("well");
    for (const lane of lanes) pen.fill(this.#outline(lane));
    this.#seconds(height);
    this.#gestures(height);
    this.#angle(lanes[0], "pitch", 1, 16); // chin down is drawn down
    this.#angle(lanes[1], "yaw", -1, 30);
    this.#scores(lanes[2], sensitivity);
  }

  #outline({ top, height }) {
    const path = new Path2D();
    path.roundRect(LEFT_PX, top, this.width - LEFT_PX, height, 6);
    return path;
  }

  #text(text, x, y, tint, size = 11, weight = 400, align = "left") {
    Object.assign(this.pen, { fillStyle: colour(tint), font: font(size, weight), textAlign: align });
    this.pen.fillText(text, x, y);
  }

  #seconds(height) {
    for (let ago = 0; ago < SPAN_S; ago += this.width < 420 ? 4 : 2) {
      const x = this.width - (ago / SPAN_S) * (this.width - LEFT_PX);
      this.#text(ago ? `−${ago} s` : "now", x, height - 3, "soft", 11, 400, ago ? "center" : "right");
    }
  }

  // A band from start to end, and a line at the moment of the announcement.
  #gestures(height) {
    const { pen, history } = this;
    for (const gesture of history.gestures.values()) {
      const left = Math.max(LEFT_PX, this.x(gesture.began));
      const right = this.x(history.ended(gesture));
      if (gesture.face_id !== this.faceId || !(right > left)) continue;
      pen.fillStyle = colour(gesture.kind);
      const announced = this.x(gesture.stamp);
      if (announced > LEFT_PX) pen.fillRect(announced, TOP_PX, 1, height - TOP_PX - BOTTOM_PX);
      pen.fillRect(left, TOP_PX - 2, right - left, 2);
      pen.globalAlpha = 0.12;
      pen.fillRect(left, TOP_PX, right - left, height - TOP_PX - BOTTOM_PX);
      pen.globalAlpha = 1;
      this.#text(gesture.kind, (left + right) / 2, 11, gesture.kind, 12, 600, "center");
    }
  }

  #series(messages, value) {
    return messages.flatMap((message) => {
      const face = message.faces.find((face) => face.face_id === this.faceId);
      return face ? [[message.stamp, value(face, message)]] : [];
    });
  }

  #trace(lane, series, y, tint, lineWidth = 2) {
    const { pen } = this;
    pen.save();
    pen.clip(this.#outline(lane));
    pen.beginPath();
    series.forEach(([stamp, value], index) => {
      const joined = index && stamp - series[index - 1][0] < BREAK_S;
      pen[joined ? "lineTo" : "moveTo"](this.x(stamp), y(value));
    });
    [pen.lineWidth, pen.strokeStyle] = [lineWidth, colour(tint)];
    pen.stroke();
    pen.restore();
  }

  #rule({ top, height }, y, label) {
    if (!(y > top + 6 && y < top + height - 6)) return;
    this.#text(label, LEFT_PX - 6, y + 4, "soft", 10, 400, "right");
    this.pen.fillStyle = colour("line");
    this.pen.fillRect(LEFT_PX, Math.round(y), this.width - LEFT_PX, 1);
  }

  // The range follows the motion smoothly, but is never so small that jitter looks like a gesture.
  #angle(lane, name, down, leastSpanDeg) {
    const { top, height } = lane;
    const series = this.#series(this.history.poses, (face) => face[`${name}_deg`]);
    const values = series.length ? series.map(([, value]) => value) : [0];
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const wanted = { middle: (low + high) / 2, span: Math.max(leastSpanDeg, 1.3 * (high - low)) };
    const range = (this.#ranges[name] ??= wanted);
    for (const key in range) range[key] += 0.25 * (wanted[key] - range[key]) || 0;
    const y = (value) => top + height * (0.5 + (down * (value - range.middle)) / range.span);

    const step = [5, 10, 20, 30, 45].find((step) => (step / range.span) * height > 16) ?? 90;
    for (const offset of [-2, -1, 0, 1, 2]) {
      const value = (Math.round(range.middle / step) + offset) * step;
      this.#rule(lane, y(value), degrees(value));
    }
    this.#trace(lane, series, y, name);
    const face = this.history.faces?.find((face) => face.face_id === this.faceId);
    const middle = top + height / 2;
    this.#text(name, 2, middle - 9, name, 12, 600);
    this.#text(face ? degrees(face[`${name}_deg`]) : "–", 2, middle + 15, "text", 22, 500);
  }

  // The dashed line is the threshold in force, and the thin one is where it was at the time.
  #scores(lane, sensitivity) {
    const { pen, history } = this;
    const y = (level) => lane.top + 3 + (lane.height - 6) * (1 - Math.min(1, level));
    const earlier = (_, scores) => thresholdAt(scores.sensitivity);
    this.#trace(lane, this.#series(history.scores, earlier), y, "soft", 0.5);
    const middle = lane.top + lane.height / 2;
    this.#text("score", 2, middle - 13, "text", 12, 600);
    ["shake", "nod"].forEach((kind, index) => {
      const level = (face, scores) => face[kind] * thresholdAt(scores.sensitivity);
      this.#trace(lane, this.#series(history.scores, level), y, kind);
      this.#text(kind, 2, middle + 21 - 17 * index, kind, 12);
    });
    const line = Math.round(y(thresholdAt(sensitivity)));
    this.#text("threshold", LEFT_PX - 6, line + 4, "text", 10, 400, "right");
    for (let x = LEFT_PX; x < this.width; x += 10) pen.fillRect(x, line, 6, 1);
  }
}
