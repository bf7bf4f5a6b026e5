// Pitch, yaw and the detector's scores scrolling by, after figure 1 of Wall et al. 2017.

import { SPAN_S } from "./history.js";
import { colour, degrees, font } from "./theme.js";

const LEFT_PX = 100;
const TOP_PX = 18;
const BOTTOM_PX = 18;
const GAP_PX = 8;
const BREAK_S = 0.5;

export class Plot {
  #ranges = {};

  constructor(canvas, history) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
    this.history = history;
  }

  draw() {
    const { canvas, pen } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.lineJoin = "round";
    const now = this.history.nowStamp;
    this.width = width;
    this.x = (stamp) => width - ((now - stamp) / SPAN_S) * (width - LEFT_PX);
    this.laneHeight = (height - TOP_PX - BOTTOM_PX - 2 * GAP_PX) / 3;
    const tops = [0, 1, 2].map((lane) => TOP_PX + lane * (this.laneHeight + GAP_PX));

    pen.fillStyle = colour("well");
    for (const top of tops) pen.fill(this.#lane(top));
    this.#seconds(height);
    this.#gestures(height);
    this.#angle(tops[0], "pitch", 1, 16); // chin down is drawn down
    this.#angle(tops[1], "yaw", -1, 30);
    this.#scores(tops[2]);
  }

  #lane(top) {
    const path = new Path2D();
    path.roundRect(LEFT_PX, top, this.width - LEFT_PX, this.laneHeight, 6);
    return path;
  }

  #text(text, x, y, tint, size = 11, weight = 400, align = "left") {
    Object.assign(this.pen, { fillStyle: colour(tint), font: font(size, weight), textAlign: align });
    this.pen.fillText(text, x, y);
  }

  #seconds(height) {
    for (let ago = 0; ago < SPAN_S; ago += 2) {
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
      if (gesture.face_id !== history.faceId || !(right > left)) continue;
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

  #series(messages, field) {
    return messages.flatMap(({ stamp, faces }) => {
      const face = faces.find((face) => face.face_id === this.history.faceId);
      return face ? [[stamp, face[field]]] : [];
    });
  }

  #trace(top, series, y, tint) {
    const { pen } = this;
    pen.save();
    pen.clip(this.#lane(top));
    pen.beginPath();
    series.forEach(([stamp, value], index) => {
      const joined = index && stamp - series[index - 1][0] < BREAK_S;
      pen[joined ? "lineTo" : "moveTo"](this.x(stamp), y(value));
    });
    [pen.lineWidth, pen.strokeStyle] = [2, colour(tint)];
    pen.stroke();
    pen.restore();
  }

  #rule(top, y, label) {
    if (!(y > top + 6 && y < top + this.laneHeight - 6)) return;
    this.#text(label, LEFT_PX - 6, y + 4, "soft", 10, 400, "right");
    this.pen.fillStyle = colour("line");
    this.pen.fillRect(LEFT_PX, Math.round(y), this.width - LEFT_PX, 1);
  }

  // The range follows the motion smoothly, but is never so small that jitter looks like a gesture.
  #angle(top, name, down, leastSpanDeg) {
    const series = this.#series(this.history.poses, `${name}_deg`);
    const values = series.length ? series.map(([, value]) => value) : [0];
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const wanted = { middle: (low + high) / 2, span: Math.max(leastSpanDeg, 1.3 * (high - low)) };
    const range = (this.#ranges[name] ??= wanted);
    for (const key in range) range[key] += 0.25 * (wanted[key] - range[key]) || 0;
    const y = (value) => top + this.laneHeight * (0.5 + (down * (value - range.middle)) / range.span);

    const step = [5, 10, 20, 30, 45].find((step) => (step / range.span) * this.laneHeight > 18) ?? 90;
    for (const offset of [-2, -1, 0, 1, 2]) {
      const value = (Math.round(range.middle / step) + offset) * step;
      this.#rule(top, y(value), degrees(value));
    }
    this.#trace(top, series, y, name);
    const face = this.history.faces?.find((face) => face.face_id === this.history.faceId);
    const middle = top + this.laneHeight / 2;
    this.#text(name, 2, middle - 9, name, 12, 600);
    this.#text(face ? degrees(face[`${name}_deg`]) : "–", 2, middle + 15, "text", 22, 500);
  }

  // The threshold is half-way up, and no score is too high to fit.
  #scores(top) {
    const y = (score) => top + 3 + (this.laneHeight - 6) / (1 + Math.max(0, score));
    this.#rule(top, y(1), "threshold");
    const middle = top + this.laneHeight / 2;
    this.#text("score", 2, middle - 13, "text", 12, 600);
    ["shake", "nod"].forEach((kind, index) => {
      this.#trace(top, this.#series(this.history.scores, kind), y, kind);
      this.#text(kind, 2, middle + 21 - 17 * index, kind, 12);
    });
  }
}
