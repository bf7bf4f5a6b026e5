"""The likelihood that a shape-free patch is a face (Dornaika and Raducanu, eq. 4).

Departures: lighting is normalised locally, the distance from the subspace is robust, and there
is one subspace for each sector of pitch and yaw, since rotation hides part of the patch.
"""

from itertools import pairwise, product
from typing import NamedTuple

import cv2
import numpy as np

from headcue.arrays import Array, kernel
from headcue.tracker.mesh import oval_mm

PATCH_POINTS_MM = oval_mm(62, 74, 5.5)
COMPONENTS = 20
SWING_EDGES_RAD = ((-0.85, -0.22, 0.22, 0.85), (-1.05, -0.6, -0.2, 0.2, 0.6, 1.05))
"""Of the sectors, in pitch and in yaw."""
SECTORS = np.array(list(product(*map(pairwise, SWING_EDGES_RAD))))
"""(S, 2, 2) each sector's least and greatest pitch, and its least and greatest yaw."""
DETAIL_PX, SURROUND_PX = 1.3, 6.0
"""The difference of Gaussians' SDs. A wider band is easier to search, and keeps more shading."""
FLAT_SHARE = 0.3
"""Local contrast below this share of the face's median is not fully normalised."""
TAIL = 4.0
"""The degrees of freedom of the residuals' Student's t distribution. Fewer is more robust."""


class Subspaces(NamedTuple):
    """Float32, for each sector along the first axis."""

    means: Array
    """(S, N)"""
    axes: Array
    """(S, M, N) orthonormal."""
    variances: Array
    """(S, M) the paper's lambda."""
    residual_variances: Array
    """(S,) the paper's rho."""


def without_lighting(image: Array) -> Array:
    """Local contrast normalisation of a crop's image."""
    band = cv2.GaussianBlur(image, (0, 0), DETAIL_PX) - cv2.GaussianBlur(image, (0, 0), SURROUND_PX)
    energy: Array = cv2.GaussianBlur(band * band, (0, 0), SURROUND_PX)
    quarter = len(image) // 4
    floor = FLAT_SHARE**2 * float(np.median(energy[quarter:-quarter, quarter:-quarter])) + 0.05
    return np.asarray(band / np.sqrt(energy + floor), np.float32)


@kernel
def standardize(patches: Array) -> Array:
    """In place, to a mean of 0 and a variance of 1. Otherwise a bare wall is the likeliest face."""
    for member in range(len(patches)):
        patch, total, squares = patches[member], np.float32(0), np.float32(0)
        for i in range(len(patch)):
            total += patch[i]
            squares += patch[i] * patch[i]
        mean = np.float32(total / len(patch))
        gain = np.float32(1 / np.sqrt(max(float(squares / len(patch) - mean * mean), 1e-6)))
        for i in range(len(patch)):
            patch[i] = (patch[i] - mean) * gain
    return patches


@kernel
def negative_log_likelihood(
    patches: Array,
    chosen: Array,
    means: Array,
    axes: Array,
    variances: Array,
    residual_variances: Array,
) -> Array:
    """(P,) -2 log p of standardized patches, each in its `chosen` subspace, less a constant."""
    count = patches.shape[1]
    costs, residual = np.empty(len(patches)), np.empty(count, np.float32)
    for member in range(len(patches)):
        space, patch = chosen[member], patches[member]
        mean = means[space]
        for i in range(count):
            residual[i] = patch[i] - mean[i]
        cost = (count - axes.shape[1]) * np.log(residual_variances[space])
        for component in range(axes.shape[1]):
            axis, amount = axes[space, component], np.float32(0)
            for i in range(count):
                amount += axis[i] * residual[i]
            for i in range(count):
                residual[i] -= amount * axis[i]
            variance = variances[space, component]
            cost += amount * amount / variance + np.log(variance)
        running, scale = 1.0, 1 / (TAIL * residual_variances[space])
        for i in range(count):
            running *= 1 + scale * residual[i] * residual[i]
            if running > 1e100:  # one logarithm serves many pixels
                cost, running = cost + (TAIL + 1) * np.log(running), 1.0
        costs[member] = cost + (TAIL + 1) * np.log(running)
    return costs
