"""Which view each cell of the panorama is taken from."""

from collections.abc import Sequence

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.panorama.canvas import Grid, bounds
from headcue.panorama.layer import Layer

LEEWAY = 0.45
"""A view may take a cell where its merit is this far below the best, to get a seam around
something that moved. More lets seams run close to the photos' borders."""
VISIBLE = 14.0
"""Grey levels. Views that differ by less almost everywhere need no search for a seam."""
NOBODY = -1


def choose_owners(layers: Sequence[Layer], merits: Sequence[Array], grid: Grid) -> Array:
    """(rows, columns) numbers of layers. `merits` says how much each deserves each of its cells."""
    owners = np.full((grid.rows, grid.columns), NOBODY, np.int16)
    best = np.full(owners.shape, -np.inf, np.float32)
    for number, (layer, merit) in enumerate(zip(layers, merits, strict=True)):
        cells = grid.cells(layer.box)
        better = layer.touched & (merit > best[cells])
        owners[cells] = np.where(better, number, owners[cells])
        best[cells] = np.where(better, merit, best[cells])

    picture = mosaic(layers, owners, grid)
    for number, (layer, merit) in enumerate(zip(layers, merits, strict=True)):
        cells = grid.cells(layer.box)
        own = owners[cells] == number
        open_to_it = (layer.depth > 0.1) & (merit > best[cells] * (1 - LEEWAY)) & ~own
        differs = open_to_it & (cv2.absdiff(picture[cells], layer.colour).max(axis=2) > VISIBLE)
        if own.any() and differs.sum() > 0.02 * open_to_it.sum():
            taken = _cut(layer.colour, own | open_to_it, picture[cells], ~own) & open_to_it
            owners[cells] = np.where(taken, number, owners[cells])
            picture[cells] = np.where(taken[..., None], layer.colour, picture[cells])
    return owners


def mosaic(layers: Sequence[Layer], owners: Array, grid: Grid) -> Array:
    """Each cell in its owner's colour, unblended."""
    picture = np.zeros((*owners.shape, 3), np.float32)
    for number, layer in enumerate(layers):
        cells = grid.cells(layer.box)
        own = owners[cells] == number
        picture[cells] = np.where(own[..., None], layer.colour, picture[cells])
    return picture


def _cut(colour: Array, allowed: Array, rest: Array, rest_allowed: Array) -> Array:
    """The cells that go to `colour` when the seam runs where it is most like `rest`."""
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
