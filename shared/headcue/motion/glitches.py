"""Leaving out a pose that jumps away for one frame, which would otherwise be a very quick nod."""

import math

Sample = tuple[float, float, float, float]
"""`time_s`, then how far the head has turned about its own axes since it was first seen, in
degrees: down (nodding), to the left (shaking) and to the right shoulder (tilting)."""

JUMP_DEG = 4.0
JUMP_RATIO = 6.0
JUMP_S = 0.05
"""A step this large, and so many times the last, is more than a neck can do in so short a time."""
RETURN_SHARE = 0.3
"""It was a glitch if the next pose is back within this share of it."""


class GlitchFilter:
    def __init__(self, first: Sample) -> None:
        self._last, self._step_deg = first, 0.0
        self._suspect: Sample | None = None

    def push(self, sample: Sample) -> tuple[Sample, ...]:
        """The samples that are accepted by now. Only a suspect one waits, and for one frame."""
        last, suspect, self._suspect = self._last, self._suspect, None
        step_deg = _apart_deg(last, sample)
        abrupt = step_deg > JUMP_DEG and step_deg > JUMP_RATIO * self._step_deg
        if suspect is None and abrupt and sample[0] - last[0] < JUMP_S:
            self._suspect = sample
            return ()
        self._last, self._step_deg = sample, step_deg
        if suspect and step_deg > RETURN_SHARE * _apart_deg(last, suspect):
            return suspect, sample
        return (sample,)


def _apart_deg(one: Sample, other: Sample) -> float:
    return math.hypot(one[1] - other[1], one[2] - other[2])
