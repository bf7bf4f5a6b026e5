"""A head's path about one axis, cut at its turning points."""

from collections.abc import Sequence
from typing import NamedTuple

SWING_SHARE = 0.12
"""A turn back under this share of the whole range is tremor, and no half cycle."""


class Swing(NamedTuple):
    """A movement from one turning point to the next."""

    size_deg: float
    start: int
    stop: int
    """The indices between which the head really moves, without a rest at either end."""


def swings(angles_deg: Sequence[float]) -> list[Swing]:
    least_deg = SWING_SHARE * (max(angles_deg) - min(angles_deg))
    found: list[Swing] = []
    turned_deg = furthest_deg = angles_deg[0]
    direction = start = stop = 0
    for index, angle_deg in enumerate(angles_deg):
        change_deg = angle_deg - furthest_deg
        if change_deg * direction > 0:
            furthest_deg = angle_deg
            if abs(angle_deg - angles_deg[stop]) > least_deg / 5:
                stop = index
        elif abs(change_deg) > least_deg:
            if direction:
                found.append(Swing(abs(furthest_deg - turned_deg), start, stop))
            turned_deg, furthest_deg = furthest_deg, angle_deg
            direction, start, stop = (1 if change_deg > 0 else -1), index - 1, index
    return [*found, Swing(abs(furthest_deg - turned_deg), start, stop)] if direction else []
