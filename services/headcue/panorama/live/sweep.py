"""Incremental registration: which frames to keep, and each one's rotation."""

import math
from collections import deque

import numpy as np

from headcue.arrays import Array
from headcue.geometry.angles import nearest_rotation, robot_rotation
from headcue.geometry.camera import Camera
from headcue.panorama.lens import Lens, unzoomed
from headcue.panorama.live.coverage import Coverage, Quality
from headcue.panorama.live.joint_trace import JointTrace, delay_costs, delay_estimator
from headcue.panorama.live.motion_blur import has_motion_blur
from headcue.panorama.live.preview import Preview
from headcue.panorama.neighbours import neighbours_of
from headcue.panorama.registration.bundle_adjustment import LensSigma, Prior, adjust
from headcue.panorama.registration.correspondences import NO_CORRESPONDENCES, Correspondences, join
from headcue.panorama.registration.features import ImageFeatures, compute_features
from headcue.panorama.registration.guided import (
    ANGLES_SIGMA_DEG,
    LENS_SIGMA,
    PAIR_SIGMA_DEG,
    match_to_view,
)

STILL_DEG_S = 5.0
"""Slower than this, even a long exposure smears a VGA picture by under two pixels."""
FAST_DEG_S = 70.0
"""Faster than this, a blurred image is useless. A rolling shutter shears even a sharp one, so that
counts as blurred, and is replaced by a better one."""
MAX_DEG_S = 150.0
NEIGHBOURS = 3
"""A snapshot is registered against this many, which bounds its cost."""
WINDOW = 8
"""The newest snapshots, which are adjusted together. More drift less, and cost more."""
FORGETTING = 2.0
"""The lens's uncertainty is inflated by this at each step, since correspondences are reused."""
MIN_CORRESPONDENCES = 10
FIXED_SIGMA_DEG = 1e-3
KNOWN_DELAY_SIGMA_S = 0.02


