"""A thumbnail warped onto the coarse grid, for exposure compensation, seams and blending."""

from dataclasses import dataclass

import numpy as np

from headcue.arrays import Array
from headcue.panorama.compositing.grid import Box, Grid
from headcue.panorama.images import sample
from headcue.panorama.lens import Lens


@dataclass
class WarpedImage:
    """All arrays have the shape of `box`."""

    box: Box
    colour: Array
    """float32 BGR."""
    centrality: Array
    """0 at the photo's border, 1 in its middle, and negative outside."""
    radius: Array
    """From the photo's middle, in half diagonals, and at most 1."""
    touched: Array
    """Whether any part of the cell may be in the photo."""


def warp_thumbnail(thumbnail: Array, rotation: Array, lens: Lens, grid: Grid) -> WarpedImage:
    lens = lens.resized(thumbnail.shape[1], thumbnail.shape[0])
    box = grid.box_of(rotation, lens)
    pixels = grid.inverse_map(box, rotation, lens)
    x, y = pixels[..., 0].copy(), pixels[..., 1].copy()
    across, down = np.abs(x - lens.camera.centre_px[0]), np.abs(y - lens.camera.centre_px[1])
    tent_x, tent_y = 1 - 2 * across / lens.camera.width, 1 - 2 * down / lens.camera.height
    nearest = np.minimum(tent_x, tent_y)
    cell_px = 2 * np.pi / grid.columns * lens.camera.focal_px
    return WarpedImage(
        box=box,
        colour=sample(thumbnail.astype(np.float32), x, y),
        centrality=np.where(nearest > 0, np.sqrt(np.abs(tent_x * tent_y)), nearest),
        radius=np.minimum(np.hypot(across, down) / lens.half_diagonal_px, 1),
        touched=lens.margin_px(pixels) > -0.5 - 2 * cell_px,
    )
