"""The 468-point landmark network, run through a virtual camera that is aimed at the face."""

import math
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.face.networks.detector import Box, brightened
from headcue.face.networks.fetch import LANDMARKS
from headcue.face.networks.litert import LiteRtModel
from headcue.geometry.camera import Camera, VirtualCamera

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
    """Landmarks as seen by a virtual camera that is aimed at the face, with the eyes level."""

    points: Array
    """(468, 3) in that camera's axes, in units of the face's distance. Depth 0 is mid-face."""
    view_to_camera: Array
    """(3, 3) the rotation from that camera's axes to the real one's."""
    points_px: Array
    """(468, 2) in the real picture."""
    presence: float
    """The network's confidence that a face is there, from 0 to 1."""
    mirrored: bool
    box: Box
    """Around the landmarks."""


class LandmarkNetwork:
    def __init__(self, folder: Path):
        self._network = LiteRtModel(folder / LANDMARKS, lowest_input=0)

    def infer(
        self, image: Array, camera: Camera, box: Box, mirror: Array | None = None
    ) -> LandmarkResult:
        """With `mirror`, the index of each landmark's symmetric partner, the input is flipped.

        The network's left-right bias cancels over a plain and a flipped inference.
        """
        side = self._network.side_px
        middle = (side - 1) / 2
        virtual = aim_at_box(camera, box)
        to_px = virtual.jacobian_px(camera.focal_px)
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
        mirrored, around = mirror is not None, box_around(points_px, presence)
        return LandmarkResult(points, virtual.to_camera, points_px, presence, mirrored, around)

    def infer_recentred(
        self, image: Array, camera: Camera, box: Box, passes: int = 2
    ) -> LandmarkResult:
        """Each pass crops around the last one's landmarks, since a detector's box is rough."""
        result = self.infer(image, camera, box)
        for _ in range(passes - 1):
            result = self.infer(image, camera, result.box)
        return result


def box_around(points_px: Array, score: float = 1.0) -> Box:
    """The square around 468 landmarks, turned with the eyes."""
    (right_u, right_v), (left_u, left_v) = points_px[list(OUTER_EYE_CORNERS)].tolist()
    angle = math.atan2(left_v - right_v, left_u - right_u)
    c, s = math.cos(angle), math.sin(angle)
    level = np.array([[c, s], [-s, c]]) @ points_px.T
    (left, top), (right, bottom) = level.min(1).tolist(), level.max(1).tolist()
    x, y = (left + right) / 2, (top + bottom) / 2
    return Box(c * x - s * y, s * x + c * y, max(right - left, bottom - top, 1.0), angle, score)


def aim_at_box(camera: Camera, box: Box) -> VirtualCamera:
    centre_u, centre_v = camera.centre_px
    return VirtualCamera.aimed_at(
        (box.u_px - centre_u, box.v_px - centre_v, camera.focal_px),
        right=(math.cos(box.angle_rad), math.sin(box.angle_rad), 0.0),
    )


def _determinant(matrix: Array) -> float:
    (a, b), (c, d) = matrix.tolist()
    return float(a * d - b * c)
