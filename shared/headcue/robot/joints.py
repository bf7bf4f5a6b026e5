"""Where the robot's head was when a picture was taken."""

from bisect import bisect_left
from collections import deque
from typing import NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.messages.robot import RobotState

MAX_SAMPLES = 4000
MAX_GAP_S = 0.5
"""Across a longer silence the head may have been anywhere, so nothing is interpolated."""


class Joints(NamedTuple):
    pan_deg: float
    tilt_deg: float


class JointHistory:
    """The last `span_s` seconds of `robot.state`."""

    def __init__(self, span_s: float = 5.0) -> None:
        self._span_s = span_s
        self._stamps: deque[float] = deque(maxlen=MAX_SAMPLES)
        self._joints: deque[Joints] = deque(maxlen=MAX_SAMPLES)

    @property
    def newest_stamp(self) -> float | None:
        """A picture with a later stamp has to wait for the next state."""
        return self._stamps[-1] if self._stamps else None

    def add(self, state: RobotState) -> None:
        """A state that repeats the last one, or whose robot is out of reach, is passed over."""
        if not state.connected:
            return
        if self._stamps and state.stamp <= self._stamps[-1]:
            if state.stamp > self._stamps[-1] - MAX_GAP_S:
                return
            self._stamps.clear()  # the clock was set back, or a recording began again
            self._joints.clear()
        self._stamps.append(state.stamp)
        self._joints.append(Joints(state.pan_deg, state.tilt_deg))
        while self._stamps[0] < state.stamp - self._span_s:
            self._stamps.popleft()
            self._joints.popleft()

    def at(self, stamp: float) -> Joints | None:
        """The angles interpolated at `stamp`. None outside the history, or within a gap in it."""
        after = bisect_left(self._stamps, stamp)
        if after == len(self._stamps):
            return None
        if self._stamps[after] == stamp:
            return self._joints[after]
        gap_s = self._stamps[after] - self._stamps[after - 1]
        if after == 0 or gap_s > MAX_GAP_S:
            return None
        share = (stamp - self._stamps[after - 1]) / gap_s
        first, second = self._joints[after - 1], self._joints[after]
        return Joints(*(a + share * (b - a) for a, b in zip(first, second, strict=True)))

    def since(self, stamp: float) -> tuple[Array, Array]:
        """Stamps (n,) and pan and tilt (n, 2), from the last sample before `stamp` on."""
        kept = range(max(bisect_left(self._stamps, stamp) - 1, 0), len(self._stamps))
        return np.array([self._stamps[i] for i in kept]), np.array([self._joints[i] for i in kept])
