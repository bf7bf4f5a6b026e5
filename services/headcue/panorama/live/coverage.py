"""Which directions the snapshots cover, and whether a frame would add to them."""

import math
from enum import IntEnum

import numpy as np

from headcue.arrays import Array
from headcue.panorama.compositing.grid import Grid
from headcue.panorama.lens import Lens

SAMPLES = 20
"""A frame is tested at this many points each way."""


class Quality(IntEnum):
    BLURRED = 1
    SHARP = 2
    """Sharp, although the head was turning."""
    STILL = 3


MIN_GAIN = {Quality.BLURRED: 0.35, Quality.SHARP: 0.25, Quality.STILL: 0.1}
"""The share of a frame that must be new. A still one is worth a snapshot for less; a blurred one
is taken only where the panorama would otherwise have a gap."""
MIN_GAP = {Quality.BLURRED: 0.015, Quality.SHARP: 0.007, Quality.STILL: 0.002}
"""Much less is enough if it lies between parts that were seen, where it would show as a hole."""
BORDER = 0.06
"""This share at a snapshot's border does not count as covered, so that neighbours overlap."""


class Coverage:
    """In the joints' frame. Every snapshot raises some cell's quality, so their number is
    bounded."""

    def __init__(self, lens: Lens) -> None:
        self._grid = Grid(2 * max(round(90 / lens.half_diagonal_rad), 180))
        self._seen = np.zeros((self._grid.rows, self._grid.columns), np.uint8)
        self._shown = np.zeros(self._seen.shape, bool)
        self._sample_rays = lens.rays(lens.grid(SAMPLES))
        self.share = 0.0
        """Of the sphere."""

    def wants(self, rotation: Array, quality: Quality) -> bool:
        seen = self._seen[self._cells(rotation)].reshape(SAMPLES, SAMPLES)
        new = seen < min(quality, Quality.SHARP)
        unseen = seen == 0
        gaps = unseen & (_between(~unseen) | _between(~unseen.T).T)
        return bool(new.mean() >= MIN_GAIN[quality] or gaps.mean() >= MIN_GAP[quality])

    def add(self, rotation: Array, quality: Quality, lens: Lens, lens_error: float) -> None:
        """`lens` is the newest estimate, and `lens_error` the share by which it may be too wide."""
        inner = lens.changed(BORDER + lens_error, 0)
        self._sample_rays = inner.rays(inner.grid(SAMPLES))
        box = self._grid.box_of(rotation, lens)
        cells, samples = self._grid.cells(box), self._cells(rotation)
        inside = inner.margin_px(self._grid.inverse_map(box, rotation, inner)) > 0
        self._seen[cells] = np.maximum(self._seen[cells], inside * int(quality))
        self._seen[samples] = np.maximum(self._seen[samples], int(quality))
        self._shown[cells] |= lens.margin_px(self._grid.inverse_map(box, rotation, lens)) > 0
        self.share = min(float(self._shown.sum(axis=1) @ self._grid.solid_angles()), 1)

    def _cells(self, rotation: Array) -> tuple[Array, Array]:
        x, y, z = rotation @ self._sample_rays.T
        per_rad = self._grid.columns / math.tau
        rows = ((np.arctan2(y, np.hypot(x, z)) + math.pi / 2) * per_rad).astype(int)
        columns = ((np.arctan2(x, z) + math.pi) * per_rad).astype(int)
        return rows.clip(max=self._grid.rows - 1), columns % self._grid.columns


def _between(seen: Array) -> Array:
    """Where something was seen both above and below.

    It must be three samples wide, or the ragged border of a snapshot would count as a hole.
    """
    broad = np.zeros_like(seen)
    broad[:, 1:-1] = seen[:, :-2] & seen[:, 1:-1] & seen[:, 2:]
    return np.asarray(np.maximum.accumulate(broad) & np.maximum.accumulate(broad[::-1])[::-1])
