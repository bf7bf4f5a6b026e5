"""Exposure compensation (Brown and Lowe 2007, section 6).

Departures: each colour has its own gain, for automatic white balance; vignetting is fitted too; and
the fit is linear in logarithms, so it cannot improve by darkening everything. Saturated and black
cells are left out.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.panorama.compositing.grid import Grid
from headcue.panorama.compositing.warping import WarpedImage

DARKEST, BRIGHTEST = 12, 240
"""Levels outside these may hide clipped pixels."""
MIN_CELLS = 12
MISMATCH = 0.03
"""The scale of the Cauchy loss on a cell's log ratio."""
CELLS_PER_PAIR = 200


class _Equations(NamedTuple):
    design: Array
    """(n, 3) coefficients of the first image's log gain, the second's, and the vignetting."""
    log_ratios: Array
    """(n, 3) of the second image to the first, for each colour."""


def compensate_exposure(
    warped_images: Sequence[WarpedImage], pairs: Sequence[tuple[int, int]], grid: Grid
) -> tuple[Array, float]:
    """(n, 3) gains, and `vignetting`: a photo is darker by exp(falloff * radius²)."""
    count = len(warped_images)
    vignetting_row = count  # after one row of log gains for each image
    overlaps = [
        (pair, _overlap(warped_images[pair[0]], warped_images[pair[1]], grid)) for pair in pairs
    ]
    overlaps = [(pair, cells) for pair, cells in overlaps if len(cells.design) >= MIN_CELLS]
    solution: Array = np.zeros((count + 1, 3))
    for tolerance in (1, 3 * MISMATCH, MISMATCH):
        normal, right = np.eye(count + 1) * 0.01, np.zeros((count + 1, 3))
        normal[vignetting_row, vignetting_row] = 1
        for (first, second), (design, ratio) in overlaps:
            unknowns = [first, second, vignetting_row]
            error = design @ solution[unknowns] - ratio
            weighted = design.T / (1 + (error**2).mean(axis=1) / tolerance**2)
            normal[np.ix_(unknowns, unknowns)] += weighted @ design
            right[unknowns] += weighted @ ratio
        solution = np.linalg.solve(normal, right)
    return np.exp(solution[:count]), float(solution[vignetting_row].mean())


def unclipped(warped: WarpedImage) -> Array:
    """Cells that are not saturated in any colour."""
    return np.asarray(cv2.inRange(warped.colour, (0, 0, 0), (BRIGHTEST,) * 3) > 0)


def _overlap(first: WarpedImage, second: WarpedImage, grid: Grid) -> _Equations:
    """The equations from a sample of the cells that both images show."""
    (_, columns_a), (_, columns_b) = grid.cells(first.box), grid.cells(second.box)
    _, in_a, in_b = np.intersect1d(columns_a, columns_b, return_indices=True)
    top = max(first.box.top, second.box.top)
    rows = np.arange(top, min(box.top + box.height for box in (first.box, second.box)))[:, None]
    a, b = (rows - first.box.top, in_a), (rows - second.box.top, in_b)
    row, column = np.nonzero((first.centrality[a] > 0) & (second.centrality[b] > 0))
    some = slice(None, None, len(row) // CELLS_PER_PAIR + 1)
    row, column = row[some] + top, column[some]
    a, b = (row - first.box.top, in_a[column]), (row - second.box.top, in_b[column])
    colours = np.hstack([first.colour[a], second.colour[b]])
    usable = ((colours > DARKEST) & (colours < BRIGHTEST)).all(axis=1)
    ones = np.ones(usable.sum())
    outwards = (first.radius[a] ** 2 - second.radius[b] ** 2)[usable]
    ratio = np.log(colours[usable, 3:] / colours[usable, :3])
    return _Equations(np.column_stack([ones, -ones, outwards]), ratio)
