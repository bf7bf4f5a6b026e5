"""Scores over time become gestures that start and end."""

from collections.abc import Sequence

import numpy as np

from headcue.arrays import Array, kernel
from headcue.nod.scorer import HOLD, TRIGGER

QUIET_S = 0.28
"""A pause this long ends a gesture. Longer merges two gestures, shorter splits one."""
SWING_SHARE = 0.12
"""A turn back under this share of the whole range is tremor, and no half cycle."""


class Episodes:
    """Says at which samples one head's gestures are announced and over."""

    def __init__(self, rate_hz: float) -> None:
        self.patience = round(QUIET_S * rate_hz)
        self._quiet = np.full(2, -1)

    def push(self, scores: Array) -> Array:
        """(events, 3): the row in `scores`, the axis, and 1 for an announcement or 0 for an end."""
        return _changes(scores, self._quiet, self.patience)


@kernel
def _changes(scores: Array, quiet: Array, patience: int) -> Array:
    """`quiet` counts the samples since each kind's gesture last held, and is -1 outside one."""
    events, count = np.empty((2 * len(scores), 3), np.int64), 0
    for row in range(len(scores)):
        for axis in range(2):
            trigger, hold = scores[row, axis, TRIGGER], scores[row, axis, HOLD]
            rival = scores[row, 1 - axis]
            if quiet[axis] >= 0:
                quiet[axis] = 0 if hold >= 0.5 or trigger >= 1 else quiet[axis] + 1
                if quiet[axis] < patience:
                    continue
                quiet[axis] = -1
            elif trigger < 1 or rival[TRIGGER] > trigger:
                continue
            elif quiet[1 - axis] == 0 and rival[HOLD] >= hold:
                continue  # a large shake also bobs the head, and a nod sways it
            else:
                quiet[axis] = 0
            events[count, 0], events[count, 1], events[count, 2] = row, axis, quiet[axis] + 1
            count += 1
    return events[:count]


def swings(angles_deg: Sequence[float]) -> tuple[list[float], int]:
    """The size of each movement from one turning point to the next, and where the last stops."""
    least_deg = SWING_SHARE * (max(angles_deg) - min(angles_deg))
    sizes_deg: list[float] = []
    turned_deg = furthest_deg = angles_deg[0]
    direction, stop = 0, len(angles_deg) - 1
    for index, angle_deg in enumerate(angles_deg):
        change_deg = angle_deg - furthest_deg
        if change_deg * direction > 0:
            furthest_deg = angle_deg
            sizes_deg[-1] = abs(angle_deg - turned_deg)
            if abs(angle_deg - angles_deg[stop]) > least_deg / 5:
                stop = index
        elif abs(change_deg) > least_deg:
            turned_deg, furthest_deg = furthest_deg, angle_deg
            direction, stop = (1 if change_deg > 0 else -1), index
            sizes_deg.append(abs(change_deg))
    return sizes_deg, stop
