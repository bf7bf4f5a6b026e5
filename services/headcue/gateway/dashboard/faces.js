// Each face's frame, axes and gesture, drawn over the camera's picture.

import { colour, font } from "./theme.js";

const FACE_MM = 150;
const AXIS_MM = 75;
// In the head's own camera-like axes: its left, up, and out of the face, in the colours of ROS.
const AXES = [[[1, 0, 0], "#5fe08a"], [[0, -1, 0], "#5aa9ff"], [[0, 0, -1.4], "#ff5d5d"]];

// The head-to-camera rotation, as headcue.geometry.angles.head_rotation.
export function turned(face, [x, y, z]) {
  const turn = (a, b, deg) => {
    const [sin, cos] = [Math.sin((deg * Math.PI) / 180), Math.cos((deg * Math.PI) / 180)];
    return [a * cos - b * sin, a * sin + b * cos];
  };
  [x, y] = turn(x, y, -face.roll_deg);
  [y, z] = turn(y, z, face.pitch_deg);
  [z, x] = turn(z, x, -face.yaw_deg);
  return [x, y, z];
}

export function drawFace(pen, frame, face, { gesture, addressee, away, plotted }) {
  const unit = frame.width / 640;
  const marked = gesture ?? (addressee ? "addressee" : null);
  const tint = marked ? colour(marked) : "#ffffffcc";
  pen.lineCap = pen.lineJoin = "round";
  drawCorners(pen, face, (addressee ? 4 : 2) * unit, tint);
  drawAxes(pen, frame, face, unit);

  const role = away ? "turned away" : addressee && "addressee";
  const label = [`face ${face.face_id}`, role, gesture].filter(Boolean).join(" · ");
  const top = Math.max(4 * unit, face.v_px - 0.85 * face.width_px - 34 * unit);
  pen.font = font(17 * unit, 600);
  const width = pen.measureText(label).width + 22 * unit;
  const left = Math.max(0, Math.min(face.u_px - width / 2, frame.width - width));
  pen.beginPath();
  pen.roundRect(left, top, width, 28 * unit, 14 * unit);
  pen.fillStyle = marked ? tint : "#0b1016b0";
  pen.fill();
  [pen.lineWidth, pen.strokeStyle] = [3 * unit, colour("text")];
  if (plotted) pen.stroke();
  pen.fillStyle = colour(marked ? "page" : "text");
  pen.textAlign = "center";
  pen.fillText(label, left + width / 2, top + 20 * unit);
}

function drawCorners(pen, face, lineWidth, tint) {
  const arm = 0.18 * face.width_px;
  pen.beginPath();
  for (const across of [-1, 1]) {
    for (const down of [-1, 1]) {
      const u = face.u_px + across * 0.72 * face.width_px;
      const v = face.v_px + down * 0.85 * face.width_px;
      pen.moveTo(u - across * arm, v);
      pen.lineTo(u, v);
      pen.lineTo(u, v - down * arm);
    }
  }
  [pen.lineWidth, pen.strokeStyle] = [lineWidth, tint];
  pen.stroke();
}

function drawAxes(pen, frame, face, unit) {
  const focal = frame.width / 2 / Math.tan((frame.hfov_deg * Math.PI) / 360);
  const depth = (focal * FACE_MM) / face.width_px;
  const [u, v] = [face.u_px - frame.width / 2, face.v_px - frame.height / 2];
  for (const [axis, tint] of AXES) {
    const [x, y, z] = turned(face, axis).map((part) => part * AXIS_MM);
    pen.beginPath();
    pen.moveTo(face.u_px, face.v_px);
    pen.lineTo(
      frame.width / 2 + (u * depth + x * focal) / (depth + z),
      frame.height / 2 + (v * depth + y * focal) / (depth + z),
    );
    [pen.lineWidth, pen.strokeStyle] = [4 * unit, tint];
    pen.stroke();
  }
}
