"""Estimating how late a head camera's frames are relative to the joint readings.

The camera's rotation between two frames is measured in the images, and compared with the joints'
rotation under each candidate delay. `DelayEstimator` accumulates those comparisons. `CameraDelay`
measures the rotation from a face's bearing, and the live panorama from registered snapshots.
"""

import math
from collections import deque
from typing import Literal, NamedTuple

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
DELAY_FRAMES = 4
"""The delay is fitted to so few frames that the person's speed is steady in them."""
WINDOW_S, MIN_FRAMES = 0.6, 6
"""Over this time a person's path is close to a parabola, and a head that starts or stops is not."""
NOISE_DEG2 = 0.01
"""A mean squared residual below this is as good as none."""
DECISIVE_RATIO = 4.0
"""A window votes for a moving or a fixed camera if the other leaves this much more unexplained."""
CONFIRMING_VOTES, MAX_VOTES = 10, 30
"""A few windows can favour a moving camera by chance, since it has every delay to choose from."""
CONSTANT, LINE, PARABOLA = range(3)

Mount = Literal["head", "fixed", "unconfirmed"]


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
    their pitch. Nor does their walking, although the head may follow it: each candidate gives a
    path of the person in the room, and is charged only for what a smooth path does not explain.
    A camera that does not move with the head at all is one more candidate.
    """

    def __init__(self) -> None:
        self._estimator = DelayEstimator(SHIFTS_S, 0.0, PRIOR_SIGMA_S, MEMORY)
        self._window: deque[_Observation] = deque()
        self._changed_stamp, self._votes = -math.inf, 0

    @property
    def mount(self) -> Mount:
        """Where the pictures show the camera to be."""
        if self._votes < 0:
            return "fixed"
        return "head" if self._votes >= CONFIRMING_VOTES else "unconfirmed"

    @property
    def shift_s(self) -> float:
        """The delay beyond the stated one."""
        return self._estimator.best_s

    def learn(self, history: JointHistory, stamp: float, face_id: int, bearing: Joints) -> None:
        """`stamp` already has the stated delay taken off."""
        if not self._add(_Observation(stamp, face_id, bearing)):
            return
        seen_stamps = np.array([seen.stamp for seen in self._window])
        stamps, joints = history.since(seen_stamps[0] - SHIFTS_S[-1])
        if len(stamps) < 2 or np.ptp(joints, axis=0).max() < MOVING_DEG:
            return
        times = seen_stamps - SHIFTS_S[:, None]
        turns = np.stack([_extrapolated(times, stamps, angles) for angles in joints.T], axis=1)
        bearings = np.transpose([seen.bearing for seen in self._window])
        times_s, paths = seen_stamps - stamp, bearings + turns
        recent = _residuals_deg2(times_s[-DELAY_FRAMES:], paths[..., -DELAY_FRAMES:])
        self._estimator.update(np.log(recent[:, LINE]))
        self._vote(_residuals_deg2(times_s, paths).min(axis=0), _residuals_deg2(times_s, bearings))

    def _add(self, seen: _Observation) -> bool:
        """Whether the window has changed, and is long enough to fit."""
        window = self._window
        if window:
            step_s = seen.stamp - window[-1].stamp
            if window[-1].bearing != seen.bearing:
                self._changed_stamp = seen.stamp
            elif 0 < seen.stamp - self._changed_stamp < MAX_REPEAT_S:
                return False
            if window[-1].face_id != seen.face_id or not 0 < step_s < MAX_FRAME_GAP_S:
                window.clear()
        window.append(seen)
        while len(window) > MIN_FRAMES and seen.stamp - window[0].stamp > WINDOW_S:
            window.popleft()
        return len(window) >= MIN_FRAMES

    def _vote(self, moving: Array, fixed: Array) -> None:
        votes = self._votes + _explains_better(moving, fixed) - _explains_better(fixed, moving)
        self._votes = min(max(votes, -MAX_VOTES), MAX_VOTES)


def _residuals_deg2(times_s: Array, paths_deg: Array) -> Array:
    """For paths (..., 2, n), what a constant, a line and a parabola leave unexplained (..., 3)."""
    basis, _ = np.linalg.qr(np.vander(times_s, 3, increasing=True))
    explained = np.square(paths_deg @ basis).sum(axis=-2).cumsum(axis=-1)
    total = np.square(paths_deg).sum(axis=(-2, -1))[..., None]
    return np.asarray((total - explained) / len(times_s) + NOISE_DEG2)


def _explains_better(ours: Array, theirs: Array) -> bool:
    """Whether our person stands where theirs must accelerate, or is smooth where theirs jerks.

    Steady speed says nothing: a followed walker stays put in the picture, as with a fixed camera.
    """
    return bool((DECISIVE_RATIO * ours[[CONSTANT, PARABOLA]] < theirs[[LINE, PARABOLA]]).any())


def _extrapolated(times: Array, stamps: Array, angles: Array) -> Array:
    """Interpolated, and carried on in a straight line past the newest sample."""
    speed = (angles[-1] - angles[-2]) / (stamps[-1] - stamps[-2])
    return np.asarray(np.interp(times, stamps, angles) + speed * np.maximum(times - stamps[-1], 0))
