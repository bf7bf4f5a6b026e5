"""Sparse linear least squares whose unknowns come in blocks, one for each view."""

import numpy as np

from headcue.arrays import Array

TOLERANCE = 1e-5
"""The residual of the normal equations at which to stop, relative to their right side."""


def product(values: Array, columns: Array, x: Array) -> Array:
    """A x."""
    return np.asarray(np.einsum("rgn,rgn->r", values, x.take(columns)))


def solve_least_squares(
    values: Array, columns: Array, wanted: Array, regulariser: Array, unknowns: Array
) -> None:
    """Minimise |A x - wanted|² plus each block's x' regulariser x, by conjugate gradients with a
    block Jacobi preconditioner.

    `values` and `columns` are (rows, groups, n): the entries of A, in groups that each lie in one
    block. `unknowns` is (blocks, size): it holds the first guess, and gets the solution.
    """
    count, size = unknowns.shape
    inverses = np.linalg.inv(_diagonal_blocks(values, columns, count, size) + regulariser)

    def transposed(rows: Array) -> Array:
        entries = values * rows[:, None, None]
        return np.bincount(columns.ravel(), entries.ravel(), unknowns.size).reshape(count, size)

    def normal(x: Array) -> Array:
        return np.asarray(transposed(product(values, columns, x)) + x @ regulariser)

    right = transposed(wanted)
    residual = right - normal(unknowns)
    direction, last = np.zeros_like(unknowns), 1.0
    for _ in range(unknowns.size):
        if np.linalg.norm(residual) <= TOLERANCE * np.linalg.norm(right):
            return
        preconditioned = (inverses @ residual[..., None])[..., 0]
        present = float(np.vdot(residual, preconditioned))
        direction, last = preconditioned + present / last * direction, present
        change = normal(direction)
        step = present / np.vdot(direction, change)
        unknowns += step * direction
        residual -= step * change


def _diagonal_blocks(values: Array, columns: Array, count: int, size: int) -> Array:
    """Those of A' A."""
    places = columns[..., None] * size + columns[..., None, :] % size
    products = values[..., None] * values[..., None, :]
    sums = np.bincount(places.ravel(), products.ravel(), count * size * size)
    return sums.reshape(count, size, size)
