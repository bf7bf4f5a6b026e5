"""The camera model: one lens for all views, and each view's rotation."""

import math
from typing import NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.geometry.camera import Camera

_MIN_DEPTH = 0.05  # rays beside or behind the camera land far outside the picture


class Lens(NamedTuple):
    """A pinhole with radial distortion in the division model, which inverts in closed form.

    A pixel at radius r, in half diagonals, sees what a pinhole would show at
    r / (1 + distortion * r²). Barrel distortion is negative.
    """

    camera: Camera
    distortion: float = 0.0
    mesh: Array | None = None
    """(k, k, 2) a mesh warp over one photo, in half diagonals, that compensates for parallax."""

    @property
    def half_diagonal_px(self) -> float:
        return math.hypot(self.camera.width, self.camera.height) / 2

    @property
    def half_diagonal_rad(self) -> float:
        return math.atan2(self.half_diagonal_px / (1 + self.distortion), self.camera.focal_px)

    def changed(self, log_focal: float, distortion: float) -> "Lens":
        camera = self.camera._replace(focal_px=self.camera.focal_px * math.exp(log_focal))
        return Lens(camera, min(max(self.distortion + distortion, -0.6), 0.2))

    def differs_px(self, other: "Lens") -> float:
        """How far the other lens would move a corner of the picture."""
        return float(np.linalg.norm(other.project(self.rays(np.zeros(2)))))

    def resized(self, width: int, height: int) -> "Lens":
        """The same lens, for the same picture at another size."""
        scale = max(width, height) / max(self.camera.width, self.camera.height)
        return Lens(Camera(width, height, self.camera.focal_px * scale), self.distortion, self.mesh)

    def rays(self, pixels: Array) -> Array:
        """(..., 2) pixels to (..., 3) directions in camera axes, not of unit length."""
        rays = self.camera.rays(pixels if self.mesh is None else pixels + self._shift(pixels))
        rays[..., 2] += self._bend * (rays[..., 0] ** 2 + rays[..., 1] ** 2)
        return rays

    def project(self, rays: Array) -> Array:
        """(..., 3) directions in camera axes to (..., 2) pixels."""
        x, y, z = rays[..., 0], rays[..., 1], np.maximum(rays[..., 2], _MIN_DEPTH)
        root = np.sqrt(np.maximum(z * z - 4 * self._bend * (x * x + y * y), 0))
        scale = 2 * self.camera.focal_px / (z + root)
        centre_x, centre_y = self.camera.centre_px
        pixels = np.stack([x * scale + centre_x, y * scale + centre_y], axis=-1)
        if self.mesh is None:
            return pixels
        return np.asarray(pixels - self._shift(pixels - self._shift(pixels - self._shift(pixels))))

    def on_mesh(self, pixels: Array, knots: int) -> Array:
        return np.asarray((pixels + 0.5) / (self.camera.width, self.camera.height) * (knots - 1))

    def margin_px(self, pixels: Array) -> Array:
        """How far inside the picture each pixel lies: negative outside."""
        centre_x, centre_y = self.camera.centre_px
        across, down = np.abs(pixels[..., 0] - centre_x), np.abs(pixels[..., 1] - centre_y)
        return np.asarray(np.minimum(centre_x - across, centre_y - down))

    def grid(self, count: int) -> Array:
        """(count², 2) pixels, spread evenly over the picture."""
        steps = (np.arange(count) + 0.5) / count
        x, y = np.meshgrid(steps * self.camera.width, steps * self.camera.height)
        return np.stack([x.ravel() - 0.5, y.ravel() - 0.5], axis=-1)

    def _shift(self, pixels: Array) -> Array:
        assert self.mesh is not None
        knots = len(self.mesh)
        place = self.on_mesh(pixels, knots).clip(0, knots - 1)
        across, down = np.moveaxis((1 - np.abs(place[..., None] - np.arange(knots))).clip(0), -2, 0)
        rows = (down @ self.mesh.reshape(knots, -1)).reshape(*down.shape, 2)
        return np.asarray(np.einsum("...k,...kc->...c", across, rows) * self.half_diagonal_px)

    @property
    def _bend(self) -> float:
        return self.distortion * (self.camera.focal_px / self.half_diagonal_px) ** 2


class Cameras(NamedTuple):
    """The camera parameters of a set of views."""

    rotations: Array
    """(n, 3, 3) camera to world."""
    lens: Lens
    zooms: Array
    """(n,) each view's focal length relative to the lens's: 1, unless someone zoomed."""
    meshes: Array | None = None

    def lens_of(self, index: int) -> Lens:
        camera, zoom = self.lens.camera, float(self.zooms[index])
        zoomed = camera._replace(focal_px=camera.focal_px * zoom)
        mesh = None if self.meshes is None else self.meshes[index]
        return Lens(zoomed, self.lens.distortion / zoom**2, mesh)


def unzoomed(rotations: Array, lens: Lens) -> Cameras:
    return Cameras(rotations, lens, np.ones(len(rotations)))