class Sweep:
    """Each snapshot costs the same, however many there are. A save adjusts them all together."""

    def __init__(self, camera: Camera, delay_s: float | None = None) -> None:
        self.delay = delay_estimator(delay_s)
        self.lens = Lens(camera)
        self.coverage = Coverage(self.lens)
        self.preview = Preview()
        self.rotations = np.zeros((0, 3, 3))
        """As registered, camera to world."""
        self.traces: list[JointTrace] = []
        self._views: list[ImageFeatures] = []
        self._recent_correspondences: deque[Correspondences] = deque(maxlen=WINDOW)
        self._lens_sigma = LENS_SIGMA
        self._joint_sigma_deg: Array = np.full(3, ANGLES_SIGMA_DEG)

    @property
    def known_delay_s(self) -> float | None:
        """The camera's delay, once the head's motion has shown it."""
        return round(self.delay.mean_s, 4) if self.delay.sigma_s < KNOWN_DELAY_SIGMA_S else None

    def useful_qualities(self, trace: JointTrace) -> list[Quality]:
        """The qualities at which a frame would be kept, judging by the joints alone."""
        speeds = [math.hypot(*trace.velocity_deg_s(each)) for each in self._plausible_delays_s()]
        limits = {Quality.SHARP: FAST_DEG_S, Quality.BLURRED: MAX_DEG_S}
        possible = [quality for quality, limit in limits.items() if np.median(speeds) <= limit]
        rotation = self._by_joints(trace)
        return [
            quality
            for quality in ([Quality.STILL] if max(speeds) <= STILL_DEG_S else possible)
            if self.coverage.wants(rotation, quality)
        ]

    def quality_of(self, image: Array, trace: JointTrace) -> Quality | None:
        """None for a frame that is of no use."""
        velocities = [trace.velocity_deg_s(each) for each in self._plausible_delays_s()]
        fastest = max(velocities, key=lambda velocity: math.hypot(*velocity))
        if math.hypot(*fastest) <= STILL_DEG_S:
            return Quality.STILL
        blurred = has_motion_blur(image, fastest)
        if np.median(np.linalg.norm(velocities, axis=1)) > FAST_DEG_S:
            return None if blurred else Quality.BLURRED
        return Quality.BLURRED if blurred else Quality.SHARP

    def add(self, image: Array, trace: JointTrace, quality: Quality) -> None:
        view = compute_features(image)
        self.lens = self.lens.resized(view.grey.shape[1], view.grey.shape[0])
        self._views.append(view)
        self.traces.append(trace)
        self.rotations = np.concatenate([self.rotations, [self._by_joints(trace)]])
        self._recent_correspondences.append(self._register_newest())
        self._adjust_recent()
        self.coverage.add(self._by_joints(trace), quality, self.lens, self._lens_sigma.log_focal)
        self.preview.add(image, quality == Quality.BLURRED, self.rotations, self.lens)

    def _register_newest(self) -> Correspondences:
        """Register it against its neighbours, and update the delay from the result."""
        newest = len(self._views) - 1
        others = neighbours_of(newest, unzoomed(self.rotations, self.lens))
        # The neighbour with the least overlap closes loops, and constrains the focal length.
        others = others[: NEIGHBOURS - 1] + others[NEIGHBOURS - 1 :][-1:]
        if not others:
            return NO_CORRESPONDENCES
        offsets = [self.rotations[n] @ self._by_joints(self.traces[n]).T for n in others]
        self.rotations[newest] = nearest_rotation(np.sum(offsets, axis=0)) @ self.rotations[newest]
        local = np.array([*others, newest])
        cameras = unzoomed(self.rotations[local], self.lens)
        delay_error_deg = self._delay_errors_deg(local)
        sigmas_deg = np.hypot(
            PAIR_SIGMA_DEG, np.linalg.norm(delay_error_deg[:-1] - delay_error_deg[-1], axis=1)
        )
        views = [self._views[index] for index in local]
        correspondences = match_to_view(
            views, cameras, len(others), dict(enumerate(sigmas_deg)), (2, 1, 0)
        )
        sigma_deg = np.where(local == newest, ANGLES_SIGMA_DEG, FIXED_SIGMA_DEG)[:, None]
        model_error_px = math.radians(PAIR_SIGMA_DEG) * self.lens.camera.focal_px
        fit = adjust(
            cameras, correspondences, Prior(cameras, sigma_deg, self._lens_sigma), model_error_px
        )
        correspondences = correspondences.where(fit.inliers)
        support = np.bincount(correspondences.source, minlength=len(others))
        if support.max() < MIN_CORRESPONDENCES:
            return NO_CORRESPONDENCES
        self.rotations[newest] = fit.cameras.rotations[-1]
        best = others[support.argmax()]
        relative = self.rotations[best].T @ self.rotations[newest]
        self.delay.update(delay_costs(self.traces[best], self.traces[newest], relative))
        return correspondences._replace(
            source=local[correspondences.source], target=local[correspondences.target]
        )

    def _adjust_recent(self) -> None:
        """Sliding-window bundle adjustment. The joints bound the drift, and older snapshots are
        fixed."""
        correspondences, count = join(self._recent_correspondences), len(self._views)
        recent = np.arange(count - len(self._recent_correspondences), count)
        local = np.union1d(recent, correspondences.source)
        correspondences = correspondences._replace(
            source=local.searchsorted(correspondences.source),
            target=local.searchsorted(correspondences.target),
        )
        cameras = unzoomed(self.rotations[local], self.lens)
        expected, sigma_deg = cameras.rotations.copy(), np.full((len(local), 3), FIXED_SIGMA_DEG)
        expected[-len(recent) :] = [self._by_joints(self.traces[index]) for index in recent]
        delay_error_deg = np.linalg.norm(self._delay_errors_deg(recent), axis=1, keepdims=True)
        sigma_deg[-len(recent) :] = np.hypot(self._joint_sigma_deg, delay_error_deg)
        prior = Prior(unzoomed(expected, self.lens), sigma_deg, self._lens_sigma)
        fit = adjust(cameras, correspondences, prior, model_error_px=0)
        self.rotations[local], self.lens = fit.cameras.rotations, fit.cameras.lens
        self._lens_sigma = LensSigma(
            min(fit.lens_sigma.log_focal * FORGETTING, LENS_SIGMA.log_focal),
            min(fit.lens_sigma.distortion * FORGETTING, LENS_SIGMA.distortion),
        )
        self._joint_sigma_deg = fit.prior_sigma_deg

    def _plausible_delays_s(self) -> Array:
        return np.asarray(self.delay.mean_s + self.delay.sigma_s * np.linspace(-1.5, 1.5, 5))

    def _by_joints(self, trace: JointTrace) -> Array:
        return robot_rotation(*trace.at(self.delay.mean_s))

    def _delay_errors_deg(self, indices: Array) -> Array:
        """(n, 2) how far the uncertainty of the delay may have moved each snapshot."""
        velocities = [self.traces[index].velocity_deg_s(self.delay.mean_s) for index in indices]
        return np.asarray(np.multiply(velocities, self.delay.sigma_s))
