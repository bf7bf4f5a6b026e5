"""The points on the average face at which images are sampled, grouped in square cells."""

import functools
from typing import NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.face.average import average_face
from headcue.geometry.raster import rasterize

SPACING_MM = 3.2
"""Between points. Closer offers stronger gradients to choose from, and slows each key frame."""
CELL_SIDE = 4
"""Points along a cell's side. Occlusion is decided for whole cells."""
EYE_AND_LIP_WEIGHT = 0.3
LOWER_FACE_WEIGHT = 0.45
"""More steadies large turns, and lets talking and blinking move the pose."""
DEFORMATION_SDS = np.array([0.245, 0.245, 0.122, 0.041, 0.49])
"""The prior SD of each deformation: two brows and a frown (mm), a smile, and the jaw (mm).
They are a twelfth of the real range, because neighbouring residuals are correlated."""


class SamplePoints(NamedTuple):
    """C cells of S points each. Arrays over points are flat, cell by cell."""

    corners: Array
    """(C x S, 3) the landmarks of the triangle that holds each point."""
    shares: Array
    """(C x S, 3) its barycentric coordinates there."""
    normals: Array
    """(C x S, 3) outwards."""
    weights: Array
    """(C x S,) how rigidly the skin there moves with the skull."""
    deformations_mm: Array
    """(C x S, K, 3) in the order of `DEFORMATION_SDS`."""
    places_mm: Array
    """(C x S, 3) on the average face."""
    nonrigid: Array
    """(C,) whether a cell is at the eyes, the mouth or the chin, which move on their own."""
    neighbours: Array
    """(C, 9) each cell and those that touch it, with repeats at the edge."""
    radius_mm: float
    """Of a sphere about the head's origin that holds the whole face."""


@functools.cache
def sample_points() -> SamplePoints:
    face = average_face()
    shape, triangles = face.shape_mm, face.triangles
    # A cylindrical projection, so that a profile has as many points as the front.
    cylinder_mm = face.width_mm / 2
    around = np.arctan2(shape[:, 0], cylinder_mm - shape[:, 2]) * cylinder_mm
    columns, rows = 14, 13
    middle = (np.array([columns, rows]) * CELL_SIDE - 1) / 2
    grid = np.column_stack([around, shape[:, 1] + 2]) / SPACING_MM + middle
    size = (rows * CELL_SIDE, columns * CELL_SIDE)
    owner, shares = rasterize(grid, np.full(len(grid), 1000.0), triangles, *size)

    def by_cell(values: Array) -> Array:
        split = values.reshape(rows, CELL_SIDE, columns, CELL_SIDE, -1).swapaxes(1, 2)
        return split.reshape(rows * columns, CELL_SIDE**2, -1)

    whole = np.flatnonzero((by_cell(owner) >= 0).all((1, 2)))
    corners = triangles[by_cell(owner)[whole].ravel()]
    shares = by_cell(shares)[whole].reshape(-1, 3)

    def interpolated(values: Array) -> Array:
        return np.asarray(np.einsum("nc,ncd->nd", shares, values[corners]))

    a, b, c = (shape[corners[:, corner]] for corner in range(3))
    normals = np.cross(b - a, c - a)
    normals /= -np.sign(normals[:, 2:]) * np.linalg.norm(normals, axis=1, keepdims=True)
    places = np.column_stack(np.divmod(whole, columns))
    x, y, _ = interpolated(shape).T
    return SamplePoints(
        corners,
        shares,
        normals.astype(np.float32),
        _rigidity(x, y).astype(np.float32),
        _deformations(x, y, interpolated(face.smile_mm)).astype(np.float32),
        interpolated(shape),
        (_rigidity(x, y).reshape(len(whole), -1).mean(1) < 0.7),
        np.array(
            [np.resize(np.flatnonzero(np.abs(places - place).max(1) <= 1), 9) for place in places]
        ),
        float(np.linalg.norm(shape, axis=1).max()),
    )


def _ramp(value: Array, zero_at: float, one_at: float) -> Array:
    return np.asarray(np.clip((value - zero_at) / (one_at - zero_at), 0, 1))


def _rigidity(x: Array, y: Array) -> Array:
    """In head millimetres: the eyes are at (±31, -32), the nose ends at y = 12, the lips at 35."""
    outside_eyes = _ramp(np.hypot((np.abs(x) - 31.5) / 13, (y + 33) / 9), 0.9, 1.3)
    outside_lips = _ramp(np.hypot(x / 30, (y - 37) / 13), 0.9, 1.3)
    lower = LOWER_FACE_WEIGHT + (1 - LOWER_FACE_WEIGHT) * _ramp(y, 24, 14)
    return np.asarray(np.maximum(outside_eyes * outside_lips, EYE_AND_LIP_WEIGHT) * lower)


def _deformations(x: Array, y: Array, smile_mm: Array) -> Array:
    moves = np.zeros((len(x), len(DEFORMATION_SDS), 3))
    brows = _ramp(y, -34, -48) * _ramp(y, -100, -58) * _ramp(np.abs(x), 70, 48)
    moves[:, 0, 1] = brows * _ramp(x, 15, -15)
    moves[:, 1, 1] = brows * _ramp(x, -15, 15)
    moves[:, 2, 0] = brows * np.clip(x / 15, -1, 1) * _ramp(np.abs(x), 65, 25)
    moves[:, 3] = smile_mm * _ramp(y, -35, -20)[:, None]
    moves[:, 4, 1] = _ramp(y, 28, 42)
    return moves
