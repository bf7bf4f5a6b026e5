"""The pinhole camera, and a virtual one that is aimed at a face."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from headcue.arrays import Array


class Camera(NamedTuple):
    """Pixel centres are at whole coordinates, and the axis goes through the picture's middle."""

    width: int
    height: int
    focal_px: float

    @classmethod
    def with_hfov(cls, width: int, height: int, hfov_deg: float) -> Self:
        return cls(width, height, width / 2 / math.tan(math.radians(hfov_deg) / 2))

    @property
    def centre_px(self) -> tuple[float, float]:
        return (self.width - 1) / 2, (self.height - 1) / 2

    def project(self, points: Array) -> Array:
        """(..., 3) in camera axes to (..., 2) pixels."""
        return np.asarray(points[..., :2] * (self.focal_px / points[..., 2:]) + self.centre_px)

    def rays(self, pixels: Array) -> Array:
        """(..., 2) pixels to (..., 3) points at a depth of 1."""
        rays = np.ones((*pixels.shape[:-1], 3))
        rays[..., :2] = (pixels - self.centre_px) / self.focal_px
        return rays


class VirtualCamera(NamedTuple):
    """A camera at the real one's centre, rotated so that its optical axis points at a target.

    Through it, a face at the edge of the image appears as it would in the middle. A pose that is
    estimated there and rotated back is therefore corrected for the viewing ray.
    """

    to_camera: Array
    """(3, 3) from its axes to the real camera's."""

    @classmethod
    def aimed_at(cls, target: Sequence[float], right: Sequence[float]) -> Self:
        """Both are in the real camera's axes. The direction `right` appears horizontal."""
        # Scalar arithmetic: this runs for every face, and NumPy's cross product is far slower.
        distance = math.hypot(*target)
        fx, fy, fz = (value / distance for value in target)
        rx, ry, rz = right
        along = rx * fx + ry * fy + rz * fz
        rx, ry, rz = rx - along * fx, ry - along * fy, rz - along * fz
        length = math.hypot(rx, ry, rz)
        rx, ry, rz = rx / length, ry / length, rz / length
        dx, dy, dz = fy * rz - fz * ry, fz * rx - fx * rz, fx * ry - fy * rx
        return cls(np.array([[rx, dx, fx], [ry, dy, fy], [rz, dz, fz]]))

    def jacobian_px(self, focal_px: float) -> Array:
        """(2, 2) from its normalised image plane to real pixels, linearised at the target."""
        (rx, dx, fx), (ry, dy, fy), (rz, dz, fz) = self.to_camera.tolist()
        x, y = fx / fz, fy / fz
        slopes = np.array([[rx - x * rz, dx - x * dz], [ry - y * rz, dy - y * dz]])
        return np.asarray(slopes * (focal_px / fz))

    def project(self, points: Array) -> Array:
        """(N, 3) in the real camera's axes to (N, 2) on its normalised image plane."""
        rotated = points @ self.to_camera
        return np.asarray(rotated[:, :2] / rotated[:, 2:])
