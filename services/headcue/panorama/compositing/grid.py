"""A grid of cells on the equirectangular projection."""

import math
from typing import NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.panorama.lens import Lens


class Box(NamedTuple):
    """Cells of a grid. The columns may run past its right edge, and then wrap around."""

    top: int
    left: int
    height: int
    width: int


class Grid(NamedTuple):
    """The whole sphere in square cells. Pan is 180° at its left edge, and tilt -90° at its top."""

    columns: int

    @property
    def rows(self) -> int:
        return self.columns // 2

    def cells(self, box: Box) -> tuple[slice, Array]:
        """Selects the box from an array of this grid."""
        return slice(box.top, box.top + box.height), (
            box.left + np.arange(box.width)
        ) % self.columns

    def inverse_map(self, box: Box, rotation: Array, lens: Lens) -> Array:
        """The inverse warp: (height, width, 2) pixels at which a view shows the middle of each
        cell."""
        step = math.tau / self.columns
        east = (box.left + np.arange(box.width) + 0.5) * step - math.pi
        down = (box.top + np.arange(box.height)[:, None, None] + 0.5) * step - math.pi / 2
        level = np.outer(np.sin(east), rotation[0]) + np.outer(np.cos(east), rotation[2])
        return lens.project(np.cos(down) * level + np.sin(down) * rotation[1]).astype(np.float32)

    def box_of(self, rotation: Array, lens: Lens) -> Box:
        """The cells that a view touches, and one more all round."""
        width, height, _ = lens.camera
        steps = np.linspace(0, 1, 65)[:, None, None]
        corners = np.array([[0, 0], [width, 0], [width, height], [0, height]]) - 0.5
        outline = (corners + steps * (np.roll(corners, 1, axis=0) - corners)).reshape(-1, 2)
        x, y, z = rotation @ lens.rays(outline).T
        per_rad = self.columns / math.tau
        middle = math.atan2(rotation[0, 2], rotation[2, 2])
        east = ((np.arctan2(x, z) - middle + math.pi) % math.tau + middle) * per_rad
        down = (np.arctan2(y, np.hypot(x, z)) + math.pi / 2) * per_rad
        top, bottom = math.floor(down.min()) - 1, math.ceil(down.max()) + 1
        left, right = math.floor(east.min()) - 1, math.ceil(east.max()) + 1
        zenith, nadir = lens.margin_px(lens.project(np.outer([-1, 1], rotation[1]))) > -1
        top, bottom = 0 if zenith else max(top, 0), self.rows if nadir else min(bottom, self.rows)
        if zenith or nadir or right - left >= self.columns:
            left, right = 0, self.columns
        return Box(top, left % self.columns, bottom - top, right - left)

    def solid_angles(self) -> Array:
        """(rows,): the share of the sphere in one cell of each row."""
        heights = np.sin((np.arange(self.rows) + 0.5) / self.rows * math.pi)
        return np.asarray(heights / (heights.sum() * self.columns))


def span(places: Array, count: int) -> tuple[int, int]:
    """The start and the length of the shortest run that holds these places on a circle."""
    gaps = np.diff(places, prepend=places[-1] - count)
    return int(places[gaps.argmax()]), count - int(gaps.max()) + 1


def bounds(mask: Array, wraps: bool) -> Box:
    """The smallest box that holds the mask's true cells, of which there must be one."""
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    left, width = (
        span(columns, mask.shape[1]) if wraps else (columns[0], columns[-1] - columns[0] + 1)
    )
    return Box(int(rows[0]), int(left), int(rows[-1] - rows[0] + 1), int(width))
