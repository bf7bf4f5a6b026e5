"""The joint angles around a frame's stamp, for each delay that the camera may have.

Two registered snapshots show how far the camera really rotated between them. The joints agree with
that only when they are read at the right delay, provided that the head's speed differed.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.geometry.angles import robot_rotation
from headcue.robot.camera_delay import DelayEstimator
from headcue.robot.joints import JointHistory

STEP_S = 0.01
DELAYS_S = np.arange(-10, 41) * STEP_S
"""The candidate delays. A frame waits for the joints of the earliest."""
TYPICAL_S, TYPICAL_SIGMA_S = 0.04, 0.08
MIN_PAST_S = 0.2
"""With a shorter history than this, a turning head could pass for a still one."""
JOINT_SIGMA_DEG = 0.5
"""Backlash and noise. Lower finds the delay sooner, and is more easily misled."""
SPEED_SPAN_S = 0.06
"""Speed is measured over this long: shorter follows quick turns, and the encoders' noise too."""


class JointTrace(NamedTuple):
    """Where the joints were around a frame's stamp."""

    angles_deg: Array
    """(len(DELAYS_S), 2) pan and tilt, for each delay."""

    def at(self, delay_s: float) -> Array:
        return np.array([np.interp(delay_s, DELAYS_S, joint) for joint in self.angles_deg.T])

    def velocity_deg_s(self, delay_s: float) -> Array:
        """Of the view's middle, along the picture's width and height."""
        later, earlier = (self.at(delay_s + sign * SPEED_SPAN_S / 2) for sign in (-1, 1))
        _, tilt_deg = later
        return np.asarray((later - earlier) / SPEED_SPAN_S * (-math.cos(math.radians(tilt_deg)), 1))

    def rotations(self) -> Array:
        return np.array([robot_rotation(*angles) for angles in self.angles_deg.tolist()])


def trace_at(joints: JointHistory, stamp: float) -> JointTrace | None:
    """None if the joints just before the stamp are unknown. Other gaps take the nearest value."""
    if joints.at(stamp) is None or joints.at(stamp - MIN_PAST_S) is None:
        return None
    known = {delay: at for delay in DELAYS_S.tolist() if (at := joints.at(stamp - delay))}
    angles = np.array(list(known.values())).T
    return JointTrace(np.array([np.interp(DELAYS_S, list(known), joint) for joint in angles]).T)


def angles_at(traces: Sequence[JointTrace], delay_s: float) -> Array:
    """(n, 2): `JointTrace.at` for many."""
    shares = (1 - np.abs(DELAYS_S - delay_s) / STEP_S).clip(0)
    return np.asarray(shares @ np.array([trace.angles_deg for trace in traces]))


def still_trace(pan_deg: float, tilt_deg: float) -> JointTrace:
    return JointTrace(np.tile([pan_deg, tilt_deg], (len(DELAYS_S), 1)))


def delay_estimator(expected_s: float | None) -> DelayEstimator:
    mean_s = TYPICAL_S if expected_s is None else float(np.clip(expected_s, *DELAYS_S[[0, -1]]))
    return DelayEstimator(DELAYS_S, mean_s, TYPICAL_SIGMA_S)


def delay_costs(first: JointTrace, second: JointTrace, relative: Array) -> Array:
    """A Cauchy loss for each of `DELAYS_S`, given the rotation firstᵀ second from the images."""
    by_joints = first.rotations().swapaxes(1, 2) @ second.rotations()
    error_deg = np.degrees(np.linalg.norm(by_joints - relative, axis=(1, 2)) / math.sqrt(2))
    return np.asarray(2 * np.log1p((error_deg / JOINT_SIGMA_DEG) ** 2 / 4))
