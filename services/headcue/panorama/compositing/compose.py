"""Compositing: exposure compensation, seam finding and multi-band blending.

Burt and Adelson's blend differs from a plain mosaic by a smooth correction, so all bands but the
finest are blended on the coarse grid. Each photo is then warped once at full resolution, only where
it shows, and feathered into its neighbours across one cell.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.panorama.compositing.blending import blend_coarse_bands
from headcue.panorama.compositing.compositor import Compositor, Equirectangular
from headcue.panorama.compositing.exposure_compensation import compensate_exposure, unclipped
from headcue.panorama.compositing.grid import Grid, bounds
from headcue.panorama.compositing.seam_finding import NO_LABEL, find_seams
from headcue.panorama.compositing.tone_mapping import tone_maps_for
from headcue.panorama.compositing.warping import WarpedImage, warp_thumbnail
from headcue.panorama.images import THUMBNAIL_SIDE_PX, shrink
from headcue.panorama.lens import Cameras
from headcue.panorama.neighbours import neighbouring_pairs

MAX_PIXELS = 100_000_000
"""A panorama that would be larger is reduced to this, which bounds the memory."""
MAX_SIDE_PX = 65_000
"""JPEG's limit."""
POOR_VIEW_PRIORITY = 0.2
"""The relative priority of a view that is blurred, or placed by its angles alone."""
SATURATED_PRIORITY = 0.2
"""The relative priority of saturated cells in a photo that was exposed more than the rest."""


class InputImage(NamedTuple):
    read: Callable[[], Array]
    thumbnail: Array
    low_priority: bool


def compose(sources: Sequence[InputImage], cameras: Cameras) -> Equirectangular:
    """`cameras` are at the photos' full size."""
    width, height, focal_px = cameras.lens.camera
    native_px = max(round(max(width, height) / THUMBNAIL_SIDE_PX), 1)
    grid = Grid(2 * round(math.pi * focal_px / native_px))

    def warp(thumbnail: Array, number: int) -> WarpedImage:
        return warp_thumbnail(thumbnail, cameras.rotations[number], cameras.lens_of(number), grid)

    thumbnails = [source.thumbnail for source in sources]
    warped_images = [warp(thumbnail, number) for number, thumbnail in enumerate(thumbnails)]
    gains, vignetting = compensate_exposure(warped_images, neighbouring_pairs(cameras), grid)

    tone_maps = tone_maps_for(thumbnails, warped_images, gains, grid)
    priorities, plain = [], []
    for number, (warped, source) in enumerate(zip(warped_images, sources, strict=True)):
        score = np.where(unclipped(warped), 1, SATURATED_PRIORITY * gains[number].mean() ** 4).clip(
            max=1
        )
        score *= POOR_VIEW_PRIORITY if source.low_priority else 1
        priorities.append(
            np.where(warped.centrality > 0, warped.centrality * score, warped.centrality)
        )
        plain.append(warp(tone_maps[number].apply(source.thumbnail), number).colour)
        warped.colour = np.minimum(
            plain[-1] * np.exp(vignetting * warped.radius**2)[..., None], 255
        )
    labels = find_seams(warped_images, priorities, grid)
    blended = blend_coarse_bands(warped_images, labels, grid)

    frame = bounds(labels != NO_LABEL, wraps=True)
    largest_px = min(
        math.isqrt(MAX_PIXELS // (frame.height * frame.width)), MAX_SIDE_PX // frame.width
    )
    cell_px = max(min(native_px, largest_px), 1)
    compositor = Compositor(grid, frame, cell_px)
    for number, (warped, source) in enumerate(zip(warped_images, sources, strict=True)):
        cells = grid.cells(warped.box)
        own = labels[cells] == number
        if own.any():
            photo = source.read()
            if cell_px < native_px:
                photo = shrink(photo, round(max(photo.shape) * cell_px / native_px))
            photo = tone_maps[number].apply(photo)
            lens = cameras.lens_of(number).resized(photo.shape[1], photo.shape[0])
            correction = (blended[cells] - plain[number]) * (labels[cells] != NO_LABEL)[..., None]
            compositor.feed(photo, cameras.rotations[number], lens, warped.box, own, correction)
    return compositor.picture()
