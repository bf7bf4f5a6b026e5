"""The constant delay between the robot's pictures and its joints.

Two registered snapshots show how far the camera really turned between them. The joints agree with
that only when they are read at the right moment, provided that the head's speed differed.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.geometry.angles import robot_rotation
from headcue.robot.joints import JointHistory

STEP_S = 0.01
DELAYS_S = np.arange(-10, 41) * STEP_S
"""Those that are considered. A frame waits for the joints of the earliest."""
TYPICAL_S, TYPICAL_SIGMA_S = 0.04, 0.08
MIN_PAST_S = 0.2
"""With a shorter history than this, a turning head could pass for a still one."""
JOINT_SIGMA_DEG = 0.5
"""Backlash and noise. Lower finds the delay sooner, and is more easily misled."""
SPEED_SPAN_S = 0.06
"""Speed is measured over this long: shorter follows quick turns, and the encoders' noise too."""


class Trace(NamedTuple):
    """Where the joints were around a frame's stamp."""

    angles_deg: Array
    """(len(DELAYS_S), 2) pan and tilt, for each delay."""

    def at(self, delay_s: float) -> Array:
        return np.array([np.interp(delay_s, DELAYS_S, joint) for joint in self.angles_deg.T])

    def velocity_deg_s(self, delay_s: float) -> Array:
        """Of the view's middle, along the picture's width and height."""
        later, earlier = (self.at(delay_s + sign * SPEED_SPAN_S / 2) for sign in (-1, 1))
        return np.asarray((later - earlier) / SPEED_SPAN_S * (-math.cos(math.radians(later[1])), 1))

    def rotations(self) -> Array:
        return np.array([robot_rotation(*angles) for angles in self.angles_deg.tolist()])


def trace_at(joints: JointHistory, stamp: float) -> Trace | None:
    """None if the joints just before the stamp are unknown. Other gaps take the nearest value."""
    if joints.at(stamp) is None or joints.at(stamp - MIN_PAST_S) is None:
        return None
    known = {delay: at for delay in DELAYS_S.tolist() if (at := joints.at(stamp - delay))}
    angles = np.array(list(known.values())).T
    return Trace(np.array([np.interp(DELAYS_S, list(known), joint) for joint in angles]).T)


def angles_at(traces: Sequence[Trace], delay_s: float) -> Array:
    """(n, 2): `Trace.at` for many."""
    shares = (1 - np.abs(DELAYS_S - delay_s) / STEP_S).clip(0)
    return np.asarray(shares @ np.array([trace.angles_deg for trace in traces]))


def still_trace(pan_deg: float, tilt_deg: float) -> Trace:
    return Trace(np.tile([pan_deg, tilt_deg], (len(DELAYS_S), 1)))


class Delay:
    """A belief over `DELAYS_S`."""

    def __init__(self, expected_s: float | None = None) -> None:
        mean_s = TYPICAL_S if expected_s is None else float(np.clip(expected_s, *DELAYS_S[[0, -1]]))
        self._cost = ((DELAYS_S - mean_s) / TYPICAL_SIGMA_S) ** 2 / 2
        self.mean_s, self.sigma_s = mean_s, TYPICAL_SIGMA_S

    def observe(self, first: Array, second: Array, turn: Array) -> None:
        """Two snapshots' `Trace.rotations`, and firstᵀ second as their pictures show it."""
        by_joints = first.swapaxes(1, 2) @ second
        misfit_deg = np.degrees(np.linalg.norm(by_joints - turn, axis=(1, 2)) / math.sqrt(2))
        self._cost += 2 * np.log1p((misfit_deg / JOINT_SIGMA_DEG) ** 2 / 4)
        belief = np.exp(self._cost.min() - self._cost)
        self.mean_s = float(np.average(DELAYS_S, weights=belief))
        self.sigma_s = math.sqrt(np.average((DELAYS_S - self.mean_s) ** 2, weights=belief))

    @property
    def known_s(self) -> float | None:
        """The delay, once the head's motion has shown it."""
        return round(self.mean_s, 4) if self.sigma_s < 2 * STEP_S else None

    def plausible_s(self) -> Array:
        return np.asarray(self.mean_s + self.sigma_s * np.linspace(-1.5, 1.5, 5))
