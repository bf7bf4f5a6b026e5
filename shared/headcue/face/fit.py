"""A head's pose from its landmarks."""

from typing import NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.face.networks.landmarks import LandmarkResult
from headcue.geometry.angles import nearest_rotation


class HeadPose(NamedTuple):
    rotation: Array
    """(3, 3) head to camera."""
    position_mm: Array
    """(3,) of the head's origin, in camera axes."""

    def to_camera(self, points_mm: Array) -> Array:
        return np.asarray(points_mm @ self.rotation.T + self.position_mm)

    def to_head(self, points_mm: Array) -> Array:
        return np.asarray((points_mm - self.position_mm) @ self.rotation)


def fit_pose(landmarks: LandmarkResult, shape_mm: Array, weights: Array) -> tuple[HeadPose, Array]:
    """Weighted Procrustes fit of `shape_mm` (468, 3) to the landmarks. `weights` sum to 1.

    Also gives the landmarks themselves in camera axes and millimetres: the person's own shape.
    """
    points = landmarks.points.copy()
    points[:, 2] += 1
    points[:, :2] *= points[:, 2:]  # undo the perspective
    centre, shape_centre = weights @ points, weights @ shape_mm
    offsets = shape_mm - shape_centre
    weighted = offsets * weights[:, None]
    covariance = (points - centre).T @ weighted
    rotation = nearest_rotation(covariance)
    distance_mm = np.vdot(weighted, offsets) / np.vdot(rotation, covariance)
    position_mm = centre * distance_mm - rotation @ shape_centre
    view = landmarks.view_to_camera
    return HeadPose(view @ rotation, view @ position_mm), points @ (view.T * distance_mm)
