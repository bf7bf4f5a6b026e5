"""Landmarks become 136 features (Wall et al. 2017, III-A), and angles become a pose."""

from typing import NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.face.average import average_face
from headcue.face.fit import HeadPose
from headcue.geometry.angles import Angles, head_angles, head_rotation
from headcue.geometry.camera import Camera, VirtualCamera
from headcue.pose.dlib_engine.landmarks import NOSE_ROOT, POINT_COUNT, eye_line, spread

FEATURE_COUNT = 2 * POINT_COUNT
IN_AVERAGE_FACE = {
    8: 152, 27: 168, 30: 4, 31: 98, 33: 2, 35: 327,
    36: 33, 39: 133, 42: 362, 45: 263, 48: 61, 54: 291,
}  # fmt: skip
"""The chin, the nose and the corners of eyes and mouth: dlib's numbers, and the mesh's."""


class NormalisedLandmarks(NamedTuple):
    """Landmarks in a virtual camera that is aimed at the nose root, with the eyes level.

    The paper shifts and turns the picture instead. That is the same on the camera's axis, and
    beside it mistakes the direction of the viewing ray for a turn of the head.
    """

    rays: Array
    """(68, 3) in the real camera's axes, at a depth of 1."""
    to_camera: Array
    """(3, 3) from the turned camera's axes to the real one's."""

    @classmethod
    def of(cls, points_px: Array, camera: Camera) -> "NormalisedLandmarks":
        rays = camera.rays(points_px)
        virtual = VirtualCamera.aimed_at(rays[NOSE_ROOT].tolist(), eye_line(rays).tolist())
        return cls(rays, virtual.to_camera)

    def features(self) -> Array:
        """(136,) x and y of each landmark, from the nose root, in units of their spread."""
        points = VirtualCamera(self.to_camera).project(self.rays)
        return np.asarray(points.ravel() / spread(points))

    def angles_deg(self, head_to_camera: Array) -> Angles:
        """The yaw, pitch and roll that the SVRs should give for a head so turned."""
        return head_angles(self.to_camera.T @ head_to_camera)

    def pose(self, yaw_deg: float, pitch_deg: float, roll_deg: float) -> HeadPose:
        """From angles in this view. Most of the roll is in `to_camera` already.

        The position is where a face of average size, so turned, lies best on the rays.
        """
        rotation = self.to_camera @ head_rotation(yaw_deg, pitch_deg, roll_deg)
        shape_mm = average_face().shape_mm[list(IN_AVERAGE_FACE.values())] @ rotation.T
        rays = self.rays[list(IN_AVERAGE_FACE), :2]
        # Each point gives x - ray_x * z = 0 and the same in y, both linear in the position.
        equations = np.column_stack([np.tile(np.eye(2), (len(rays), 1)), -rays.ravel()])
        misses_mm = rays * shape_mm[:, 2:] - shape_mm[:, :2]
        return HeadPose(rotation, np.linalg.lstsq(equations, misses_mm.ravel())[0])
