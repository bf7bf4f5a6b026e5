"""dlib's HOG detector and its 68 landmarks (Wall et al. 2017, III-A)."""

import functools
import math
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.errors import UserError, needs_extra
from headcue.face.networks.detector import Box

POINT_COUNT = 68
NOSE_ROOT = 27
RIGHT_EYE, LEFT_EYE = slice(36, 42), slice(42, 48)
CROP_PX = 360
FACE_PX = 200
"""A face's size in its crop. The detector sees half of that, a little over its 80 px window."""
SIZE_PER_SPREAD = 2.9
"""The detector's box, which the predictor was trained from, over the landmarks' RMS radius."""
MIN_SCORE = -0.4
"""The least detector score that keeps a face. Lower follows it further into profile."""
STARTS = ((-0.02, -0.085), (0.02, -0.085), (0.0, -0.04))
"""The predictor's boxes, in face sizes from the landmarks' mean, around where the detector's lies.

Each one more lowers the jitter, and costs a run of the predictor.
"""
_REMEDY = (
    "Install Debian's libdlib-data, or set pose.dlib_predictor to the path of an unpacked "
    "shape_predictor_68_face_landmarks.dat (for non-commercial use only)."
)


class DlibLandmarks(NamedTuple):
    points_px: Array
    """(68, 2)."""
    box: Box
    """Its score is the detector's margin: about 0 for a doubtful face, and 2 for a plain one."""


class Landmarker:
    def __init__(self, predictor: Path):
        with needs_extra("dlib", "The dlib engine"):
            import dlib
        self._rectangle = dlib.rectangle
        self._predictor = _load_predictor(dlib, predictor)
        self._detector = dlib.get_frontal_face_detector()

    def search(self, grey: Array, side_px: int, angle_rad: float = 0.0) -> list[Box]:
        """Faces of 80 px or more once the picture has that long side, tilted by about that."""
        scale = side_px / max(grey.shape)
        height, width = (max(1, round(side * scale)) for side in grey.shape)
        shrink = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
        scaled = cv2.resize(grey, (width, height), interpolation=shrink)
        middle = ((width - 1) / 2, (height - 1) / 2)
        to_scaled = cv2.getRotationMatrix2D(middle, -math.degrees(angle_rad), 1)
        if angle_rad:
            scaled = _warped(scaled, to_scaled, (width, height))
        boxes = []
        for found, score, _ in zip(*self._detector.run(scaled, 0, 0.0), strict=True):
            u, v = to_scaled @ (found.center().x, found.center().y, 1) / scale
            boxes.append(Box(u, v, found.width() / scale, angle_rad, score))
        return boxes

    def infer(self, grey: Array, near: Box) -> DlibLandmarks | None:
        """The landmarks of the face in about that place, if the detector sees one there.

        The paper predicts once from the detector's box, which moves in steps of a tenth of the
        face and shakes the landmarks. Here that prediction only places the box for the next.
        """
        to_image = _crop_to_image(near)
        crop = _warped(grey, to_image, (CROP_PX, CROP_PX))
        half = cv2.resize(crop, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        found, scores, _ = self._detector.run(half, 0, MIN_SCORE)
        if not found:
            return None
        centre = found[0].center()
        rough = _box_around(self._predict(crop, 2 * centre.x, 2 * centre.y, 2 * found[0].width()))
        size = rough.size_px
        points = np.mean(
            [
                self._predict(crop, rough.u_px + x * size, rough.v_px + y * size, size)
                for x, y in STARTS
            ],
            axis=0,
        )
        points_px = points @ to_image[:, :2].T + to_image[:, 2]
        return DlibLandmarks(points_px, _box_around(points_px)._replace(score=scores[0]))

    def _predict(self, crop: Array, u: float, v: float, size: float) -> Array:
        corners = (round(middle + side * size / 2) for side in (-1, 1) for middle in (u, v))
        shape = self._predictor(crop, self._rectangle(*corners))
        return np.array([(point.x, point.y) for point in shape.parts()], float)


def eye_line(points: Array) -> Array:
    """From the middle of the person's right eye to that of their left."""
    return np.asarray(points[LEFT_EYE].mean(0) - points[RIGHT_EYE].mean(0))


def spread(points: Array) -> float:
    """The RMS distance from their mean. Unlike the eyes' distance, it hardly shrinks with yaw."""
    return math.sqrt(points.var(0).sum())


def _box_around(points_px: Array) -> Box:
    (u, v), (across, down) = points_px.mean(0).tolist(), eye_line(points_px).tolist()
    return Box(u, v, max(1.0, SIZE_PER_SPREAD * spread(points_px)), math.atan2(down, across))


def _crop_to_image(box: Box) -> Array:
    c, s = math.cos(box.angle_rad), math.sin(box.angle_rad)
    linear = np.array([[c, -s], [s, c]]) * box.size_px / FACE_PX
    return np.column_stack([linear, (box.u_px, box.v_px) - linear.sum(1) * (CROP_PX - 1) / 2])


def _warped(grey: Array, to_source: Array, size: tuple[int, int]) -> Array:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(grey, to_source, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


@functools.cache
def _load_predictor(dlib: Any, path: Path) -> Any:
    """Engines share it: it takes a second to load, and has no state."""
    if not path.is_file():
        raise UserError(f"dlib's landmark predictor is not at {path}. {_REMEDY}")
    try:
        predictor = dlib.shape_predictor(str(path))
    except (RuntimeError, MemoryError, ValueError):
        raise UserError(f"{path} is damaged, or is not a dlib predictor. {_REMEDY}") from None
    count = predictor(np.zeros((8, 8), np.uint8), dlib.rectangle(0, 0, 7, 7)).num_parts
    if count != POINT_COUNT:
        raise UserError(f"{path} predicts {count} landmarks, not {POINT_COUNT}. {_REMEDY}")
    return predictor
