"""The actuator on a simulated clock, so that minutes of motion take a second to run."""

from collections import deque
from typing import Any

import numpy as np

from headcue.actuator.drivers.virtual import VirtualLink
from headcue.actuator.service import Actuator
from headcue.arrays import Array
from headcue.bus.service import Now
from headcue.messages.robot import RobotCommand, RobotState
from headcue.messages.topics import ROBOT_COMMAND, ROBOT_STATE
from headcue.robot.joints import Joints

EPOCH = 1.8e9
"""The stamp at time zero."""


class Rig:
    def __init__(self, actuator: Actuator) -> None:
        self.actuator = actuator
        actuator.wanted = {ROBOT_STATE.name}
        self.time_s = 0.0
        self.states: list[RobotState] = []
        self._truth: deque[tuple[float, float, float]] = deque(maxlen=50)
        self.tick()

    @property
    def stamp(self) -> float:
        return EPOCH + self.time_s

    def command(self, action: str, **fields: Any) -> None:
        command = RobotCommand.model_validate({"stamp": self.stamp, "action": action} | fields)
        self.actuator.handle(ROBOT_COMMAND, command)

    def tick(self, step_s: float = Actuator.tick_s) -> RobotState:
        self.time_s += step_s
        published = self.actuator.tick(Now(self.stamp, self.time_s))
        self.states += [message for _, message in published if isinstance(message, RobotState)]
        if isinstance(self.actuator.link, VirtualLink):
            self._truth.append((self.time_s, *self.actuator.link.head.angles))
        return self.states[-1]

    def true_joints(self, time_s: float) -> Joints:
        """Where the virtual head was, within the last second, with no encoder noise."""
        times_s, *angles = np.transpose(self._truth)
        return Joints(*(float(np.interp(time_s, times_s, angle)) for angle in angles))


def best_lag(leader: Array, follower: Array) -> tuple[float, float]:
    """The lag in seconds at which two (time, value) tables correlate best, and that correlation."""
    times, values = np.transpose(leader)
    lags_s = np.arange(0, 0.6, 0.005)
    correlations = [
        np.corrcoef(values, np.interp(times + lag_s, *np.transpose(follower)))[0, 1]
        for lag_s in lags_s
    ]
    return float(lags_s[np.argmax(correlations)]), float(max(correlations))
