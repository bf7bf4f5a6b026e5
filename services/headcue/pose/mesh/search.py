"""Watching for new faces. A search costs as much as twenty tracked frames, so it is rationed."""

import math

from headcue.arrays import Array
from headcue.face.networks.detector import Box
from headcue.face.networks.rotated_search import RotatedSearch
from headcue.face.networks.stills import LIKELY_SCORE
from headcue.pose.mesh.changes import Thumbnail, changed_region, make_thumbnail

CHANGE_CHECK_S = 0.2
"""Between checks for change, and between searches while nobody is in view."""
BUSY_SEARCH_S = 0.87
"""Between searches while somebody is followed. Newcomers wait this long at most, and a frame."""
EMPTY_FULL_SEARCH_S = 1.0
BUSY_FULL_SEARCH_S = 6.0
"""The whole picture is searched this often even without change, in case a face was missed."""
LOST_SEARCH_S = 0.5
"""For this long after a face is lost, its place is searched in every other frame."""
NEAR_FIELD = 0.35
"""A change that spans less of the picture than this is searched alone, by the cheap network."""


class FaceSearch:
    def __init__(self, rotated: RotatedSearch):
        self._rotated = rotated
        self.reset()

    def reset(self) -> None:
        self._searched: Thumbnail | None = None
        self._checked_s = self._searched_s = self._full_search_s = -math.inf
        self._lost: list[tuple[float, Box]] = []
        self._frames = 0

    def note_found(self, box: Box) -> None:
        self._rotated.note_upright(box)
        self._lost = [lost for lost in self._lost if not box.overlaps(lost[1])]

    def note_lost(self, box: Box, time_s: float) -> None:
        self._lost.append((time_s, box))

    def search(self, image: Array, time_s: float, followed: list[Box]) -> list[Box]:
        """Boxes that may be faces, if it is time to look. They may be those already followed."""
        self._frames += 1
        self._lost = [lost for lost in self._lost if time_s - lost[0] < LOST_SEARCH_S]
        if self._check_is_due(time_s, bool(followed)):
            self._checked_s = time_s
            if boxes := self._search_changes(image, time_s, followed):
                return boxes
        if self._lost and self._frames % 2:
            was = self._lost[self._frames // 2 % len(self._lost)][1]
            return self._rotated.upright(
                image, far=False, within=was._replace(size_px=3 * was.size_px)
            )
        return []

    def is_due(self, time_s: float, busy: bool) -> bool:
        return bool(self._lost) or self._check_is_due(time_s, busy)

    def _check_is_due(self, time_s: float, busy: bool) -> bool:
        resting = busy and time_s - self._searched_s < BUSY_SEARCH_S
        return time_s - self._checked_s >= CHANGE_CHECK_S and not resting

    def _search_changes(self, image: Array, time_s: float, followed: list[Box]) -> list[Box]:
        before, now = self._searched, make_thumbnail(image, followed)
        region = None
        if before and time_s - self._full_search_s < (
            BUSY_FULL_SEARCH_S if followed else EMPTY_FULL_SEARCH_S
        ):
            region = changed_region(before, now)
            if region is None:
                return []
        self._searched, self._searched_s = now, time_s
        if region and followed and region.size_px < NEAR_FIELD * max(image.shape[:2]):
            # The face may be larger than the part of it that has changed.
            size_px = max(1.3 * region.size_px, 0.25 * max(image.shape[:2]))
            return self._rotated.upright(image, far=False, within=region._replace(size_px=size_px))
        self._full_search_s = time_s
        boxes = self._rotated.upright(image, far=True)
        if not boxes and not followed:
            boxes = self._rotated.upright(image, far=False)
        if not followed and not any(box.score > LIKELY_SCORE for box in boxes):
            for _ in range(1 if before else 3):
                boxes += self._rotated.next_rotation(image)
        return sorted(boxes, key=lambda box: -box.score)
