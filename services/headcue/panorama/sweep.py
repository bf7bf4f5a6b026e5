"""The panorama while it grows: which frames to keep, and where each belongs."""

import math
from collections import deque

import numpy as np

from headcue.arrays import Array
from headcue.geometry.angles import nearest_rotation, robot_rotation
from headcue.geometry.camera import Camera
from headcue.panorama.adjust import Prior, adjust
from headcue.panorama.coverage import Coverage, Quality
from headcue.panorama.delay import Delay, Trace
from headcue.panorama.guided import ANGLES_SIGMA_DEG, LENS_SIGMA, PAIR_SIGMA_DEG, tie_in
from headcue.panorama.lens import Lens, unzoomed
from headcue.panorama.neighbours import neighbours_of
from headcue.panorama.preview import Preview
from headcue.panorama.sharpness import is_smeared
from headcue.panorama.ties import NO_TIES, Ties, join
from headcue.panorama.view import View, make_view

STILL_DEG_S = 5.0
"""Slower than this, even a long exposure smears a VGA picture by under two pixels."""
FAST_DEG_S = 70.0
"""Faster than this, a smeared picture is useless. A rolling shutter shears even a crisp one, so
that counts as blurred, and gives way to a better one."""
MAX_DEG_S = 150.0
NEIGHBOURS = 3
"""A snapshot is registered against this many, which bounds its cost."""
WINDOW = 8
"""The newest snapshots, which are adjusted together. More drift less, and cost more."""
FORGETTING = 2.0
"""The lens's uncertainty is widened by this at each step, since the same ties are used again."""
MIN_TIES = 10
HELD_SIGMA_DEG = 1e-3


