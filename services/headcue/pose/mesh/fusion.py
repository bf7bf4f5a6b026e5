"""Joining alignment, which is steady and drifts, with the network, which jitters and does not.

This is a scalar Kalman filter on the rotation. Its corrections are let out only while the
head itself moves, so they neither delay a nod nor fake one.
"""

import math

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.face.fit import HeadPose
from headcue.pose.mesh.motion import off_frontal_deg
from headcue.pose.mesh.occlusion import Occlusion

NETWORK_SD_DEG = 1.8
NETWORK_SD_GROWTH = 0.07
OCCLUDED_SD_DEG = 40.0
"""The network's error on a frontal face, more per degree from frontal, and if wholly covered."""
DRIFT_SHARE = 0.5
COST_DRIFT_DEG = 24.0
"""Alignment's error between key frames: a share of the turn, and this times the misfit squared."""
STILL_DEG = 0.15
BLEND_DEG_S = 0.15
"""A correction is shown as fast as the head turns beyond `STILL_DEG` a frame, plus this."""
URGENT_DEG = 5.0
"""One of this size is shown twice as fast."""
POSITION_BLEND_S = 0.5


class Fusion:
    def __init__(self, first: HeadPose):
        self.sd_deg = _network_sd_deg(first)
        self._unshown_turn = np.zeros(3)
        self._unshown_deg = 0.0
        self._unshown_mm = np.zeros(3)

    def drift(self, turned_deg: float, occlusion: Occlusion) -> None:
        """Allow for alignment's error since the last key frame."""
        cost_deg = COST_DRIFT_DEG * occlusion.visible_cost**2
        self.sd_deg = math.hypot(self.sd_deg, DRIFT_SHARE * turned_deg, cost_deg)

    def correct(self, aligned: HeadPose, seen: HeadPose, occlusion: Occlusion) -> HeadPose:
        """The best estimate, given the pose that the network has `seen`."""
        seen_sd_deg = (
            _network_sd_deg(seen) + OCCLUDED_SD_DEG * occlusion.outlier_share * occlusion.occluded
        )
        gain = self.sd_deg**2 / (self.sd_deg**2 + seen_sd_deg**2)
        self.sd_deg *= math.sqrt(1 - gain)
        turn = gain * cv2.Rodrigues(aligned.rotation.T @ seen.rotation)[0].ravel()
        self._unshown_turn += turn
        self._unshown_deg = math.degrees(math.hypot(*self._unshown_turn))
        self._unshown_mm += seen.position_mm - aligned.position_mm
        return HeadPose(_turned(aligned.rotation, turn), seen.position_mm)

    def show(self, estimate: HeadPose, moved_deg: float, elapsed_s: float) -> HeadPose:
        """The pose to report, after the head has turned by `moved_deg` since the last frame."""
        self._unshown_mm *= math.exp(-elapsed_s / POSITION_BLEND_S)
        rotation = estimate.rotation
        if self._unshown_deg:
            urgency = 1 + self._unshown_deg / URGENT_DEG
            shown_deg = urgency * max(moved_deg - STILL_DEG, 0) + BLEND_DEG_S * elapsed_s
            kept = max(0.0, 1 - shown_deg / self._unshown_deg)
            self._unshown_turn *= kept
            self._unshown_deg *= kept
            rotation = _turned(rotation, -self._unshown_turn)
        return HeadPose(rotation, estimate.position_mm - self._unshown_mm)


def _network_sd_deg(seen: HeadPose) -> float:
    return NETWORK_SD_DEG + NETWORK_SD_GROWTH * off_frontal_deg(seen)


def _turned(rotation: Array, turn_rad: Array) -> Array:
    return np.asarray(rotation @ cv2.Rodrigues(turn_rad)[0])
