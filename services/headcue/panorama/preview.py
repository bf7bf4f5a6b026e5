"""A small panorama that grows with each snapshot."""

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.panorama.canvas import Grid, bounds
from headcue.panorama.layer import make_layer
from headcue.panorama.lens import Lens
from headcue.panorama.sheet import Picture
from headcue.panorama.view import shrink

PX_PER_DEG = 3
FEATHER = 0.2
"""Snapshots fade into each other over this difference in `Layer.depth`."""
BLURRED_MERIT = 0.3
REDRAWN = 5
"""The first few snapshots still move as the delay and the lens are found, so are drawn anew."""


class Preview:
    def __init__(self) -> None:
        self._grid = Grid(360 * PX_PER_DEG)
        self._image = np.zeros((self._grid.rows, self._grid.columns, 3), np.uint8)
        self._merit = np.zeros(self._image.shape[:2], np.float32)
        self._early: list[tuple[Array, bool]] = []

    def add(self, photo: Array, blurred: bool, rotations: Array, lens: Lens) -> None:
        """`rotations` are those of all snapshots so far, with this one's last."""
        scale = np.degrees(PX_PER_DEG) / lens.camera.focal_px
        small = shrink(photo, max(round(scale * max(lens.camera[:2])), 16))
        if len(rotations) <= REDRAWN:
            self._image[:] = self._merit[:] = 0
            for (earlier, was_blurred), rotation in zip(self._early, rotations, strict=False):
                self._draw(earlier, was_blurred, rotation, lens)
            self._early.append((small, blurred))
        self._draw(small, blurred, rotations[-1], lens)

    def _draw(self, small: Array, blurred: bool, rotation: Array, lens: Lens) -> None:
        layer = make_layer(small, rotation, lens, self._grid)
        cells = self._grid.cells(layer.box)
        before, held = self._image[cells].astype(np.float32), self._merit[cells]
        merit = layer.depth.clip(0) * (BLURRED_MERIT if blurred else 1)
        shared = ((merit > 0) & (held > 0)).astype(np.uint8, order="C")
        old, new = (np.mean(cv2.mean(image, shared)[:3]) + 1 for image in (before, layer.colour))
        gain = np.float32((old / new) ** 0.8)  # short of 1, so that a chain of gains cannot drift
        share = ((merit - held) / np.minimum(merit + held + 1e-6, FEATHER) / 2 + 0.5).clip(0, 1)
        share[merit == 0] = 0
        self._image[cells] = cv2.convertScaleAbs(
            before + share[..., None] * (layer.colour * gain - before)
        )
        self._merit[cells] = np.maximum(held, merit)

    def picture(self) -> Picture:
        """Cropped to what was seen, of which there must be some."""
        box = bounds(self._merit > 0, wraps=True)
        rows, columns = self._grid.cells(box)
        return Picture(
            self._image[rows].take(columns, axis=1),
            PX_PER_DEG,
            180 - box.left / PX_PER_DEG,
            box.top / PX_PER_DEG - 90,
        )
