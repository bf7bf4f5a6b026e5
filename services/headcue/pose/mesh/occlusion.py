"""Occlusion detection from the alignment's residuals.

Head motion raises the residuals everywhere. An occluder makes outliers in one patch while the
rest still matches, so the cells around outliers are left out and the rest give the pose.
"""

from typing import NamedTuple

import numpy as np

from headcue.arrays import Array, kernel
from headcue.face.alignment.solver import OUTLIER_SCALE
from headcue.pose.mesh.sample_points import sample_points

OUTLIER_RESIDUAL = 5.0
"""In tolerances: about a tenth of the face's grey level, or most of a pixel's shift at an edge."""
OUTLIER_SHARE = 0.4
"""A cell is an outlier if this share of its points are."""
GOOD_COST = 0.11
"""Below this alignment cost, a frame differs from the key frame by little more than noise."""
OCCLUDED_SHARE = 0.05
MIN_CLEAR_SHARE = 0.1
"""A face is occluded if the first share of rigid cells are outliers and the second fits well."""


class Occlusion(NamedTuple):
    clear: Array
    """(C,) float32: 0 for outlier cells and their neighbours, else 1."""
    occluded: bool
    clear_share: float
    """The share of the template's weight that is in clear cells."""
    clear_cost: float
    """`align`'s cost over the clear cells."""
    cost: float
    """The same over all cells."""

    @classmethod
    def at_key_frame(cls, clear: Array) -> "Occlusion":
        """What to expect of the frame that follows a key frame."""
        return cls(clear, False, 1.0, GOOD_COST, GOOD_COST)

    @property
    def visible_share(self) -> float:
        return self.clear_share if self.occluded else 1.0

    @property
    def visible_cost(self) -> float:
        """The cost without any occluder."""
        return self.clear_cost if self.occluded else self.cost


def find_occlusion(residuals: Array, weights: Array) -> Occlusion:
    """`residuals` and `weights` (N,) are in the order of `KeyFrame.template`."""
    points = sample_points()
    return Occlusion(*_classify_cells(residuals, weights, points.neighbours, points.nonrigid))


@kernel
def _classify_cells(
    residuals: Array, weights: Array, neighbours: Array, nonrigid: Array
) -> tuple[Array, bool, float, float, float]:
    cells = len(nonrigid)
    ranks = len(residuals) // cells
    clear, outliers = np.ones(cells, np.float32), 0
    weight, cost, count = np.zeros((3, cells), np.float32)
    for rank in range(ranks):
        own_residuals, own_weights = residuals[rank * cells :], weights[rank * cells :]
        for cell in range(cells):
            squared = own_residuals[cell] * own_residuals[cell]
            count[cell] += np.float32(squared > np.float32(OUTLIER_RESIDUAL**2))
            weight[cell] += own_weights[cell]
            cost[cell] += own_weights[cell] * squared / (squared + np.float32(OUTLIER_SCALE**2))
    for cell in range(cells):
        if count[cell] >= OUTLIER_SHARE * ranks:
            clear[cell] = 0
            if not nonrigid[cell]:
                outliers += weight[cell] > 0
                for other in neighbours[cell]:
                    clear[other] = 0
    clear_weight = (weight * clear).sum() + 1e-9
    rigid = ((weight > 0) & ~nonrigid).sum() + 1e-9
    total = weight.sum() + 1e-6
    clear_cost = (cost * clear).sum() / clear_weight
    rest_fits = clear_weight / total > MIN_CLEAR_SHARE and clear_cost < GOOD_COST
    occluded = outliers / rigid > OCCLUDED_SHARE and rest_fits
    return clear, occluded, clear_weight / total, clear_cost, (cost.sum() + 1e-6) / total
