"""Scores over time become gestures that start and end."""

import numpy as np

from headcue.arrays import Array, optional_kernel
from headcue.nod.scorer import HOLD, TRIGGER

QUIET_S = 0.28
"""A pause this long ends a gesture. Longer merges two gestures, shorter splits one."""
TILT_RATIO = 1.5
"""A head that has lately tilted this many times more than it turned about a gesture's axis is
tilting, and the rest is cross-talk. Less loses the nods of people who sway."""
RECENT_S = 0.6
"""The time constant of "lately"."""


class Episodes:
    """Says at which samples one head's gestures are announced and over."""

    def __init__(self, rate_hz: float) -> None:
        self.patience = round(QUIET_S * rate_hz)
        self._quiet = np.full(2, -1)
        self._decay = 1 - 1 / (RECENT_S * rate_hz)
        self._recent_deg = np.zeros(3)

    def push(self, scores: Array, steps_deg: Array) -> Array:
        """(events, 3): the row in `scores`, the axis, and 1 for an announcement or 0 for an end."""
        return _changes(
            scores, steps_deg, self._quiet, self.patience, self._recent_deg, self._decay
        )


@optional_kernel()
def _changes(
    scores: Array, steps_deg: Array, quiet: Array, patience: int, recent_deg: Array, decay: float
) -> Array:
    """`quiet` counts the samples since each kind's gesture last held, and is -1 outside one.
    `recent_deg` is the way that the head has lately travelled about each of its three axes."""
    events, count = np.empty((2 * len(scores), 3), np.int64), 0
    for row in range(len(scores)):
        for axis in range(3):
            recent_deg[axis] = decay * recent_deg[axis] + abs(steps_deg[row, axis])
        for axis in range(2):
            trigger, hold = scores[row, axis, TRIGGER], scores[row, axis, HOLD]
            rival = scores[row, 1 - axis]
            tilting = recent_deg[2] > TILT_RATIO * recent_deg[axis]
            if quiet[axis] >= 0:
                quiet[axis] = 0 if hold >= 0.5 or trigger >= 1 else quiet[axis] + 1
                if quiet[axis] < patience:
                    continue
                quiet[axis] = -1
            elif trigger < 1 or rival[TRIGGER] > trigger or tilting:
                continue
            elif quiet[1 - axis] == 0 and rival[HOLD] >= hold:
                continue  # a large shake also bobs the head, and a nod sways it
            else:
                quiet[axis] = 0
            events[count, 0], events[count, 1], events[count, 2] = row, axis, quiet[axis] + 1
            count += 1
    return events[:count]
