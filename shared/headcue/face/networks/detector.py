"""Finding faces with the two BlazeFace networks."""

import math
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.face.networks.fetch import FAR_DETECTOR, NEAR_DETECTOR
from headcue.face.networks.litert import LiteRtModel

MIN_SCORE = 0.4
"""Lower finds more faces in profile, and more false positives for the next stage."""
SAME_FACE = 0.5
"""Boxes whose centres are within this share of their size show one face."""
DIM_LEVEL = 160
"""A picture whose highlights are darker than this is brightened to it."""
MAX_BRIGHTENING = 8.0


class Box(NamedTuple):
    """A square from the brows to the chin, about as wide as the face."""

    u_px: float
    v_px: float
    size_px: float
    angle_rad: float = 0.0
    """Of the line through the eyes, clockwise in the picture."""
    score: float = 1.0

    def overlaps(self, other: "Box") -> bool:
        apart_px = math.hypot(self.u_px - other.u_px, self.v_px - other.v_px)
        return apart_px < SAME_FACE * max(self.size_px, other.size_px)


class FaceDetector:
    def __init__(self, folder: Path, *, far: bool):
        """The far (full-range) network finds faces of 5% of the image, at three times the cost."""
        self._network = LiteRtModel(
            folder / (FAR_DETECTOR if far else NEAR_DETECTOR), lowest_input=-1
        )
        side = self._network.side_px
        layers = [(4, 1)] if far else [(8, 2), (16, 6)]  # stride in pixels, anchors a cell
        self._anchors = np.concatenate(
            [
                np.repeat(np.indices((side // stride,) * 2)[::-1].reshape(2, -1).T, count, 0)
                * stride
                + (stride - 1) / 2
                for stride, count in layers
            ]
        )

    def find(self, image: Array, quarter_turns: int = 0, within: Box | None = None) -> list[Box]:
        """The faces that are within about 45° of upright after those turns, best score first."""
        height, width = image.shape[:2]
        within = within or Box((width - 1) / 2, (height - 1) / 2, max(width, height))
        side = self._network.side_px
        turned = within._replace(angle_rad=quarter_turns * math.pi / 2)
        # Cut a large window at twice the size and halve it, or a small face aliases.
        cut = side if within.size_px <= 2 * side else 2 * side
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        square = cv2.warpAffine(image, square_to_image(turned, cut), (cut, cut), flags=flags)
        square = brightened(cv2.resize(square, (side, side), interpolation=cv2.INTER_AREA))
        offsets, logits = (output[0] for output in self._network.run(square))
        indices = np.flatnonzero(logits > math.log(MIN_SCORE / (1 - MIN_SCORE))).tolist()
        scores = {index: 1 / (1 + math.exp(-logits.item(index))) for index in indices}
        to_image = square_to_image(turned, side)
        groups: list[list[Box]] = []
        for index in sorted(scores, key=lambda i: -scores[i]):
            du, dv, size, _, right_u, right_v, left_u, left_v = offsets[index, :8].tolist()
            u, v = (to_image @ (*(self._anchors[index] + (du, dv)), 1)).tolist()
            angle = turned.angle_rad + math.atan2(left_v - right_v, left_u - right_u)
            box = Box(u, v, size * within.size_px / side, angle, scores[index])
            if group := next((group for group in groups if box.overlaps(group[0])), None):
                group.append(box)
            elif size > 0:
                groups.append([box])
        means = (np.average(group, 0, [box.score for box in group]).tolist() for group in groups)
        return [Box(*m)._replace(score=g[0].score) for m, g in zip(means, groups, strict=True)]


def square_to_image(box: Box, side_px: int) -> Array:
    """The (2, 3) map from the pixels of a square that shows `box` upright to the image's."""
    scale = box.size_px / side_px
    c, s = scale * math.cos(box.angle_rad), scale * math.sin(box.angle_rad)
    middle = (side_px - 1) / 2
    return np.array([[c, -s, box.u_px - (c - s) * middle], [s, c, box.v_px - (s + c) * middle]])


def brightened(square: Array) -> Array:
    """The networks lose faces in the dark that they find when the same pixels are scaled up."""
    sample = square[4::8, 4::8].ravel()
    brightest = math.ceil(len(sample) / 50)
    if np.count_nonzero(sample >= DIM_LEVEL) >= brightest:
        return square
    highlight = int(np.partition(sample, -brightest)[-brightest])
    return cv2.convertScaleAbs(square, alpha=min(DIM_LEVEL / max(highlight, 1), MAX_BRIGHTENING))
