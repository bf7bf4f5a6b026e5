"""What registration needs of a photo: a working image, a thumbnail, and patches to track."""

from dataclasses import dataclass

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.panorama.images import THUMBNAIL_SIDE_PX, WORKING_SIDE_PX, sample, shrink

LEVELS = 3
PATCH_RADIUS_PX = 5
"""At each level. Larger patches see fainter texture, but cost more and straddle more depths."""
CELLS_ALONG = 16
"""One patch is taken from each cell of a grid, so that low-contrast regions are represented too."""
EDGE_WEIGHT = 0.05
"""The weight of the edge response beside the corner response when patches are chosen."""
_FIXED_POINT = 128
_BINOMIAL = np.array([0.25, 0.5, 0.25], np.float32)


@dataclass(frozen=True)
class ImageFeatures:
    grey: Array
    """The photo at the working size."""
    thumbnail: Array
    """In colour."""
    band_pass: Array
    """The grey thumbnail, band-passed and with its local contrast normalised, float32."""
    points: Array
    """(n, 2) pixels of `grey` that are good to track, the best first."""
    patches: Array
    """(LEVELS, n, side, side) around them, with a border of one pixel for gradients."""

    def patches_at(self, level: int, chosen: Array) -> Array:
        return np.asarray(self.patches[level, chosen] * np.float32(1 / _FIXED_POINT))


def pyramid(grey: Array) -> list[Array]:
    """Pixel p of level n lies at p * 2**n of the first."""
    levels: list[Array] = [cv2.sepFilter2D(grey, cv2.CV_32F, _BINOMIAL, _BINOMIAL)]
    for _ in range(LEVELS - 1):
        levels.append(cv2.pyrDown(levels[-1]))
    return levels


def patch_offsets(radius_px: int) -> Array:
    """(2, side²): x and y of a patch's pixels from its middle."""
    steps = np.arange(-radius_px, radius_px + 1, dtype=np.float32)
    return np.stack(np.meshgrid(steps, steps)).reshape(2, -1)


def compute_features(photo: Array) -> ImageFeatures:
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
    return ImageFeatures(
        grey=grey,
        thumbnail=shrink(working, THUMBNAIL_SIDE_PX),
        band_pass=_band_pass(shrink(levels[0], THUMBNAIL_SIDE_PX)),
        points=points.astype(np.float64),
        patches=(patches * _FIXED_POINT).astype(np.uint16),
    )


def _points(image: Array) -> Array:
    dx, dy = cv2.Sobel(image, -1, 1, 0), cv2.Sobel(image, -1, 0, 1)
    xx, xy, yy = (cv2.blur(product, (7, 7)) for product in (dx * dx, dx * dy, dy * dy))
    trace = xx + yy + 1e-3
    border = PATCH_RADIUS_PX + 1
    score = ((xx * yy - xy * xy) / trace + EDGE_WEIGHT * trace)[border:-border, border:-border]
    cell = min(max(max(score.shape) // CELLS_ALONG, 6), *score.shape)
    rows, columns = score.shape[0] // cell, score.shape[1] // cell
    top, left = score.shape[0] % cell // 2, score.shape[1] % cell // 2
    cells = score[top : top + rows * cell, left : left + columns * cell]
    cells = cells.reshape(rows, cell, columns, cell).swapaxes(1, 2).reshape(rows * columns, -1)
    row, column = np.divmod(np.arange(len(cells)), columns)
    y, x = np.divmod(cells.argmax(axis=1), cell)
    points = np.stack([column * cell + x + left, row * cell + y + top], axis=1) + border
    return np.asarray(points[np.argsort(-cells.max(axis=1), kind="stable")], np.float32)


def _band_pass(small: Array) -> Array:
    logarithm = np.log(small + 16)  # exposure becomes an offset, and the next line removes it
    band = cv2.GaussianBlur(logarithm, (0, 0), 0.7) - cv2.GaussianBlur(logarithm, (0, 0), 2.0)
    noise_floor = 0.002 + 0.4 / (small + 16)  # the noise floor, which must not be amplified
    return np.asarray(band / np.sqrt(cv2.GaussianBlur(band * band, (0, 0), 3.0) + noise_floor**2))
