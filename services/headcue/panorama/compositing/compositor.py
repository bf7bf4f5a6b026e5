"""The compositor: the full-resolution panorama, accumulated one photo at a time."""

from typing import NamedTuple

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.panorama.compositing.grid import Box, Grid, bounds
from headcue.panorama.images import within
from headcue.panorama.lens import Lens

STRIP_PX = 512
"""A photo is warped in strips this wide, which bounds the memory beside the panorama itself."""
_FULL_WEIGHT = 200


class Equirectangular(NamedTuple):
    """Pan falls to the right, and tilt grows downwards. What nobody saw is black."""

    image: Array
    px_per_deg: float
    left_pan_deg: float
    top_tilt_deg: float


class Compositor:
    """Covers `frame`, with each of its cells `cell_px` across."""

    def __init__(self, grid: Grid, frame: Box, cell_px: int) -> None:
        self._grid, self._frame, self._cell_px = grid, frame, cell_px
        self._image = np.zeros((frame.height * cell_px, frame.width * cell_px, 3), np.uint8)
        self._weight = np.zeros(self._image.shape[:2], np.uint8)

    def feed(
        self, photo: Array, rotation: Array, lens: Lens, box: Box, own: Array, correction: Array
    ) -> None:
        """`own` marks the cells of `box` that the photo fills. `correction` is the low-frequency
        correction from multi-band blending, which is added to it."""
        frame = self._frame
        # In the frame's cells, with a border of one that the interpolation reads.
        rows = np.arange(frame.top - 1, frame.top + frame.height + 1).clip(0, self._grid.rows - 1)
        columns = np.arange(frame.left - 1, frame.left + frame.width + 1) - box.left
        rows, columns = rows - box.top, columns % self._grid.columns
        row, column = rows.clip(0, box.height - 1), columns.clip(max=box.width - 1)
        share = (own[row][:, column] & np.outer(row == rows, column == columns)).astype(np.uint8)
        reach = cv2.dilate(share, np.ones((5, 5), np.uint8))[1:-1, 1:-1]
        step = max(STRIP_PX // self._cell_px, 1)
        for start in range(0, frame.width, step):
            if reach[:, start : start + step].any():
                part = bounds(reach[:, start : start + step], wraps=False)
                part = part._replace(left=part.left + start)
                down = slice(part.top, part.top + part.height + 2)
                across = slice(part.left, part.left + part.width + 2)
                with_border = Box(
                    frame.top + part.top - 1, frame.left + part.left - 1, *share[down, across].shape
                )
                inverse_map = self._grid.inverse_map(with_border, rotation, lens)
                self._feed_part(
                    photo,
                    part,
                    inverse_map,
                    share[down, across],
                    correction[row[down]][:, column[across]],
                )

    def picture(self) -> Equirectangular:
        """Cropped to what was seen."""
        px_per_deg = self._grid.columns * self._cell_px / 360
        left, top, width, height = cv2.boundingRect(self._weight)
        left_pan_deg = 180 - (self._frame.left * self._cell_px + left) / px_per_deg
        return Equirectangular(
            self._image[top : top + height, left : left + width],
            px_per_deg,
            left_pan_deg if left_pan_deg > -180 else left_pan_deg + 360,
            (self._frame.top * self._cell_px + top) / px_per_deg - 90,
        )

    def _feed_part(
        self, photo: Array, part: Box, inverse_map: Array, share: Array, correction: Array
    ) -> None:
        size = self._cell_px

        def enlarged(cells: Array) -> Array:
            return cv2.resize(cells, None, fx=size, fy=size)[size:-size, size:-size]

        x, y = (enlarged(plane) for plane in cv2.split(inverse_map))
        # Never quite zero, so that a photo fills in where a cell's own photo ends.
        weight = enlarged(share * np.uint8(_FULL_WEIGHT) + np.uint8(1))
        weight &= within(photo, x, y, -0.5)
        warped = cv2.remap(photo, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        corrected = cv2.add(warped, enlarged(correction), dtype=cv2.CV_8U)
        where = np.s_[
            part.top * size : (part.top + part.height) * size,
            part.left * size : (part.left + part.width) * size,
        ]
        before = self._weight[where]
        self._image[where] = cv2.blendLinear(
            self._image[where], corrected, before.astype(np.float32), weight.astype(np.float32)
        )
        self._weight[where] = cv2.add(before, weight)
