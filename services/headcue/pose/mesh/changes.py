"""Change detection: where an image differs from what earlier searches found to hold no face."""

import math
from collections.abc import Iterable

import numpy as np

from headcue.arrays import Array, kernel
from headcue.face.networks.detector import Box
from headcue.face.resize import sample_grid

CHANGE_FACTOR = 1.25
"""Two samples differ if a channel does by this times the root of the image's highest level.
Like shot noise, that falls in the dark: from 20 levels at full brightness to 7 at an eighth."""


def highest_level(image: Array) -> int:
    return int(sample_grid(image).max())


class Background:
    """A grid of the image's pixels. The smallest face that is sought spans four of them."""

    def __init__(self, height: int, width: int, stride: int):
        self.stride = stride
        self.rows, self.columns = -(-height // stride), -(-width // stride)
        self._samples = np.full((self.rows, self.columns, 3), -255, np.int16)  # unlike any pixel

    def changes(self, image: Array, rows: slice, faces: Iterable[Box], sway: int) -> Array:
        """A mask of the samples in `rows` that lie in a changed patch, outside `faces`.

        A colour that the background has within `sway` samples is no change, so hair, shoulders
        and a shaking camera make few.
        """
        samples, outside = image[:: self.stride, :: self.stride], self._outside(faces, rows)
        noise = int(CHANGE_FACTOR * math.sqrt(highest_level(image)))
        return _changed(samples, self._samples, outside, sway, noise)

    def update(self, image: Array, rows: slice, faces: Iterable[Box]) -> None:
        """Those rows were searched. `faces` stay out, so that a lost one counts as a change."""
        samples, outside = (
            image[:: self.stride, :: self.stride],
            self._outside(faces, rows),
        )
        np.copyto(self._samples[rows], samples[rows], where=outside[rows, :, None])

    def _outside(self, faces: Iterable[Box], rows: slice) -> Array:
        def span(centre_px: float, size_px: float) -> slice:
            first, last = ((centre_px + side * size_px / 2) / self.stride for side in (-1, 1))
            return slice(max(round(first), 0), max(round(last) + 1, 0))

        mask = np.zeros((self.rows, self.columns), np.bool_)
        mask[rows] = True
        for box in faces:
            mask[span(box.v_px, box.size_px), span(box.u_px, box.size_px)] = False
        return mask


@kernel
def _changed(samples: Array, background: Array, wanted: Array, sway: int, noise: int) -> Array:
    """A changed patch has four changed samples among 3 x 3. Noise and thin outlines have fewer."""
    rows, columns = wanted.shape
    counts = np.zeros((rows + 2, columns + 2), np.uint8)
    for row in range(rows):
        for column in range(columns):
            if not wanted[row, column]:
                continue
            known = _distance(samples, row, column, background, row, column) <= noise
            if known:
                continue
            for y in range(max(row - sway, 0), min(row + sway + 1, rows)):
                for x in range(max(column - sway, 0), min(column + sway + 1, columns)):
                    known = known or _distance(samples, row, column, background, y, x) <= noise
            if not known:
                for y in range(row, row + 3):
                    for x in range(column, column + 3):
                        counts[y, x] += 1
    return wanted & (counts[1:-1, 1:-1] >= 4)


@kernel
def _distance(samples: Array, row: int, column: int, background: Array, y: int, x: int) -> int:
    apart = 0
    for channel in range(3):
        apart = max(apart, abs(int(samples[row, column, channel]) - int(background[y, x, channel])))
    return apart


@kernel
def keep_blobs(image: Array, mask: Array, stride: int, depth: float) -> None:
    """Clear the samples of `mask` that have no dark blob around them, as a small face's eye is.

    A blob is darker than its surroundings in every direction, by `depth` times the root of their
    level. Walls, straight edges and blurred regions have none. The red channel is used, in which
    skin is brightest.
    """
    step, reach = stride // 4, stride // 2
    height, width = image.shape[:2]
    for row, column in zip(*np.nonzero(mask)):  # noqa: B905 (numba has no `strict`)
        found, v, u = False, row * stride, column * stride
        for y in range(max(v - reach, reach), min(v + reach, height - reach), step):
            for x in range(max(u - reach, reach), min(u + reach, width - reach), step):
                around = 255
                for dy, dx in ((0, reach), (reach, 0), (reach, reach), (reach, -reach)):
                    sides = int(image[y + dy, x + dx, 2]) + int(image[y - dy, x - dx, 2])
                    around = min(around, sides // 2)
                darker = max(around - int(image[y, x, 2]), 0)
                found = found or darker * darker > depth * depth * max(around, 16)
        mask[row, column] = found
