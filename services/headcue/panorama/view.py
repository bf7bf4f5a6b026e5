"""What registration keeps of a photo."""

from dataclasses import dataclass

import cv2
import numpy as np

from headcue.arrays import Array

WORKING_SIDE_PX = 640
"""Larger photos are registered at this size, which already gives hundredths of a degree."""
THUMBNAIL_SIDE_PX = 80
"""Large enough to tell tiles apart, and small enough to try every shift."""
LEVELS = 3
PATCH_RADIUS_PX = 5
"""At each level. Larger patches see fainter texture, but cost more and straddle more depths."""
CELLS_ALONG = 16
"""One patch is taken from each cell, so that faint parts of the picture have a say too."""
EDGE_WORTH = 0.05
"""What an edge, which fixes one direction, counts beside a corner when a patch is chosen."""
_FIXED_POINT = 128
_BINOMIAL = np.array([0.25, 0.5, 0.25], np.float32)


@dataclass(frozen=True)
class View:
    grey: Array
    """The photo at the working size."""
    thumbnail: Array
    """In colour."""
    detail: Array
    """The thumbnail without its shading and with its contrast evened out, float32."""
    points: Array
    """(n, 2) pixels of `grey` that are worth following, the best first."""
    patches: Array
    """(LEVELS, n, side, side) around them, with a rim of one pixel for gradients."""

    def patches_at(self, level: int, chosen: Array) -> Array:
        return np.asarray(self.patches[level, chosen] * np.float32(1 / _FIXED_POINT))


def shrink(image: Array, side_px: int) -> Array:
    """The image with its longer side at most `side_px`."""
    height, width = image.shape[:2]
    scale = side_px / max(width, height)
    if scale >= 1:
        return image
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def pyramid(grey: Array) -> list[Array]:
    """Pixel p of level n lies at p * 2**n of the first."""
    levels: list[Array] = [cv2.sepFilter2D(grey, cv2.CV_32F, _BINOMIAL, _BINOMIAL)]
    for _ in range(LEVELS - 1):
        levels.append(cv2.pyrDown(levels[-1]))
    return levels


def sample(image: Array, x: Array, y: Array) -> Array:
    return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def within(image: Array, x: Array, y: Array, margin_px: float) -> Array:
    """255 where `sample` reads at least so far inside the outermost pixels' centres, else 0."""
    height, width = image.shape[:2]
    across = cv2.inRange(x, margin_px, width - 1 - margin_px)
    return cv2.bitwise_and(across, cv2.inRange(y, margin_px, height - 1 - margin_px))


def patch_offsets(radius_px: int) -> Array:
    """(2, side²): x and y of a patch's pixels from its middle."""
    steps = np.arange(-radius_px, radius_px + 1, dtype=np.float32)
    return np.stack(np.meshgrid(steps, steps)).reshape(2, -1)


def make_view(photo: Array) -> View:
    working = shrink(photo, WORKING_SIDE_PX)
    grey = cv2.cvtColor(working, cv2.COLOR_BGR2GRAY)
    levels = pyramid(grey)
    points = _points(levels[1]) * 2
    across, down = patch_offsets(PATCH_RADIUS_PX + 1)
    side = 2 * PATCH_RADIUS_PX + 3
    patches = np.stack(
        [
            sample(image, points[:, :1] / 2**level + across, points[:, 1:] / 2**level + down)
            for level, image in enumerate(levels)
        ]
    ).reshape(LEVELS, -1, side, side)
    return View(
        grey=grey,
        thumbnail=shrink(working, THUMBNAIL_SIDE_PX),
        detail=_detail(shrink(levels[0], THUMBNAIL_SIDE_PX)),
        points=points.astype(np.float64),
        patches=(patches * _FIXED_POINT).astype(np.uint16),
    )


def _points(image: Array) -> Array:
    dx, dy = cv2.Sobel(image, -1, 1, 0), cv2.Sobel(image, -1, 0, 1)
    xx, xy, yy = (cv2.blur(product, (7, 7)) for product in (dx * dx, dx * dy, dy * dy))
    trace = xx + yy + 1e-3
    rim = PATCH_RADIUS_PX + 1
    worth = ((xx * yy - xy * xy) / trace + EDGE_WORTH * trace)[rim:-rim, rim:-rim]
    cell = min(max(max(worth.shape) // CELLS_ALONG, 6), *worth.shape)
    rows, columns = worth.shape[0] // cell, worth.shape[1] // cell
    top, left = worth.shape[0] % cell // 2, worth.shape[1] % cell // 2
    cells = worth[top : top + rows * cell, left : left + columns * cell]
    cells = cells.reshape(rows, cell, columns, cell).swapaxes(1, 2).reshape(rows * columns, -1)
    row, column = np.divmod(np.arange(len(cells)), columns)
    y, x = np.divmod(cells.argmax(axis=1), cell)
    points = np.stack([column * cell + x + left, row * cell + y + top], axis=1) + rim
    return np.asarray(points[np.argsort(-cells.max(axis=1), kind="stable")], np.float32)


def _detail(small: Array) -> Array:
    logarithm = np.log(small + 16)  # exposure becomes an offset, and the next line removes it
    band = cv2.GaussianBlur(logarithm, (0, 0), 0.7) - cv2.GaussianBlur(logarithm, (0, 0), 2.0)
    faintest = 0.002 + 0.4 / (small + 16)  # near the noise, which is not to be raised
    return np.asarray(band / np.sqrt(cv2.GaussianBlur(band * band, (0, 0), 3.0) + faintest**2))
