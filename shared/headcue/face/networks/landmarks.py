"""The 468-point landmark network, looking straight at a face wherever it is in the picture."""

import math
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.face.networks.detector import Box, brightened
from headcue.face.networks.fetch import LANDMARKS
from headcue.face.networks.litert import LiteRtModel
from headcue.geometry.camera import Camera

MARGIN = 1.5
"""The network was trained on squares this much larger than the face."""
OUTER_EYE_CORNERS = (33, 263)
"""The person's right, then their left."""
OVAL = (
    10, 338, 297, 332, 284, 251, 389, 356, 454, 323, 361, 288, 397, 365, 379, 378, 400, 377,
    152, 148, 176, 149, 150, 136, 172, 58, 132, 93, 234, 127, 162, 21, 54, 103, 67, 109,
)  # fmt: skip
"""The face's outline, clockwise from the top."""


class LandmarkResult(NamedTuple):
    """What the network saw, through a camera turned to look at the face with the eyes level."""

    points: Array
    """(468, 3) in that camera's axes, in units of the face's distance. Depth 0 is mid-face."""
    view_to_camera: Array
    """(3, 3) the rotation from that camera's axes to the real one's."""
    points_px: Array
    """(468, 2) in the real picture."""
    presence: float
    """How sure the network is of a face, from 0 to 1."""
    mirrored: bool

    @property
    def box(self) -> Box:
        return box_around(self.points_px, self.presence)


class LandmarkNetwork:
    def __init__(self, folder: Path):
        self._network = LiteRtModel(folder / LANDMARKS, lowest_input=0)

    def infer(
        self, image: Array, camera: Camera, box: Box, mirror: Array | None = None
    ) -> LandmarkResult:
        """With `mirror`, each landmark's opposite number, the network sees the mirror image.

        Its errors to the left and to the right then cancel over two looks.
        """
        side = self._network.side_px
        middle = (side - 1) / 2
        view_to_camera, to_px = _view(camera, box)
        span = MARGIN * box.size_px / math.sqrt(abs(_determinant(to_px))) / side
        flip = 1 if mirror is None else -1
        linear = to_px * (flip * span, span)
        to_image = np.column_stack([linear, (box.u_px, box.v_px) - linear.sum(1) * middle])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        square = cv2.warpAffine(
            image, to_image, (side, side), flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        coordinates, logit = self._network.run(brightened(square))
        points = coordinates.reshape(-1, 3).astype(np.float64)
        if mirror is not None:
            points = points[mirror]
        points -= (side / 2, side / 2, points[:, 2].mean())
        points *= (flip * span, span, span)
        presence = 1 / (1 + math.exp(-max(-30.0, logit.item())))
        points_px = points[:, :2] @ to_px.T + (box.u_px, box.v_px)
        return LandmarkResult(points, view_to_camera, points_px, presence, mirror is not None)

    def infer_recentred(
        self, image: Array, camera: Camera, box: Box, passes: int = 2
    ) -> LandmarkResult:
        """Look again where the last look put the face: a detector's box is only roughly right."""
        sighting = self.infer(image, camera, box)
        for _ in range(passes - 1):
            sighting = self.infer(image, camera, sighting.box)
        return sighting


def box_around(points_px: Array, score: float = 1.0) -> Box:
    """The square around 468 landmarks, turned with the eyes."""
    (right_u, right_v), (left_u, left_v) = points_px[list(OUTER_EYE_CORNERS)].tolist()
    angle = math.atan2(left_v - right_v, left_u - right_u)
    c, s = math.cos(angle), math.sin(angle)
    level = np.array([[c, s], [-s, c]]) @ points_px.T
    (left, top), (right, bottom) = level.min(1).tolist(), level.max(1).tolist()
    x, y = (left + right) / 2, (top + bottom) / 2
    return Box(c * x - s * y, s * x + c * y, max(right - left, bottom - top, 1.0), angle, score)


def _view(camera: Camera, box: Box) -> tuple[Array, Array]:
    """The turned camera's rotation, and the (2, 2) map from its picture plane to real pixels."""
    centre_u, centre_v = camera.centre_px
    x, y = (box.u_px - centre_u) / camera.focal_px, (box.v_px - centre_v) / camera.focal_px
    length = math.sqrt(x * x + y * y + 1)
    fx, fy, fz = x / length, y / length, 1 / length
    c, s = math.cos(box.angle_rad), math.sin(box.angle_rad)
    along = c * fx + s * fy
    norm = math.sqrt(1 - along * along)
    rx, ry, rz = (c - along * fx) / norm, (s - along * fy) / norm, -along * fz / norm
    dx, dy, dz = fy * rz - fz * ry, fz * rx - fx * rz, fx * ry - fy * rx
    to_px = np.array([[rx - x * rz, dx - x * dz], [ry - y * rz, dy - y * dz]])
    return np.array([[rx, dx, fx], [ry, dy, fy], [rz, dz, fz]]), to_px * (camera.focal_px * length)


def _determinant(matrix: Array) -> float:
    (a, b), (c, d) = matrix.tolist()
    return float(a * d - b * c)
