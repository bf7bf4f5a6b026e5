"""A change of the picture's size within a video, as when a call adapts to its bandwidth."""

import math
from typing import NamedTuple, Self

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.face.networks.detector import Box
from headcue.geometry.camera import Camera

SAMPLES_ACROSS = 24
"""Of the grid by which two pictures of different shapes are matched."""


def sample_grid(image: Array) -> Array:
    """The green levels of a few hundred pixels. `Resize.between` needs no more of a picture."""
    stride = _stride(*image.shape[:2])
    return image[::stride, ::stride, 1].copy()


class Resize(NamedTuple):
    """The scene is scaled about the picture's centre, and may be cropped or padded."""

    before: Camera
    after: Camera
    scale_u: float
    scale_v: float

    @classmethod
    def between(cls, before: Camera, grid: Array, after: Camera, image: Array) -> Self:
        """A new aspect ratio may keep the scene's width, its height, its longer side (a phone was
        turned) or all of it, stretched. The one in which `image` matches `grid` best is taken.
        """
        across, down = after.width / before.width, after.height / before.height
        turned = max(after[:2]) / max(before[:2])
        scales = np.array([(across, across), (down, down), (turned, turned), (across, down)])
        places = np.indices(grid.shape)[::-1].reshape(2, -1).T * _stride(*before[:2])
        moved = np.rint((places - before.centre_px) * scales[:, None] + after.centre_px).astype(int)
        shown = ((moved >= 0) & (moved < after[:2])).all((0, 2))
        greens = image[moved[:, shown, 1], moved[:, shown, 0], 1].astype(int)
        best = np.abs(greens - grid.ravel()[shown]).sum(1).argmin()
        return cls(before, after, *scales[best].tolist())

    def undo(self, image: Array) -> Array:
        """A picture of the new size, as it would have been at the old one."""
        if (scale := min(self.scale_u, self.scale_v)) > 1:  # or it would alias
            image = cv2.blur(image, (int(scale) | 1,) * 2)
        u_px, v_px = self._pixel(0, 0)
        to_new = np.array([[self.scale_u, 0, u_px], [0, self.scale_v, v_px]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(image, to_new, self.before[:2], flags=flags)

    def box(self, box: Box) -> Box:
        u_px, v_px = self._pixel(box.u_px, box.v_px)
        return box._replace(u_px=u_px, v_px=v_px, size_px=box.size_px * self._scale)

    def position(self, position_mm: Array) -> Array:
        """Where a head must be to fill its new box. Scaling alone leaves it where it was."""
        zoom = self.after.focal_px / self.before.focal_px
        return np.asarray(position_mm * (self.scale_u, self.scale_v, zoom) / self._scale)

    @property
    def _scale(self) -> float:
        return math.sqrt(self.scale_u * self.scale_v)

    def _pixel(self, u_px: float, v_px: float) -> tuple[float, float]:
        (old_u, old_v), (new_u, new_v) = self.before.centre_px, self.after.centre_px
        return new_u + (u_px - old_u) * self.scale_u, new_v + (v_px - old_v) * self.scale_v


def _stride(*sides_px: int) -> int:
    return max(1, max(sides_px) // SAMPLES_ACROSS)
