"""The finished picture, blended in several bands from the original photos.

Burt and Adelson's blend differs from a plain mosaic by a smooth correction, so all bands but the
finest are blended on the coarse grid. Each photo is then warped once, only where it shows, and
joined to its neighbours across one cell.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.panorama.canvas import Grid, bounds
from headcue.panorama.exposure import match_exposure, unclipped
from headcue.panorama.layer import Layer, make_layer
from headcue.panorama.lens import Cameras
from headcue.panorama.neighbours import neighbouring_pairs
from headcue.panorama.seams import NOBODY, choose_owners, mosaic
from headcue.panorama.sheet import Picture, Sheet
from headcue.panorama.tone import tones_for
from headcue.panorama.view import THUMBNAIL_SIDE_PX, shrink

MAX_PIXELS = 100_000_000
"""A panorama that would be larger is reduced to this, which bounds the memory."""
MAX_SIDE_PX = 65_000
"""JPEG's limit."""
COARSE_BANDS = 4
"""The broadest is 2**4 cells wide: a fifth of a photo."""
SOFT_MERIT = 0.2
"""What a view that is blurred, or placed by its angles alone, counts beside a good one."""
BURNT_MERIT = 0.2
"""The same, for cells that are burnt out in a photo exposed more than the rest."""
_FIXED_POINT = 16


class Source(NamedTuple):
    read: Callable[[], Array]
    thumbnail: Array
    second_rate: bool


def render(sources: Sequence[Source], cameras: Cameras) -> Picture:
    """`cameras` are at the photos' full size."""
    width, height, focal_px = cameras.lens.camera
    native_px = max(round(max(width, height) / THUMBNAIL_SIDE_PX), 1)
    grid = Grid(2 * round(math.pi * focal_px / native_px))

    def lay(thumbnail: Array, number: int) -> Layer:
        return make_layer(thumbnail, cameras.rotations[number], cameras.lens_of(number), grid)

    thumbnails = [source.thumbnail for source in sources]
    layers = [lay(thumbnail, number) for number, thumbnail in enumerate(thumbnails)]
    gains, falloff = match_exposure(layers, neighbouring_pairs(cameras), grid)

    tones = tones_for(thumbnails, layers, gains, grid)
    merits, plain = [], []
    for number, (layer, source) in enumerate(zip(layers, sources, strict=True)):
        worth = np.where(unclipped(layer), 1, BURNT_MERIT * gains[number].mean() ** 4).clip(max=1)
        worth *= SOFT_MERIT if source.second_rate else 1
        merits.append(np.where(layer.depth > 0, layer.depth * worth, layer.depth))
        plain.append(lay(tones[number].apply(source.thumbnail), number).colour)
        layer.colour = np.minimum(plain[-1] * np.exp(falloff * layer.radius**2)[..., None], 255)
    owners = choose_owners(layers, merits, grid)
    blended = _blend_coarse_bands(layers, owners, grid)

    frame = bounds(owners != NOBODY, wraps=True)
    largest_px = min(
        math.isqrt(MAX_PIXELS // (frame.height * frame.width)), MAX_SIDE_PX // frame.width
    )
    cell_px = max(min(native_px, largest_px), 1)
    sheet = Sheet(grid, frame, cell_px)
    for number, (layer, source) in enumerate(zip(layers, sources, strict=True)):
        cells = grid.cells(layer.box)
        own = owners[cells] == number
        if own.any():
            photo = source.read()
            if cell_px < native_px:
                photo = shrink(photo, round(max(photo.shape) * cell_px / native_px))
            photo = tones[number].apply(photo)
            lens = cameras.lens_of(number).resized(photo.shape[1], photo.shape[0])
            lift = (blended[cells] - plain[number]) * (owners[cells] != NOBODY)[..., None]
            sheet.paint(photo, cameras.rotations[number], lens, layer.box, own, lift)
    return sheet.picture()


def _blend_coarse_bands(layers: Sequence[Layer], owners: Array, grid: Grid) -> Array:
    """The blend, on the grid.

    What is blended is each view's difference from the plain mosaic. That is zero wherever views
    agree, so a photo's border leaves no halo.
    """
    plain = mosaic(layers, owners, grid)
    rim = 4 * 2**COARSE_BANDS  # the grid is repeated this far, so that 180° is no edge
    blender = cv2.detail.MultiBandBlender(0, COARSE_BANDS)
    blender.prepare((-rim, 0, grid.columns + 2 * rim, grid.rows))
    for number, layer in enumerate(layers):
        cells = grid.cells(layer.box)
        difference = (layer.colour - plain[cells]) * layer.touched[..., None]
        difference = (difference * _FIXED_POINT).round().astype(np.int16)
        own = (owners[cells] == number).astype(np.uint8) * 255
        for left in (layer.box.left + turn * grid.columns for turn in (-2, -1, 0, 1)):
            part = slice(max(-rim - left, 0), max(grid.columns + rim - left, 0))
            if own[:, part].any():
                corner = left + part.start, layer.box.top
                blender.feed(difference[:, part].copy(), own[:, part].copy(), corner)
    correction, _ = blender.blend(np.zeros(0, np.int16), np.zeros(0, np.uint8))
    return np.asarray(plain + correction[:, rim:-rim] * np.float32(1 / _FIXED_POINT))
