"""A model of ros2_control's joint trajectory controller, with a servo that lags.

It follows `update` and `Trajectory::sample` of ros2_controllers, for points with positions only
and a stamp of zero, in TIAGo's stock configuration: 100 Hz, position commands, closed loop. It
needs nothing but the standard library, so that it also runs in a real ROS 2 node.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

PERIOD_S = 0.01
LOOK_AHEAD_S = {"humble": 0.0, "jazzy": PERIOD_S}
"""Jazzy commands the sample of the next cycle, and Humble that of the present one."""

Waypoint = tuple[float, Sequence[float]]
"""The time from the start, and the positions."""


class TrajectoryController:
    def __init__(self, distribution: str, positions: Sequence[float], lag_s: float = 0.04) -> None:
        self._look_ahead_s, self._lag_s = LOOK_AHEAD_S[distribution], lag_s
        self.positions = list(positions)
        self._path: list[Waypoint] = [(0.0, positions)]
        self._cycles = 0

    def accept(self, points: Sequence[Waypoint]) -> None:
        """A new trajectory replaces the old one, and starts from the measured position."""
        if any(later <= earlier for (earlier, _), (later, _) in pairwise(points)):
            raise ValueError("the points' times must rise")
        self._path, self._cycles = [(0.0, self.positions), *points], 0

    def update(self) -> None:
        """One cycle of the controller, and of the first-order servo."""
        command = self._sample(self._cycles * PERIOD_S + self._look_ahead_s)
        share = 1 - math.exp(-PERIOD_S / self._lag_s)
        self.positions = _between(self.positions, command, share)
        self._cycles += 1

    def _sample(self, time_s: float) -> Sequence[float]:
        for (start_s, start), (end_s, end) in pairwise(self._path):
            if time_s < end_s:
                return _between(start, end, (time_s - start_s) / (end_s - start_s))
        return self._path[-1][1]


def _between(start: Sequence[float], end: Sequence[float], share: float) -> list[float]:
    return [a + share * (b - a) for a, b in zip(start, end, strict=True)]
