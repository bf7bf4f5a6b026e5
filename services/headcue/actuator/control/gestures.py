"""The robot's nod and shake, as offsets to one joint."""

import math
from itertools import pairwise
from typing import NamedTuple

from headcue.actuator.profile import Joint

NOD_DOWN_S, NOD_UP_S = 0.2, 0.35
"""A quicker first stroke is seen sooner, and looks more abrupt."""
SHAKE_STROKE_S = 0.3
LIMIT_SHARE = 0.9
"""Strokes are slowed to this share of the joint's limits, so that they keep their size."""


class Stroke(NamedTuple):
    start_deg: float
    end_deg: float
    duration_s: float


class GestureTrajectory:
    """Half a cosine from each turning point to the next, from zero and back to it."""

    def __init__(self, joint: Joint, turns: list[tuple[float, float]]) -> None:
        """`turns` are offsets in degrees, each with the time that the stroke to it should take."""
        self._strokes = [
            Stroke(start, end, max(duration_s, _quickest_s(joint, abs(end - start))))
            for (start, _), (end, duration_s) in pairwise([(0.0, 0.0), *turns])
        ]
        self.left_s = sum(stroke.duration_s for stroke in self._strokes)
        self._time_s = 0.0

    def advance(self, step_s: float) -> tuple[float, float]:
        """The offset and its speed, `step_s` later."""
        self._time_s += step_s
        self.left_s -= step_s
        time_s = self._time_s
        for start, end, stroke_s in self._strokes:
            if time_s < stroke_s:
                half, phase = (end - start) / 2, math.pi * time_s / stroke_s
                speed = half * math.sin(phase) * math.pi / stroke_s
                return start + half * (1 - math.cos(phase)), speed
            time_s -= stroke_s
        return 0.0, 0.0


def nod(joint: Joint, from_deg: float, amplitude_deg: float, cycles: int) -> GestureTrajectory:
    """Down and up. A head with little room below nods upwards."""
    down, up = (joint.clamp(from_deg + side * amplitude_deg) - from_deg for side in (1, -1))
    depth = down if down >= -up / 2 else up
    return GestureTrajectory(joint, [(depth, NOD_DOWN_S), (0.0, NOD_UP_S)] * cycles)


def shake(joint: Joint, from_deg: float, amplitude_deg: float, cycles: int) -> GestureTrajectory:
    sides = [joint.clamp(from_deg + side * amplitude_deg / 2) - from_deg for side in (1, -1)]
    return GestureTrajectory(joint, [(offset, SHAKE_STROKE_S) for offset in [*sides * cycles, 0.0]])


def _quickest_s(joint: Joint, stroke_deg: float) -> float:
    half = stroke_deg / 2 / LIMIT_SHARE
    return math.pi * max(half / joint.speed_deg_s, math.sqrt(half / joint.acceleration_deg_s2))
