"""Exhaustive template matching, for a face that has moved beyond the reach of Gauss-Newton."""

import math

import numpy as np

from headcue.arrays import Array, kernel
from headcue.face.alignment.pyramid import Level
from headcue.face.alignment.solver import XY_MM, Z_MM, Template, to_pose


def shifted_to_match(level: Level, template: Template, parameters: Array, reach_mm: float) -> Array:
    """The parameters, shifted by up to `reach_mm` in x and y to where the template matches best."""
    points = to_pose(parameters).to_camera(template.points_mm.T)
    focal_px, *axis_px = level.intrinsics.tolist()
    pixels = points[:, :2] * (focal_px / points[:, 2:]) + axis_px
    mm_per_px = parameters[Z_MM] / focal_px
    places = np.rint(pixels).astype(np.int64)
    reach_px = math.ceil(reach_mm / mm_per_px)
    du, dv = _best_shift(
        level.image, places, template.appearance_basis[0], template.weights, reach_px
    )
    shifted = parameters.copy()
    shifted[XY_MM] += (du * mm_per_px, dv * mm_per_px)
    return shifted


@kernel
def _best_shift(
    image: Array, places: Array, greys: Array, weights: Array, reach: int
) -> tuple[int, int]:
    """The whole-pixel shift with the least weighted sum of absolute differences."""
    side = 2 * reach + 1
    costs = np.zeros((side, side), np.float32)
    for i in range(len(greys)):
        left, top = places[i, 0] - reach, places[i, 1] - reach
        inside = 0 <= left <= image.shape[1] - side and 0 <= top <= image.shape[0] - side
        if inside and weights[i] > 0:
            grey, weight = greys[i], weights[i]
            for row in range(side):
                pixels, total = image[top + row, left:], costs[row]
                for column in range(side):
                    total[column] += weight * abs(pixels[column] - grey)
    best = costs.argmin() if costs.any() else side * side // 2
    return int(best % side - reach), int(best // side - reach)
