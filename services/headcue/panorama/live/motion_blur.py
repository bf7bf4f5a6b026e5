"""Detecting motion blur in a turning camera's image. The exposure time is not known."""

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.panorama.images import WORKING_SIDE_PX, shrink

MIN_SHARPNESS_RATIO = 0.75
"""Of edges across the motion, relative to those along it. Four to eight pixels of blur fall
below."""


def has_motion_blur(image: Array, velocity: Array) -> bool:
    """Motion widens only the edges that lie across it, so the others show what sharp is."""
    return sharpness_ratio(image, velocity) < MIN_SHARPNESS_RATIO


def sharpness_ratio(image: Array, velocity: Array) -> float:
    grey = shrink(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), WORKING_SIDE_PX)
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (5, 5), 0)
    x, y = np.round(velocity / np.abs(velocity).max()).astype(int).tolist()
    return _steepness(smooth, x, y) / _steepness(smooth, -y, x)


def _steepness(image: Array, x: int, y: int) -> float:
    """How much of the strong edges' rise over six steps comes within two."""
    height, width = image.shape

    def moved(steps: int) -> Array:
        top, left = 3 + steps * y, 3 + steps * x
        return image[top : top + height - 6 : 2, left : left + width - 6 : 2]

    near, far = np.square(moved(1) - moved(-1)), np.square(moved(3) - moved(-3))
    return float(np.sqrt((np.vdot(near, near) + 1) / (np.vdot(far, far) + 1)))
