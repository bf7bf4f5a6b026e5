"""The average face, which `headcue train average-face` makes."""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.files.model import load_model

FORMAT = "headcue average face"
VERSION = 1
SHIPPED = Path(__file__).with_name("average_face.npz")
LANDMARK_COUNT = 468
CHEEKS = (234, 454)


class AverageFace(NamedTuple):
    """In head axes: x to the person's left, y down, z backwards. The origin is mid-face."""

    head_mm: Array
    """(V, 3) the 468 landmarks, then the vertices of the rest of the head."""
    head_triangles: Array
    mirror: Array
    """(468,) the index of each landmark's symmetric partner."""
    smile_mm: Array
    """(468, 3) how an average smile moves the landmarks."""
    weights: Array
    """(468,) each landmark's weight in a pose fit. Those that expressions move weigh less."""
    texture: Array
    """The average photo, in BGR."""
    texture_px: Array
    """(V, 2) where each vertex is in it."""

    @property
    def shape_mm(self) -> Array:
        return self.head_mm[:LANDMARK_COUNT]

    @property
    def triangles(self) -> Array:
        """Those between landmarks."""
        return np.asarray(self.head_triangles[(self.head_triangles < LANDMARK_COUNT).all(1)])

    @property
    def width_mm(self) -> float:
        return float(self.head_mm[CHEEKS[1], 0] - self.head_mm[CHEEKS[0], 0])


@functools.cache
def average_face() -> AverageFace:
    arrays = load_model(SHIPPED, FORMAT, VERSION, AverageFace._fields)
    return AverageFace(*(arrays[name] for name in AverageFace._fields))
