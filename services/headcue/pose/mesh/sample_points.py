"""Fixed places on the average face where the picture is sampled, grouped in square cells."""

import functools
from typing import NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.face.average import average_face
from headcue.geometry.raster import rasterize

SPACING_MM = 3.2
CELL_SIDE = 4
"""Sites along a cell's side. A cell is what gets judged to be covered, or not."""
AXIS_DEPTH_MM = 65.0
UNROLLED_RADIUS_MM = 70.0
"""The face is unrolled about a vertical axis, so that a profile has as many sites as the front."""
EYE_WEIGHT = 0.25
LIP_WEIGHT = 0.35
LOWER_FACE_WEIGHT = 0.45
"""More steadies large turns, and lets talking and blinking move the pose."""
DEFORMATION_SDS = np.array([3.0, 3.0, 1.5, 0.5, 6.0])
"""How far each deformation usually goes: the two brows and a frown (mm), a smile, the jaw (mm)."""


class SamplePoints(NamedTuple):
    """C cells of S sites each. Arrays over sites are flat, cell by cell."""

    corners: Array
    """(C x S, 3) the landmarks around each site."""
    shares: Array
    """(C x S, 3) their shares in it."""
    normals: Array
    """(C x S, 3) outwards."""
    weights: Array
    """(C x S,) how firmly the skin there keeps to the skull."""
    deformations_mm: Array
    """(C x S, K, 3) in the order of `DEFORMATION_SDS`."""
    places_mm: Array
    """(C x S, 3) on the average face."""
    nonrigid: Array
    """(C,) whether a cell is at the eyes, the mouth or the chin, which change of themselves."""
    neighbours: Array
    """(C, 9) each cell and those that touch it, with repeats at the edge."""


@functools.cache
def sample_points() -> SamplePoints:
    face = average_face()
    shape, triangles = face.shape_mm, face.triangles
    around = np.arctan2(shape[:, 0], AXIS_DEPTH_MM - shape[:, 2]) * UNROLLED_RADIUS_MM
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

    def at_sites(values: Array) -> Array:
        return np.asarray(np.einsum("nc,ncd->nd", shares, values[corners]))

    a, b, c = (shape[corners[:, corner]] for corner in range(3))
    normals = np.cross(b - a, c - a)
    normals /= -np.sign(normals[:, 2:]) * np.linalg.norm(normals, axis=1, keepdims=True)
    places = np.column_stack(np.divmod(whole, columns))
    x, y, _ = at_sites(shape).T
    return SamplePoints(
        corners,
        shares,
        normals.astype(np.float32),
        _rigidity(x, y).astype(np.float32),
        _deformations(x, y, at_sites(face.smile_mm)).astype(np.float32),
        at_sites(shape),
        (_rigidity(x, y).reshape(len(whole), -1).mean(1) < 0.7),
        np.array(
            [np.resize(np.flatnonzero(np.abs(places - place).max(1) <= 1), 9) for place in places]
        ),
    )


def _ramp(value: Array, zero_at: float, one_at: float) -> Array:
    return np.asarray(np.clip((value - zero_at) / (one_at - zero_at), 0, 1))


def _rigidity(x: Array, y: Array) -> Array:
    """In head millimetres: the eyes are at (±31, -32), the nose ends at y = 12, the lips at 35."""
    outside_eyes = _ramp(np.hypot((np.abs(x) - 31.5) / 13, (y + 33) / 9), 0.9, 1.3)
    outside_lips = _ramp(np.hypot(x / 30, (y - 37) / 13), 0.9, 1.3)
    lower = LOWER_FACE_WEIGHT + (1 - LOWER_FACE_WEIGHT) * _ramp(y, 24, 14)
    return np.asarray(
        np.maximum(outside_eyes, EYE_WEIGHT) * np.maximum(outside_lips, LIP_WEIGHT) * lower
    )


def _deformations(x: Array, y: Array, smile_mm: Array) -> Array:
    moves = np.zeros((len(x), len(DEFORMATION_SDS), 3))
    brows = _ramp(y, -34, -48) * _ramp(y, -100, -58) * _ramp(np.abs(x), 70, 48)
    moves[:, 0, 1] = brows * _ramp(x, 15, -15)
    moves[:, 1, 1] = brows * _ramp(x, -15, 15)
    moves[:, 2, 0] = brows * np.clip(x / 15, -1, 1) * _ramp(np.abs(x), 65, 25)
    moves[:, 3] = smile_mm * _ramp(y, -35, -20)[:, None]
    moves[:, 4, 1] = _ramp(y, 28, 42)
    return moves
