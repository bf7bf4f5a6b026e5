"""Telling something in front of a face from a face that has moved.

Motion spoils the match everywhere. A hand spoils it grossly in one patch and leaves the rest as
it was, so the cells around gross residuals are left out, and the rest decide.
"""

from typing import NamedTuple

import numpy as np

from headcue.arrays import Array, kernel
from headcue.face.alignment.solver import OUTLIER_SCALE
from headcue.pose.mesh.sample_points import sample_points

OUTLIER_RESIDUAL = 5.0
"""In tolerances: about a tenth of the face's grey, or most of a pixel at an edge."""
OUTLIER_SHARE = 0.4
"""Of a cell's points, for the cell to be spoilt."""
OCCLUDED_SHARE = 0.05
MIN_CLEAR_SHARE = 0.1
OCCLUDED_COST = 0.11
"""A face is covered if the first share is spoilt, while at least the second fits this well."""


class Occlusion(NamedTuple):
    clear: Array
    """(C,) float32: 0 for spoilt cells and their neighbours, else 1."""
    outlier_share: float
    """Of the cells that do not change of themselves."""
    clear_share: float
    """Of the template's weight."""
    clear_cost: float
    """As `align`'s, over the clear cells."""
    cost: float
    """The same over all cells."""

    @property
    def occluded(self) -> bool:
        rest_fits = self.clear_share > MIN_CLEAR_SHARE and self.clear_cost < OCCLUDED_COST
        return self.outlier_share > OCCLUDED_SHARE and rest_fits

    @property
    def visible_cost(self) -> float:
        """What is down to the face itself."""
        return self.clear_cost if self.occluded else self.cost


def find_occlusion(residuals: Array, weights: Array) -> Occlusion:
    """Both are in the rank order of a key frame's template."""
    return Occlusion(
        *_classify_cells(residuals, weights, sample_points().neighbours, sample_points().nonrigid)
    )


@kernel
def _classify_cells(
    residuals: Array, weights: Array, neighbours: Array, nonrigid: Array
) -> tuple[Array, float, float, float, float]:
    cells = len(nonrigid)
    ranks = len(residuals) // cells
    clear, outliers = np.ones(cells, np.float32), 0
    weight, cost = np.zeros(cells), np.zeros(cells)
    for cell in range(cells):
        count = 0
        for i in range(cell, len(residuals), cells):
            count += abs(residuals[i]) > OUTLIER_RESIDUAL
            weight[cell] += weights[i]
            cost[cell] += weights[i] * (1 - 1 / (1 + (residuals[i] / OUTLIER_SCALE) ** 2))
        if count >= OUTLIER_SHARE * ranks:
            clear[cell] = 0
            if not nonrigid[cell]:
                outliers += weight[cell] > 0
                for other in neighbours[cell]:
                    clear[other] = 0
    clear_weight = (weight * clear).sum() + 1e-9
    rigid = ((weight > 0) & ~nonrigid).sum() + 1e-9
    total = weight.sum() + 1e-6
    clear_cost = (cost * clear).sum() / clear_weight
    return clear, outliers / rigid, clear_weight / total, clear_cost, (cost.sum() + 1e-6) / total
