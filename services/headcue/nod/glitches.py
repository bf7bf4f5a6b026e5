"""Leaving out a pose that jumps away for one frame, which would otherwise be a very quick nod."""

import math

from headcue.nod.velocity import Pose

JUMP_DEG = 4.0
JUMP_RATIO = 6.0
JUMP_S = 0.05
"""A step this large, and so many times the last, is more than a neck can do in so short a time."""
RETURN_SHARE = 0.3
"""It was a glitch if the next pose is back within this share of it."""


class GlitchFilter:
    def __init__(self, first: Pose) -> None:
        self._last, self._step_deg = first, 0.0
        self._suspect: Pose | None = None

    def push(self, pose: Pose) -> tuple[Pose, ...]:
        """The poses that can now be believed. Only a suspect one waits, and for one frame."""
        last, suspect, self._suspect = self._last, self._suspect, None
        step_deg = _apart_deg(last, pose)
        abrupt = step_deg > max(JUMP_DEG, JUMP_RATIO * self._step_deg)
        if suspect is None and abrupt and pose[0] - last[0] < JUMP_S:
            self._suspect = pose
            return ()
        self._last, self._step_deg = pose, step_deg
        if suspect and step_deg > RETURN_SHARE * _apart_deg(last, suspect):
            return suspect, pose
        return (pose,)


def _apart_deg(one: Pose, other: Pose) -> float:
    return math.hypot(one[1] - other[1], one[2] - other[2])
