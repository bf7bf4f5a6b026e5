"""Point correspondences between views, with anisotropic uncertainty."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from headcue.arrays import Array

UNKNOWN_PX = 1e4
"""The uncertainty along an edge, where a correspondence gives no constraint."""


class Correspondences(NamedTuple):
    """A pixel of view `source` and its position in view `target`. One row per correspondence."""

    source: Array
    target: Array
    source_px: Array
    """(n, 2)."""
    target_px: Array
    """(n, 2)."""
    axis_rad: Array
    """The direction in the target along which the first of `sigma_px` holds."""
    sigma_px: Array
    """(n, 2) uncertainty along that axis and across it."""

    def where(self, chosen: Array) -> "Correspondences":
        return Correspondences(*(column[chosen] for column in self))


NO_CORRESPONDENCES = Correspondences(
    *(np.zeros(0, int),) * 2, *(np.zeros((0, 2)),) * 2, np.zeros(0), np.zeros((0, 2))
)


def join(parts: Iterable[Correspondences]) -> Correspondences:
    return Correspondences(*map(np.concatenate, zip(NO_CORRESPONDENCES, *parts, strict=True)))


def principal_axes(xx: Array, xy: Array, yy: Array) -> tuple[Array, Array]:
    """Of symmetric 2x2 matrices: the major axis in radians, and (n, 2) eigenvalues, major first."""
    mean, spread = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    return np.arctan2(2 * xy, xx - yy) / 2, np.stack([mean + spread, mean - spread], axis=-1)
