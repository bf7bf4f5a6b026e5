"""What has been seen, and whether a frame would add to it."""

import math
from enum import IntEnum

import numpy as np

from headcue.arrays import Array
from headcue.panorama.canvas import Grid
from headcue.panorama.lens import Lens

PROBES = 20
"""A frame is tested at this many points each way."""


class Quality(IntEnum):
    BLURRED = 1
    SHARP = 2
    """Although the head was turning."""
    STILL = 3


MIN_GAIN = {Quality.BLURRED: 0.35, Quality.SHARP: 0.25, Quality.STILL: 0.1}
"""The share of a frame that must be new. A still one is worth a snapshot for less; a blurred one
is taken only where the panorama would otherwise have a gap."""


class Coverage:
    """In the joints' frame. Every snapshot raises some cell, so their number is bounded."""

    def __init__(self, lens: Lens) -> None:
        self._lens = lens
        self._grid = Grid(2 * max(round(90 / lens.half_diagonal_rad), 180))
        self._seen = np.zeros((self._grid.rows, self._grid.columns), np.uint8)
        self._probes = lens.rays(lens.grid(PROBES))
        self.share = 0.0
        """Of the sphere."""

    def wants(self, rotation: Array, quality: Quality) -> bool:
        seen = self._seen[self._cells(rotation)].reshape(PROBES, PROBES)
        new = seen < min(quality, Quality.SHARP)
        unseen = seen == 0
        closes_a_hole = unseen.any() and unseen.sum() == unseen[1:-1, 1:-1].sum()
        return bool(
            new.mean() >= MIN_GAIN[quality] or (closes_a_hole and quality > Quality.BLURRED)
        )

    def add(self, rotation: Array, quality: Quality) -> None:
        box = self._grid.box_of(rotation, self._lens)
        inside = self._lens.margin_px(self._grid.landing(box, rotation, self._lens)) > 0
        cells, probes = self._grid.index(box), self._cells(rotation)
        self._seen[cells] = np.maximum(self._seen[cells], inside * int(quality))
        self._seen[probes] = np.maximum(self._seen[probes], int(quality))
        share = np.count_nonzero(self._seen, axis=1) @ self._grid.solid_angles()
        self.share = min(float(share), 1)

    def _cells(self, rotation: Array) -> tuple[Array, Array]:
        x, y, z = rotation @ self._probes.T
        per_rad = self._grid.columns / math.tau
        rows = ((np.arctan2(y, np.hypot(x, z)) + math.pi / 2) * per_rad).astype(int)
        columns = ((np.arctan2(x, z) + math.pi) * per_rad).astype(int)
        return rows.clip(max=self._grid.rows - 1), columns % self._grid.columns
