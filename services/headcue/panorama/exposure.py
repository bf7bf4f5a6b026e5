"""Gains that make the views agree (Brown and Lowe 2007, section 6).

Departures: each colour has its own gain, for automatic white balance; the lens's darkening
towards the corners is fitted too; and the fit is linear in logarithms, so it cannot gain by
darkening everything. Cells that are burnt out or black have no say.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.panorama.canvas import Grid
from headcue.panorama.layer import Layer

DARKEST, BRIGHTEST = 12, 240
"""Levels outside these may hide clipped pixels."""
MIN_CELLS = 12
MISMATCH = 0.03
"""A cell whose ratio is further than this from the fit shows something else, and counts less."""
CELLS_PER_PAIR = 200


def match_exposure(
    layers: Sequence[Layer], pairs: Sequence[tuple[int, int]], grid: Grid
) -> tuple[Array, float]:
    """(n, 3) gains, and `falloff`: a photo is darker by exp(falloff * radius²)."""
    count = len(layers)
    overlaps = [(pair, _overlap(layers[pair[0]], layers[pair[1]], grid)) for pair in pairs]
    overlaps = [(pair, cells) for pair, cells in overlaps if len(cells) >= MIN_CELLS]
    solution: Array = np.zeros((count + 1, 3))
    for tolerance in (1, 3 * MISMATCH, MISMATCH):
        normal, right = np.eye(count + 1) * 0.01, np.zeros((count + 1, 3))
        normal[count, count] = 1
        for (first, second), cells in overlaps:
            unknowns = [first, second, count]
            design, ratio = cells[:, :3], cells[:, 3:]
            error = design @ solution[unknowns] - ratio
            weighted = design.T / (1 + (error**2).mean(axis=1) / tolerance**2)
            normal[np.ix_(unknowns, unknowns)] += weighted @ design
            right[unknowns] += weighted @ ratio
        solution = np.linalg.solve(normal, right)
    return np.exp(solution[:count]), float(solution[count].mean())


def unclipped(layer: Layer) -> Array:
    """Cells that are not burnt out in any colour."""
    return np.asarray(cv2.inRange(layer.colour, (0, 0, 0), (BRIGHTEST,) * 3) > 0)


def _overlap(first: Layer, second: Layer, grid: Grid) -> Array:
    """A row for each of some shared cells: 1, -1, the change in radius², and three log ratios."""
    (_, columns_a), (_, columns_b) = grid.cells(first.box), grid.cells(second.box)
    _, in_a, in_b = np.intersect1d(columns_a, columns_b, return_indices=True)
    top = max(first.box.top, second.box.top)
    rows = np.arange(top, min(box.top + box.height for box in (first.box, second.box)))[:, None]
    a, b = (rows - first.box.top, in_a), (rows - second.box.top, in_b)
    row, column = np.nonzero((first.depth[a] > 0) & (second.depth[b] > 0))
    some = slice(None, None, len(row) // CELLS_PER_PAIR + 1)
    row, column = row[some] + top, column[some]
    a, b = (row - first.box.top, in_a[column]), (row - second.box.top, in_b[column])
    colours = np.hstack([first.colour[a], second.colour[b]])
    usable = ((colours > DARKEST) & (colours < BRIGHTEST)).all(axis=1)
    ones = np.ones(usable.sum())
    outwards = (first.radius[a] ** 2 - second.radius[b] ** 2)[usable]
    ratio = np.log(colours[usable, 3:] / colours[usable, :3])
    return np.column_stack([ones, -ones, outwards, ratio])
