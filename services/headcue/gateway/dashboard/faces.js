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

export function drawFace(pen, frame, face, gesture) {
  const unit = frame.width / 640;
  const tint = gesture ? colour(gesture) : "#ffffffcc";
  pen.lineCap = pen.lineJoin = "round";
  drawCorners(pen, face, unit, tint);
  drawAxes(pen, frame, face, unit);

  const label = gesture ?? `face ${face.face_id}`;
  const top = Math.max(4 * unit, face.v_px - 0.85 * face.width_px - 34 * unit);
  pen.font = font(17 * unit, 600);
  const width = pen.measureText(label).width + 22 * unit;
  pen.beginPath();
  pen.roundRect(face.u_px - width / 2, top, width, 28 * unit, 14 * unit);
  pen.fillStyle = gesture ? tint : "#0b1016b0";
  pen.fill();
  pen.fillStyle = colour(gesture ? "page" : "text");
  pen.textAlign = "center";
  pen.fillText(label, face.u_px, top + 20 * unit);
}

function drawCorners(pen, face, unit, tint) {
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
  [pen.lineWidth, pen.strokeStyle] = [3 * unit, tint];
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
