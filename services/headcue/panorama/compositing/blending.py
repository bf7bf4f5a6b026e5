"""Multi-band blending (Burt and Adelson 1983) on the coarse grid."""

from collections.abc import Sequence

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.panorama.compositing.grid import Grid
from headcue.panorama.compositing.seam_finding import mosaic
from headcue.panorama.compositing.warping import WarpedImage

COARSE_BANDS = 4
"""The broadest is 2**4 cells wide: a fifth of a photo."""
_FIXED_POINT = 16


def blend_coarse_bands(warped_images: Sequence[WarpedImage], labels: Array, grid: Grid) -> Array:
    """The blend, on the grid.

    What is blended is each view's difference from the plain mosaic. That is zero wherever views
    agree, so a photo's border leaves no halo.
    """
    plain = mosaic(warped_images, labels, grid)
    border = 4 * 2**COARSE_BANDS  # the grid is repeated this far, so that 180° is no edge
    blender = cv2.detail.MultiBandBlender(0, COARSE_BANDS)
    blender.prepare((-border, 0, grid.columns + 2 * border, grid.rows))
    for number, warped in enumerate(warped_images):
        cells = grid.cells(warped.box)
        difference = (warped.colour - plain[cells]) * warped.touched[..., None]
        difference = (difference * _FIXED_POINT).round().astype(np.int16)
        own = (labels[cells] == number).astype(np.uint8) * 255
        for left in (warped.box.left + turn * grid.columns for turn in (-2, -1, 0, 1)):
            part = slice(max(-border - left, 0), max(grid.columns + border - left, 0))
            if own[:, part].any():
                corner = left + part.start, warped.box.top
                blender.feed(difference[:, part].copy(), own[:, part].copy(), corner)
    correction, _ = blender.blend(np.zeros(0, np.int16), np.zeros(0, np.uint8))
    return np.asarray(plain + correction[:, border:-border] * np.float32(1 / _FIXED_POINT))