class Sweep:
    """Each snapshot costs the same, however many there are. A save adjusts them all together."""

    def __init__(self, camera: Camera, delay_s: float | None = None) -> None:
        self.delay = Delay(delay_s)
        self.lens = Lens(camera)
        self.coverage = Coverage(self.lens)
        self.preview = Preview()
        self.rotations = np.zeros((0, 3, 3))
        """As registered, camera to world."""
        self.traces: list[Trace] = []
        self._views: list[View] = []
        self._recent_ties: deque[Ties] = deque(maxlen=WINDOW)
        self._lens_sigma = LENS_SIGMA
        self._joint_sigma_deg: Array = np.full(3, ANGLES_SIGMA_DEG)

    def chances(self, trace: Trace) -> list[Quality]:
        """The qualities at which a frame would be kept, judging by the joints alone."""
        speeds = [math.hypot(*trace.velocity_deg_s(each)) for each in self.delay.plausible_s()]
        limits = {Quality.SHARP: FAST_DEG_S, Quality.BLURRED: MAX_DEG_S}
        possible = [quality for quality, limit in limits.items() if np.median(speeds) <= limit]
        rotation = self._by_joints(trace)
        return [
            quality
            for quality in ([Quality.STILL] if max(speeds) <= STILL_DEG_S else possible)
            if self.coverage.wants(rotation, quality)
        ]

    def quality_of(self, image: Array, trace: Trace) -> Quality | None:
        """None for a frame that is of no use."""
        velocities = [trace.velocity_deg_s(each) for each in self.delay.plausible_s()]
        fastest = max(velocities, key=lambda velocity: math.hypot(*velocity))
        if math.hypot(*fastest) <= STILL_DEG_S:
            return Quality.STILL
        smeared = is_smeared(image, fastest)
        if np.median(np.linalg.norm(velocities, axis=1)) > FAST_DEG_S:
            return None if smeared else Quality.BLURRED
        return Quality.BLURRED if smeared else Quality.SHARP

    def add(self, image: Array, trace: Trace, quality: Quality) -> None:
        view = make_view(image)
        self.lens = self.lens.resized(view.grey.shape[1], view.grey.shape[0])
        self._views.append(view)
        self.traces.append(trace)
        self.rotations = np.concatenate([self.rotations, [self._by_joints(trace)]])
        self._recent_ties.append(self._tie_newest())
        self._adjust_recent()
        self.coverage.add(self._by_joints(trace), quality, self.lens, self._lens_sigma[0])
        self.preview.add(image, quality == Quality.BLURRED, self.rotations, self.lens)

    def _tie_newest(self) -> Ties:
        """Place it beside its neighbours, and learn about the delay from that."""
        newest = len(self._views) - 1
        others = neighbours_of(newest, unzoomed(self.rotations, self.lens))
        # The least overlap closes loops, and pins the focal length down.
        others = others[: NEIGHBOURS - 1] + others[NEIGHBOURS - 1 :][-1:]
        if not others:
            return NO_TIES
        offsets = [self.rotations[n] @ self._by_joints(self.traces[n]).T for n in others]
        self.rotations[newest] = nearest_rotation(np.sum(offsets, axis=0)) @ self.rotations[newest]
        local = np.array([*others, newest])
        cameras = unzoomed(self.rotations[local], self.lens)
        slip_deg = self._slips_deg(local)
        sigmas_deg = np.hypot(PAIR_SIGMA_DEG, np.linalg.norm(slip_deg[:-1] - slip_deg[-1], axis=1))
        views = [self._views[index] for index in local]
        ties = tie_in(views, cameras, len(others), dict(enumerate(sigmas_deg)), (2, 1, 0))
        sigma_deg = np.where(local == newest, ANGLES_SIGMA_DEG, HELD_SIGMA_DEG)[:, None]
        slack_px = math.radians(PAIR_SIGMA_DEG) * self.lens.camera.focal_px
        fit = adjust(cameras, ties, Prior(cameras, sigma_deg, self._lens_sigma), slack_px)
        ties = ties.where(fit.agrees)
        support = np.bincount(ties.source, minlength=len(others))
        if support.max() < MIN_TIES:
            return NO_TIES
        self.rotations[newest] = fit.cameras.rotations[-1]
        best = others[support.argmax()]
        turn = self.rotations[best].T @ self.rotations[newest]
        self.delay.observe(self.traces[best].rotations(), self.traces[newest].rotations(), turn)
        return ties._replace(source=local[ties.source], target=local[ties.target])

    def _adjust_recent(self) -> None:
        """The joints keep the chain from drifting, and the older snapshots stay where they are."""
        ties, count = join(self._recent_ties), len(self._views)
        recent = np.arange(count - len(self._recent_ties), count)
        local = np.union1d(recent, ties.source)
        ties = ties._replace(
            source=local.searchsorted(ties.source), target=local.searchsorted(ties.target)
        )
        cameras = unzoomed(self.rotations[local], self.lens)
        expected, sigma_deg = cameras.rotations.copy(), np.full((len(local), 3), HELD_SIGMA_DEG)
        expected[-len(recent) :] = [self._by_joints(self.traces[index]) for index in recent]
        slip_deg = np.linalg.norm(self._slips_deg(recent), axis=1, keepdims=True)
        sigma_deg[-len(recent) :] = np.hypot(self._joint_sigma_deg, slip_deg)
        prior = Prior(unzoomed(expected, self.lens), sigma_deg, self._lens_sigma)
        fit = adjust(cameras, ties, prior, slack_px=0)
        self.rotations[local], self.lens = fit.cameras.rotations, fit.cameras.lens
        self._lens_sigma = (
            min(fit.lens_sigma[0] * FORGETTING, LENS_SIGMA[0]),
            min(fit.lens_sigma[1] * FORGETTING, LENS_SIGMA[1]),
        )
        self._joint_sigma_deg = fit.prior_sigma_deg

    def _by_joints(self, trace: Trace) -> Array:
        return robot_rotation(*trace.at(self.delay.mean_s))

    def _slips_deg(self, indices: Array) -> Array:
        """(n, 2) how far the uncertainty of the delay may have moved each snapshot."""
        velocities = [self.traces[index].velocity_deg_s(self.delay.mean_s) for index in indices]
        return np.asarray(np.multiply(velocities, self.delay.sigma_s))
