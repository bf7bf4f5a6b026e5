// The camera's picture, with each face marked. A click on a face plots it.

import { $, write } from "./dom.js";
import { drawFace } from "./faces.js";
import { isPlotted, plotFace } from "./motion.js";
import { showPictures } from "./screen.js";

const ORIGINS = { demo: "synthetic person", replay: "replay", live: "live" };

// `attention` gives the newest `attention.state`. This returns the screen.
export function showCamera(history, attention) {
  const canvas = $("#camera canvas");
  let faces = [];
  let frameWidth;

  function roles({ face_id }) {
    const state = attention();
    return {
      addressee: face_id === state?.addressee,
      away: state?.time_s !== undefined && !state.facing.includes(face_id),
      plotted: faces.length > 1 && isPlotted(face_id),
    };
  }

  canvas.onclick = ({ offsetX, offsetY }) => {
    const [u, v] = [offsetX, offsetY].map((px) => (px * frameWidth) / canvas.clientWidth);
    const distance = (face) => Math.hypot(face.u_px - u, face.v_px - v) / face.width_px;
    const [nearest] = faces.toSorted((a, b) => distance(a) - distance(b));
    if (nearest && distance(nearest) < 1.2) plotFace(nearest.face_id);
  };

  return showPictures("#camera", "camera.frame", {
    minGapMs: 45,
    blanked: () => write("#camera-note", ""),
    decorate(pen, frame) {
      [faces, frameWidth] = [history.facesAt(frame.stamp), frame.width];
      for (const face of faces) {
        const gesture = history.gestureAt(frame.stamp, face.face_id);
        drawFace(pen, frame, face, { gesture, ...roles(face) });
      }
      const several = faces.length > 1;
      const more = several ? "click a face to plot it" : `${frame.width} × ${frame.height}`;
      write("#camera-note", `${ORIGINS[frame.origin]} · ${more}`);
      canvas.style.cursor = several ? "pointer" : "";
    },
  });
}
