"""Resizing and sampling images, for registration and compositing."""

import cv2

from headcue.arrays import Array

WORKING_SIDE_PX = 640
"""Larger photos are registered at this size, which already gives hundredths of a degree."""
THUMBNAIL_SIDE_PX = 80
"""Large enough to tell tiles apart, and small enough to try every shift."""


def shrink(image: Array, side_px: int) -> Array:
    """The image with its longer side at most `side_px`."""
    height, width = image.shape[:2]
    scale = side_px / max(width, height)
    if scale >= 1:
        return image
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def sample(image: Array, x: Array, y: Array) -> Array:
    return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def within(image: Array, x: Array, y: Array, margin_px: float) -> Array:
    """255 where `sample` reads at least so far inside the outermost pixels' centres, else 0."""
    height, width = image.shape[:2]
    across = cv2.inRange(x, margin_px, width - 1 - margin_px)
    return cv2.bitwise_and(across, cv2.inRange(y, margin_px, height - 1 - margin_px))
