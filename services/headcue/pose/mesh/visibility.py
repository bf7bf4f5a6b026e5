"""Weights that leave out sample points at grazing angles, and on the rims of spectacles."""

import functools

import numpy as np

from headcue.arrays import Array, kernel
from headcue.pose.mesh.sample_points import CELL_SIDE, sample_points

MIN_FACING = 0.25
"""The cosine below which skin is too oblique to use, since the background may show there."""
BRIDGE_GRADIENT = 0.1
RIM_GRADIENT = 0.17
"""Thick rims make gradients this strong both across the bridge of the nose and under the eyes.
The unit is the face's mean grey level per 2 mm. Faces without them reach 0.07 and 0.13."""
SKIN_GRADIENT = 0.03
"""Around such rims, only cells with gradients as weak as this are used."""


def facing_weights(line_of_sight: list[float]) -> Array:
    """(N,) for a camera that looks along this unit vector in head axes.

    The weight rises from 0 at `MIN_FACING` to 1 at twice that.
    """
    return _facing_weights(sample_points().normals, *line_of_sight)


@kernel
def _facing_weights(normals: Array, x: float, y: float, z: float) -> Array:
    weights = np.empty(len(normals), np.float32)
    for i in range(len(normals)):
        cosine = -(normals[i, 0] * x + normals[i, 1] * y + normals[i, 2] * z)
        weights[i] = min(max(cosine / MIN_FACING - 1, 0), 1)
    return weights


@functools.cache
def _regions() -> tuple[Array, Array, Array]:
    """The points on the bridge of the nose and under the eyes, and where rims may be at all."""
    x, y, _ = np.abs(sample_points().places_mm[:, 0]), *sample_points().places_mm.T[1:]
    bridge = (x < 7) & (y > -46) & (y < -22)
    lower_rims = (x > 18) & (x < 48) & (y > -24) & (y < 2)
    anywhere = (y > -60) & (y < 6) & ~((x < 18) & (y > -12))
    return np.flatnonzero(bridge), np.flatnonzero(lower_rims), anywhere


def spectacle_mask(greys: Array, mean_grey: float, mm_per_px: float) -> Array | float:
    """(N,) 0 on thick spectacles, given `sample`'s result at every point. Without them, 1.

    Rims stand up to 5 cm in front of the mesh, and their strong edges would dominate the fit.
    """
    bridge, lower_rims, anywhere = _regions()
    # A sharp edge's gradient is constant per pixel, and a soft one's per mm: take the middle.
    unit = max(mean_grey, 1.0) * (mm_per_px / 2) ** 0.5
    if np.sort(np.abs(greys[2, bridge]))[-12:].sum() / 12 < BRIDGE_GRADIENT * unit:
        return 1.0
    gradients = np.hypot(greys[1], greys[2]) / unit
    if np.sort(gradients[lower_rims])[-len(lower_rims) // 4 :].mean() < RIM_GRADIENT:
        return 1.0
    of_cell = np.sort(gradients.reshape(-1, CELL_SIDE**2))[:, -3].repeat(CELL_SIDE**2)
    return np.asarray(1 - anywhere * np.clip(of_cell / SKIN_GRADIENT - 1, 0, 1), np.float32)
