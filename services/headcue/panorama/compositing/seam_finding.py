"""Seam finding: a label for each cell, which says from which view it is taken."""

from collections.abc import Sequence

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.panorama.compositing.grid import Grid, bounds
from headcue.panorama.compositing.warping import WarpedImage

PRIORITY_MARGIN = 0.45
"""A view may take a cell where its priority is this far below the best, to route a seam around
something that moved. More lets seams run close to the photos' borders."""
VISIBLE = 14.0
"""Grey levels. Views that differ by less almost everywhere need no search for a seam."""
NO_LABEL = -1


def find_seams(
    warped_images: Sequence[WarpedImage], priorities: Sequence[Array], grid: Grid
) -> Array:
    """(rows, columns) indices of images. The highest priority wins, and graph cuts move the
    seams."""
    labels = np.full((grid.rows, grid.columns), NO_LABEL, np.int16)
    best = np.full(labels.shape, -np.inf, np.float32)
    for number, (warped, priority) in enumerate(zip(warped_images, priorities, strict=True)):
        cells = grid.cells(warped.box)
        better = warped.touched & (priority > best[cells])
        labels[cells] = np.where(better, number, labels[cells])
        best[cells] = np.where(better, priority, best[cells])

    picture = mosaic(warped_images, labels, grid)
    for number, (warped, priority) in enumerate(zip(warped_images, priorities, strict=True)):
        cells = grid.cells(warped.box)
        own = labels[cells] == number
        candidates = (
            (warped.centrality > 0.1) & (priority > best[cells] * (1 - PRIORITY_MARGIN)) & ~own
        )
        differs = candidates & (cv2.absdiff(picture[cells], warped.colour).max(axis=2) > VISIBLE)
        if own.any() and differs.sum() > 0.02 * candidates.sum():
            taken = _cut(warped.colour, own | candidates, picture[cells], ~own) & candidates
            labels[cells] = np.where(taken, number, labels[cells])
            picture[cells] = np.where(taken[..., None], warped.colour, picture[cells])
    return labels


def mosaic(warped_images: Sequence[WarpedImage], labels: Array, grid: Grid) -> Array:
    """Each cell in the colour of the image that it is labelled with, unblended."""
    picture = np.zeros((*labels.shape, 3), np.float32)
    for number, warped in enumerate(warped_images):
        cells = grid.cells(warped.box)
        own = labels[cells] == number
        picture[cells] = np.where(own[..., None], warped.colour, picture[cells])
    return picture


def _cut(colour: Array, allowed: Array, rest: Array, rest_allowed: Array) -> Array:
    """The cells that go to `colour` when the seam runs where it differs least from `rest`."""
    box = bounds(allowed, wraps=False)
    part = np.s_[max(box.top - 1, 0) : box.top + box.height + 1,
                 max(box.left - 1, 0) : box.left + box.width + 1]  # fmt: skip
    masks = [
        cv2.UMat(mask[part].astype(np.uint8, order="C") * 255) for mask in (allowed, rest_allowed)
    ]
    images = [cv2.UMat(image[part].copy()) for image in (colour, rest)]
    finder = cv2.detail.GraphCutSeamFinder("COST_COLOR")
    kept, _ = finder.find(images, [(0, 0), (0, 0)], masks)
    taken = np.zeros_like(allowed)
    taken[part] = kept.get() > 0
    return taken
