"""Estimating how late a head camera's frames are relative to the joint readings.

The camera's rotation between two frames is measured in the images, and compared with the joints'
rotation under each candidate delay. `DelayEstimator` accumulates those comparisons. `CameraDelay`
measures the rotation from a face's bearing, and the live panorama from registered snapshots.
"""

import math
from typing import NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.robot.joints import JointHistory, Joints

SHIFTS_S = np.arange(-0.06, 0.3, 0.002)
"""The candidates, added to the delay that the profile states."""
PRIOR_SIGMA_S = math.sqrt(2.5)
"""A weak prior for the stated delay. Narrower ignores more noise, and learns later."""
MEMORY = 0.995
"""The forgetting factor per frame in which the robot moves: about ten nods are remembered."""
MOVING_DEG = 0.5
MAX_FRAME_GAP_S = 0.25
MAX_REPEAT_S = 0.1
"""An unchanged bearing within this time is a repeated picture, and after it a still face."""
SPEED_SMOOTHING_S = 0.35
"""For the person's own speed. More is less noisy, and takes their steps for the camera's delay."""
MAX_ERROR_DEG2 = 25.0
"""Bounds what one outlying pose can add."""
FIXED_SHARE, FIXED_EVIDENCE_DEG2 = 0.25, 0.5
"""The camera is not in the head after all if no motion at all explains the bearings this much
better than the best delay does, and that delay leaves this much unexplained."""


class DelayEstimator:
    """A posterior over candidate delays, with a Gaussian prior and exponential forgetting."""

    def __init__(self, candidates_s: Array, mean_s: float, sigma_s: float, memory: float = 1.0):
        self._candidates_s, self._memory = candidates_s, memory
        self._prior_costs = ((candidates_s - mean_s) / sigma_s) ** 2 / 2
        self.costs: Array = np.zeros_like(candidates_s)
        """Each candidate's accumulated negative log-likelihood."""
        self.best = int(self._prior_costs.argmin())
        """The index of the most probable candidate."""
        self.best_s = self.mean_s = mean_s
        self.sigma_s = sigma_s

    def update(self, costs: Array) -> None:
        """`costs` is one measurement's negative log-likelihood for each candidate."""
        self.costs = self._memory * self.costs + costs
        total, candidates_s = self.costs + self._prior_costs, self._candidates_s
        self.best = int(total.argmin())
        self.best_s = float(candidates_s[self.best])
        posterior = np.exp(total[self.best] - total)
        self.mean_s = float(np.average(candidates_s, weights=posterior))
        self.sigma_s = math.sqrt(np.average((candidates_s - self.mean_s) ** 2, weights=posterior))


class _Observation(NamedTuple):
    stamp: float
    face_id: int
    bearing: Joints


class CameraDelay:
    """The delay, from a face whose bearing in the image moves against the head's rotation.

    A person's own nod hardly shifts their bearing, so it does not bias this as it would a fit to
    their pitch. Nor does their walking, although the head may follow it: each candidate has its own
    estimate of their speed, and is charged only for what that does not predict.
    """

    def __init__(self) -> None:
        self._estimator = DelayEstimator(SHIFTS_S, 0.0, PRIOR_SIGMA_S, MEMORY)
        self.camera_moves = True
        self._fixed_error_deg2 = 0.0
        self._speeds_deg_s = np.zeros((len(SHIFTS_S) + 1, 2))  # the last row: a fixed camera
        self._last: _Observation | None = None

    @property
    def shift_s(self) -> float:
        """The delay beyond the stated one."""
        return self._estimator.best_s

    def learn(self, history: JointHistory, stamp: float, face_id: int, bearing: Joints) -> None:
        """`stamp` already has the stated delay taken off."""
        last = self._last
        if last and last.bearing == bearing and 0 < stamp - last.stamp < MAX_REPEAT_S:
            return
        self._last = _Observation(stamp, face_id, bearing)
        if last is None or last.face_id != face_id or not 0 < stamp - last.stamp < MAX_FRAME_GAP_S:
            self._speeds_deg_s[:] = 0
            return
        stamps, joints = history.since(last.stamp - SHIFTS_S[-1])
        moving = len(stamps) > 1 and np.ptp(joints, axis=0).max() >= MOVING_DEG
        turns = np.zeros_like(self._speeds_deg_s)
        if moving:
            times = np.array([[last.stamp], [stamp]]) - SHIFTS_S
            for axis, angles in enumerate(joints.T):
                turns[:-1, axis] = np.diff(_extrapolated(times, stamps, angles), axis=0)[0]
        step_s = stamp - last.stamp
        innovations = turns + np.subtract(bearing, last.bearing) - self._speeds_deg_s * step_s
        errors_deg2 = np.square(innovations).sum(axis=1)
        if errors_deg2.min() > MAX_ERROR_DEG2:
            return
        self._speeds_deg_s += innovations / (step_s + SPEED_SMOOTHING_S)
        if not moving:
            return
        self._estimator.update(errors_deg2[:-1])
        self._fixed_error_deg2 = MEMORY * self._fixed_error_deg2 + float(errors_deg2[-1])
        error_deg2 = float(self._estimator.costs[self._estimator.best])
        fixed = (
            error_deg2 > FIXED_EVIDENCE_DEG2 and self._fixed_error_deg2 < FIXED_SHARE * error_deg2
        )
        self.camera_moves = not fixed


def _extrapolated(times: Array, stamps: Array, angles: Array) -> Array:
    """Interpolated, and carried on in a straight line past the newest sample."""
    speed = (angles[-1] - angles[-2]) / (stamps[-1] - stamps[-2])
    return np.asarray(np.interp(times, stamps, angles) + speed * np.maximum(times - stamps[-1], 0))
