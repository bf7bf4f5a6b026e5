"""Watching for new faces. A search costs as much as twenty tracked frames, so it is rationed."""

import itertools
import math

import numpy as np

from headcue.arrays import Array
from headcue.face.detector import Box
from headcue.face.stills import SURE_SCORE, PhotoFinder

GLANCE_S = 0.2
"""Between checks for change, and between searches while nobody is in view."""
BUSY_SEARCH_S = 0.75
"""Between searches while somebody is followed. With a glance, that is under a second."""
QUIET_SEARCH_S = 4.0
"""A picture that does not change is still searched this often, in case a face was missed."""
LOST_SEARCH_S = 0.5
"""For this long after a face is lost, its place is searched in every other frame."""
SAMPLES_ACROSS = 64
CHANGE_LEVELS = 20
MIN_CHANGED = 4
"""Samples that must change by `CHANGE_LEVELS`. A face of 40 px in VGA covers twenty."""
OWN_REACH = 0.9
"""In face sizes: changes this near to a followed face's centre are that person's own."""
NEAR_FIELD = 0.5
"""A change that spans less of the picture than this is searched alone, by the cheap network."""


class Lookout:
    def __init__(self, finder: PhotoFinder):
        self._finder = finder
        self._turns = 0
        self._other_turns = itertools.cycle((1, 3, 2))
        self.reset()

    def reset(self) -> None:
        self._searched: Array | None = None
        self._glanced_s = self._searched_s = self._swept_s = -math.inf
        self._lost: list[tuple[float, Box]] = []
        self._frames = 0

    def note_found(self, box: Box) -> None:
        """A camera on its side stays there: search that way up first."""
        self._turns = _quarter_turns(box)
        self._lost = [lost for lost in self._lost if not box.overlaps(lost[1])]

    def note_lost(self, box: Box, time_s: float) -> None:
        self._lost.append((time_s, box))

    def search(self, image: Array, time_s: float, followed: list[Box]) -> list[Box]:
        """Boxes that may be faces, if it is time to look. They may be those already followed."""
        self._frames += 1
        self._lost = [lost for lost in self._lost if time_s - lost[0] < LOST_SEARCH_S]
        if time_s - self._glanced_s >= GLANCE_S:
            self._glanced_s = time_s
            if boxes := self._glance(image, time_s, followed):
                return boxes
        if self._lost and self._frames % 2:
            was = self._lost[self._frames // 2 % len(self._lost)][1]
            return self._finder.near.find(image, self._turns, was._replace(size_px=3 * was.size_px))
        return []

    def is_due(self, time_s: float) -> bool:
        return bool(self._lost) or time_s - self._glanced_s >= GLANCE_S

    def _glance(self, image: Array, time_s: float, followed: list[Box]) -> list[Box]:
        if followed and time_s - self._searched_s < BUSY_SEARCH_S:
            return []
        side = max(image.shape[:2])
        stride = max(1, side // SAMPLES_ACROSS)
        samples = image[::stride, ::stride, 1].astype(np.int16)
        within = None
        if self._searched is not None and time_s - self._swept_s < QUIET_SEARCH_S:
            threshold = min(CHANGE_LEVELS, max(6, int(samples.max()) // 8))  # in the dark, less
            changed = np.abs(samples - self._searched) > threshold
            for box in followed:
                reach = OWN_REACH * box.size_px
                top, bottom, left, right = (
                    max(0, round(at / stride))
                    for at in (
                        box.v_px - reach,
                        box.v_px + reach,
                        box.u_px - reach,
                        box.u_px + reach,
                    )
                )
                changed[top : bottom + 1, left : right + 1] = False
            rows, columns = np.nonzero(changed)
            if len(rows) < MIN_CHANGED:
                return []
            size_px = stride * (max(np.ptp(rows), np.ptp(columns)) + 8.0)
            if followed and size_px < NEAR_FIELD * side:
                u_px, v_px = (stride * float(at.min() + at.max()) / 2 for at in (columns, rows))
                within = Box(u_px, v_px, float(size_px))
        first = self._searched is None
        self._searched, self._searched_s = samples, time_s
        if within:
            return self._finder.near.find(image, self._turns, within)
        self._swept_s = time_s
        boxes = self._finder.far.find(image, self._turns)
        if not boxes and not followed:
            boxes = self._finder.near.find(image, self._turns)
        if not followed and not any(box.score > SURE_SCORE for box in boxes):
            for _ in range(3 if first else 1):
                boxes += self._finder.far.find(image, self._turns + next(self._other_turns))
        return sorted(boxes, key=lambda box: -box.score)


def _quarter_turns(box: Box) -> int:
    return round(box.angle_rad / (math.pi / 2)) % 4
