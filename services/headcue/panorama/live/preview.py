"""A small panorama that grows with each snapshot."""

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.panorama.compositing.compositor import Equirectangular
from headcue.panorama.compositing.grid import Grid, bounds
from headcue.panorama.compositing.warping import warp_thumbnail
from headcue.panorama.images import shrink
from headcue.panorama.lens import Lens

PX_PER_DEG = 3
FEATHER = 0.2
"""Snapshots fade into each other over this difference in `WarpedImage.centrality`."""
BLURRED_PRIORITY = 0.3
REDRAWN = 5
"""The first few snapshots still move as the delay and the lens are found, so are drawn anew."""


class Preview:
    def __init__(self) -> None:
        self._grid = Grid(360 * PX_PER_DEG)
        self._image = np.zeros((self._grid.rows, self._grid.columns, 3), np.uint8)
        self._priority = np.zeros(self._image.shape[:2], np.float32)
        self._early: list[tuple[Array, bool]] = []

    def add(self, photo: Array, blurred: bool, rotations: Array, lens: Lens) -> None:
        """`rotations` are those of all snapshots so far, with this one's last."""
        scale = np.degrees(PX_PER_DEG) / lens.camera.focal_px
        small = shrink(photo, max(round(scale * max(lens.camera.width, lens.camera.height)), 16))
        if len(rotations) <= REDRAWN:
            self._image[:] = self._priority[:] = 0
            for (earlier, was_blurred), rotation in zip(self._early, rotations, strict=False):
                self._draw(earlier, was_blurred, rotation, lens)
            self._early.append((small, blurred))
        self._draw(small, blurred, rotations[-1], lens)

    def _draw(self, small: Array, blurred: bool, rotation: Array, lens: Lens) -> None:
        warped = warp_thumbnail(small, rotation, lens, self._grid)
        cells = self._grid.cells(warped.box)
        before, held = self._image[cells].astype(np.float32), self._priority[cells]
        priority = warped.centrality.clip(0) * (BLURRED_PRIORITY if blurred else 1)
        shared = ((priority > 0) & (held > 0)).astype(np.uint8, order="C")
        old, new = (np.mean(cv2.mean(image, shared)[:3]) + 1 for image in (before, warped.colour))
        gain = np.float32((old / new) ** 0.8)  # short of 1, so that a chain of gains cannot drift
        share = ((priority - held) / np.minimum(priority + held + 1e-6, FEATHER) / 2 + 0.5).clip(
            0, 1
        )
        share[priority == 0] = 0
        self._image[cells] = cv2.convertScaleAbs(
            before + share[..., None] * (warped.colour * gain - before)
        )
        self._priority[cells] = np.maximum(held, priority)

    def picture(self) -> Equirectangular:
        """Cropped to what was seen, of which there must be some."""
        box = bounds(self._priority > 0, wraps=True)
        rows, columns = self._grid.cells(box)
        return Equirectangular(
            self._image[rows].take(columns, axis=1),
            PX_PER_DEG,
            180 - box.left / PX_PER_DEG,
            box.top / PX_PER_DEG - 90,
        )
