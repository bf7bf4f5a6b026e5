"""Applying a drift correction to the published rotation gradually.

A correction that is published at once is a step, which a gesture detector can take for motion.
"""

import math

import cv2
import numpy as np

from headcue.arrays import Array


class PendingCorrection:
    """The part of past corrections that the estimate has and the published rotation still lacks."""

    def __init__(self, max_deg: float = math.inf):
        """Whatever is pending beyond `max_deg` is published with the next release."""
        self._max_deg = max_deg
        self._set(np.zeros(3))

    def add(self, turn_rad: Array) -> None:
        """Note that the estimate was corrected by this rotation vector, in head axes."""
        self._set(self._turn_rad + turn_rad)

    def release(self, released_deg: float) -> None:
        """Let this much more of the correction into the published rotation."""
        left_deg = max(0, min(self.size_deg - released_deg, self._max_deg))
        if left_deg != self.size_deg:
            self._set(self._turn_rad * (left_deg / self.size_deg))

    def published(self, estimate: Array) -> Array:
        """The (3, 3) rotation `estimate`, less what is pending."""
        return np.asarray(estimate.dot(self._undo)) if self.size_deg else estimate.copy()

    def _set(self, turn_rad: Array) -> None:
        self._turn_rad, self._undo = turn_rad, cv2.Rodrigues(-turn_rad)[0]
        self.size_deg = math.degrees(math.hypot(*turn_rad.tolist()))
