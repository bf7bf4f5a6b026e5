"""A greyscale pyramid of the region around a face. Its cost hardly depends on the image size."""

from typing import NamedTuple

import numpy as np

from headcue.arrays import Array, kernel
from headcue.geometry.camera import Camera

MAX_ROWS_AVERAGED = 4
"""Source rows averaged into one output row. More costs time, and large faces have little noise."""


class Level(NamedTuple):
    image: Array
    """(height, width) float32 grey, from 0 to 255, slightly blurred."""
    intrinsics: Array
    """Focal length and the optical axis's u and v, in this level's pixels."""


class Pyramid:
    """Level n shrinks the picture by `step` x 2^n. Each level is made when first asked for."""

    def __init__(
        self,
        image: Array,
        camera: Camera,
        centre_px: tuple[float, float],
        reach_px: float,
        step: int,
    ):
        """Covers `reach_px` to each side of the centre. Beyond the picture's edge is nothing."""
        grid = 4 * step  # the same pixels are then averaged together in every frame
        (u_px, v_px), (axis_u, axis_v), inset = centre_px, camera.centre_px, (step - 1) / 2
        left = max(0, int(u_px - reach_px) // grid * grid)
        top = max(0, int(v_px - reach_px) // grid * grid)
        columns = max(0, (min(camera.width, int(u_px + reach_px)) - left) // step)
        rows = max(0, (min(camera.height, int(v_px + reach_px)) - top) // step)
        flat = image.reshape(camera.height, -1)
        flat.setflags(write=False)  # as frames from the bus are: numba then compiles one version
        axis = (axis_u - left - inset) / step, (axis_v - top - inset) / step
        intrinsics = np.array((camera.focal_px / step, *axis))
        self._levels = [Level(_shrink(flat, left, top, step, rows, columns), intrinsics)]

    def __getitem__(self, index: int) -> Level:
        while len(self._levels) <= index:
            image, intrinsics = self._levels[-1]
            self._levels.append(Level(_halve(image), (intrinsics - (0, 0.5, 0.5)) / 2))
        return self._levels[index]


@kernel
def _blur(image: Array) -> Array:
    """In place, by 1-2-1 each way, which makes bilinear sampling and gradients smooth."""
    rows, columns = image.shape
    if rows < 3 or columns < 3:
        return image
    above, mixed = image[0].copy(), np.empty(columns, np.float32)
    for y in range(rows):
        row, below = image[y], image[min(y + 1, rows - 1)]
        for x in range(columns):
            mixed[x] = (above[x] + row[x] + row[x] + below[x]) * np.float32(1 / 16)
            above[x] = row[x]
        inner, middle, after = row[1:], mixed[1:], mixed[2:]
        for x in range(columns - 2):
            inner[x] = mixed[x] + middle[x] + middle[x] + after[x]
        row[0], row[-1] = 3 * mixed[0] + mixed[1], 3 * mixed[-1] + mixed[-2]
    return image


@kernel
def _shrink(flat: Array, left: int, top: int, step: int, rows: int, columns: int) -> Array:
    """Means of `step` x `step` pixels of a BGR image that is flattened to (height, 3 x width)."""
    small = np.empty((rows, columns), np.float32)
    run = 3 * step
    sums, greys = np.empty(columns * run, np.uint16), np.empty(columns * step, np.uint16)
    count = min(step, MAX_ROWS_AVERAGED)
    scale = np.float32(1 / (run * count))
    for y in range(rows):
        sums[:] = 0
        for k in range(count):
            offset = (step - 1) * k / max(count - 1, 1)
            source = flat[top + y * step + int(offset + 0.5), 3 * left :]
            for x in range(len(sums)):
                sums[x] += source[x]
        for x in range(len(greys)):  # apart from the next loop, so that it is vectorised
            greys[x] = sums[3 * x] + sums[3 * x + 1] + sums[3 * x + 2]
        row = small[y]
        row[:] = 0
        for k in range(step):
            for x in range(columns):
                row[x] += scale * np.float32(greys[np.uint32(x * step + k)])
    return _blur(small)


@kernel
def _halve(image: Array) -> Array:
    half = np.empty((image.shape[0] // 2, image.shape[1] // 2), np.float32)
    for y in range(half.shape[0]):
        upper, lower, row = image[2 * y], image[2 * y + 1], half[y]
        for x in range(len(row)):
            four = upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]
            row[x] = four * np.float32(0.25)
    return _blur(half)
