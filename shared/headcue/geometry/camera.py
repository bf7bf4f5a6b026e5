"""The pinhole camera."""

import math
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
