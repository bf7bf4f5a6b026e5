"""Fusing alignment, which is precise but drifts, with the network, which is noisy but does not.

This is a Kalman filter with one variance for the whole rotation: alignment predicts, and the
landmark network measures. Corrections are published only while the head itself turns, so
they add no motion to a still head.
"""

import math

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.face.alignment.correction import PendingCorrection
from headcue.face.fit import HeadPose
from headcue.pose.mesh.occlusion import Occlusion
from headcue.pose.mesh.schedule import REFRESH_S
from headcue.pose.mesh.viewpoint import facing
from headcue.pose.mesh.visibility import MIN_FACING

NETWORK_SD_DEG = 2.5
"""The measurement noise: the network's error on a frontal, unoccluded face."""
DRIFT_SHARE = 0.5
COST_DRIFT_DEG = 24.0
"""The process noise per key frame: a share of the turn, and this times the squared cost."""
JITTER_DEG = 0.15
"""A turn this small between two frames may be noise, so it releases no correction."""
LARGE_CORRECTION_DEG = 5.0
"""A small correction is published as fast as the head turns, and one of this size twice as fast."""


class PoseFilter:
    def __init__(self, first: HeadPose):
        self.sd_deg = _network_sd_deg(first)
        self._pending = PendingCorrection()
        self._pending_mm = np.zeros(3)

    def predict(self, turned_deg: float, occlusion: Occlusion) -> None:
        """Add the drift that alignment may have gathered since the last key frame."""
        cost_deg = COST_DRIFT_DEG * occlusion.visible_cost**2
        self.sd_deg = math.hypot(self.sd_deg, DRIFT_SHARE * turned_deg, cost_deg)

    def update(self, aligned: HeadPose, measured: HeadPose, occlusion: Occlusion) -> HeadPose:
        """The best estimate, given the pose that the network has `measured`."""
        measured_sd_deg = _network_sd_deg(measured, occlusion.visible_share)
        gain = self.sd_deg**2 / (self.sd_deg**2 + measured_sd_deg**2)
        self.sd_deg *= math.sqrt(1 - gain)
        turn: Array = gain * cv2.Rodrigues(aligned.rotation.T @ measured.rotation)[0].ravel()
        self._pending.add(turn)
        self._pending_mm += measured.position_mm - aligned.position_mm
        return HeadPose(aligned.rotation @ cv2.Rodrigues(turn)[0], measured.position_mm)

    def published(self, estimate: HeadPose, turned_deg: float, elapsed_s: float) -> HeadPose:
        """The pose to report, after the head has turned by `turned_deg` since the last frame."""
        speed_up = 1 + self._pending.size_deg / LARGE_CORRECTION_DEG
        self._pending.release(speed_up * max(turned_deg - JITTER_DEG, 0))
        self._pending_mm *= math.exp(-elapsed_s / REFRESH_S)
        rotation = self._pending.published(estimate.rotation)
        return HeadPose(rotation, estimate.position_mm - self._pending_mm)


def _network_sd_deg(pose: HeadPose, visible_share: float = 1.0) -> float:
    """The error grows as less of the face shows, whether it is turned away or occluded."""
    return NETWORK_SD_DEG / (max(facing(pose), MIN_FACING) * visible_share) ** 2
