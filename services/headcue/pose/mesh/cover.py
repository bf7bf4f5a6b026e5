"""Telling something in front of a face from a face that has moved.

Motion spoils the match everywhere. A hand spoils it grossly in one patch and leaves the rest as
it was, so the cells around gross residuals are left out, and the rest decide.
"""

from typing import NamedTuple

import numpy as np

from headcue.arrays import Array, kernel
from headcue.face.alignment.solver import OUTLIER_SCALE
from headcue.pose.mesh.sites import sites

GROSS_RESIDUAL = 5.0
"""In tolerances: about a tenth of the face's grey, or most of a pixel at an edge."""
GROSS_SHARE = 0.4
"""Of a cell's points, for the cell to be spoilt."""
COVERED_SHARE = 0.05
MIN_CLEAR_SHARE = 0.1
COVERED_MISFIT = 0.11
"""A face is covered if the first share is spoilt, while at least the second fits this well."""


class Cover(NamedTuple):
    clear: Array
    """(C,) float32: 0 for spoilt cells and their neighbours, else 1."""
    spoilt_share: float
    """Of the cells that do not change of themselves."""
    clear_share: float
    """Of the template's weight."""
    clear_misfit: float
    """As `align`'s, over the clear cells."""
    misfit: float
    """The same over all cells."""

    @property
    def covered(self) -> bool:
        rest_fits = self.clear_share > MIN_CLEAR_SHARE and self.clear_misfit < COVERED_MISFIT
        return self.spoilt_share > COVERED_SHARE and rest_fits

    @property
    def own_misfit(self) -> float:
        """What is down to the face itself."""
        return self.clear_misfit if self.covered else self.misfit


def judge_cover(residuals: Array, weights: Array) -> Cover:
    """Both are in the rank order of a key frame's template."""
    return Cover(*_judge(residuals, weights, sites().neighbours, sites().mobile))


@kernel
def _judge(
    residuals: Array, weights: Array, neighbours: Array, mobile: Array
) -> tuple[Array, float, float, float, float]:
    cells = len(mobile)
    ranks = len(residuals) // cells
    clear, spoilt = np.ones(cells, np.float32), 0
    weight, misfit = np.zeros(cells), np.zeros(cells)
    for cell in range(cells):
        count = 0
        for i in range(cell, len(residuals), cells):
            count += abs(residuals[i]) > GROSS_RESIDUAL
            weight[cell] += weights[i]
            misfit[cell] += weights[i] * (1 - 1 / (1 + (residuals[i] / OUTLIER_SCALE) ** 2))
        if count >= GROSS_SHARE * ranks:
            clear[cell] = 0
            if not mobile[cell]:
                spoilt += weight[cell] > 0
                for other in neighbours[cell]:
                    clear[other] = 0
    clear_weight = (weight * clear).sum() + 1e-9
    firm = ((weight > 0) & ~mobile).sum() + 1e-9
    total = weight.sum() + 1e-6
    clear_misfit = (misfit * clear).sum() / clear_weight
    return clear, spoilt / firm, clear_weight / total, clear_misfit, (misfit.sum() + 1e-6) / total
