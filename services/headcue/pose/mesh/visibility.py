"""Which sites really show skin that lies on the mesh: not hidden, not oblique, not spectacles."""

import functools

import numpy as np

from headcue.arrays import Array, kernel
from headcue.pose.mesh.sample_points import CELL_SIDE, sample_points

MIN_FACING = 0.22
"""The cosine below which a site is too oblique: the background may show there."""
SHADOW_CELL_MM = 4.0
SHADOW_DEPTH_MM = 12.0
"""A site is hidden if another, within a cell of it in the picture, is this much nearer."""
BRIDGE_STEEPNESS = 0.1
RIM_STEEPNESS = 0.17
"""Thick rims make edges this steep both across the nose's root and under the eyes. Steepness is
the share of the face's grey by which it changes in 2 mm; bare faces reach 0.07 and 0.13."""
SKIN_STEEPNESS = 0.03
"""Behind such rims, only cells as smooth as this are used."""


@kernel
def visibility(points_mm: Array, normals: Array, to_camera: Array) -> Array:
    """(N,) from 0 to 1, for sites (3, N) seen from the direction `to_camera`, in head axes."""
    count, half = points_mm.shape[1], 40
    dx, dy, dz = to_camera[0], to_camera[1], to_camera[2]
    level = max(np.hypot(dx, dz), 1e-6)
    nearest = np.full((2 * half, 2 * half), -1e3, np.float32)
    rows, columns = np.empty(count, np.uint32), np.empty(count, np.uint32)
    nearness, seen = np.empty(count, np.float32), np.empty(count, np.float32)
    for i in range(count):
        x, y, z = points_mm[0, i], points_mm[1, i], points_mm[2, i]
        across, down = (z * dx - x * dz) / level, y * level - dy * (x * dx + z * dz) / level
        columns[i] = min(max(across / SHADOW_CELL_MM + half, 1), 2 * half - 2)
        rows[i] = min(max(down / SHADOW_CELL_MM + half, 1), 2 * half - 2)
        nearness[i] = x * dx + y * dy + z * dz
        nearest[rows[i], columns[i]] = max(nearest[rows[i], columns[i]], nearness[i])
    for i in range(count):
        facing = normals[i, 0] * dx + normals[i, 1] * dy + normals[i, 2] * dz
        front = nearness[i]
        for row in range(rows[i] - 1, rows[i] + 2):
            for column in range(columns[i] - 1, columns[i] + 2):
                front = max(front, nearest[row, column])
        seen[i] = min(1, max(0, 5 * (facing - MIN_FACING))) * (
            front - nearness[i] < SHADOW_DEPTH_MM
        )
    return seen


@functools.cache
def _regions() -> tuple[Array, Array, Array]:
    """The sites across the nose's root and under the eyes, and the cells that rims may cross."""
    x, y, _ = np.abs(sample_points().places_mm[:, 0]), *sample_points().places_mm.T[1:]
    bridge = (x < 7) & (y > -46) & (y < -22)
    lower_rims = (x > 18) & (x < 48) & (y > -24) & (y < 2)
    anywhere = (y > -60) & (y < 6) & ~((x < 18) & (y > -12))
    return np.flatnonzero(bridge), np.flatnonzero(lower_rims), anywhere


def spectacle_mask(greys: Array, mm_per_px: float) -> Array | float:
    """(N,) 0 on thick spectacles, for `sample`'s result at every site. Without them, just 1.

    Rims stand up to 5 cm in front of the mesh, and their edges outvote the skin's.
    """
    bridge, lower_rims, anywhere = _regions()
    # A sharp edge spreads over pixels and a soft one over millimetres: this lies between.
    unit = max(float(greys[0].mean()), 1.0) * (mm_per_px / 2) ** 0.5
    if np.sort(np.abs(greys[2, bridge]))[-12:].mean() < BRIDGE_STEEPNESS * unit:
        return 1.0
    steepness = np.hypot(greys[1], greys[2]) / unit
    if np.sort(steepness[lower_rims])[-len(lower_rims) // 4 :].mean() < RIM_STEEPNESS:
        return 1.0
    of_cell = np.sort(steepness.reshape(-1, CELL_SIDE**2))[:, -3].repeat(CELL_SIDE**2)
    return np.asarray(1 - anywhere * np.clip(of_cell / SKIN_STEEPNESS - 1, 0, 1), np.float32)
