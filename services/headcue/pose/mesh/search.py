"""The face search. It costs as much as twenty tracked frames, so it runs only on change."""

import math

from headcue.arrays import Array
from headcue.face.networks.detector import Box
from headcue.face.networks.rotated_search import RotatedSearch
from headcue.face.networks.stills import LIKELY_SCORE
from headcue.pose.mesh.changes import Thumbnail, changed_region, make_thumbnail
from headcue.pose.search_rate import IDLE_INTERVAL_S, TRACKING_INTERVAL_S

FULL_SEARCH_S = 6.0
"""The whole image is searched this often even if nothing changes, in case a face was missed."""
NEAR_FIELD = 0.35
"""A change that fits in this share of the image is searched there alone, by the cheap detector."""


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

    def search(self, image: Array, time_s: float, tracked: list[Box]) -> list[Box]:
        """Boxes that may be faces, if a search is due. Some may be tracked already."""
        self._frames += 1
        self._lost = [lost for lost in self._lost if time_s - lost[0] < TRACKING_INTERVAL_S]
        if self._check_is_due(time_s, bool(tracked)):
            self._checked_s = time_s
            if boxes := self._search_changes(image, time_s, tracked):
                return boxes
        if self._lost and self._frames % 2:
            was = self._lost[self._frames // 2 % len(self._lost)][1]
            return self._rotated.upright(
                image, far=False, within=was._replace(size_px=3 * was.size_px)
            )
        return []

    def is_due(self, time_s: float, tracking: bool) -> bool:
        return bool(self._lost) or self._check_is_due(time_s, tracking)

    def _check_is_due(self, time_s: float, tracking: bool) -> bool:
        resting = tracking and time_s - self._searched_s < TRACKING_INTERVAL_S
        return time_s - self._checked_s >= IDLE_INTERVAL_S and not resting

    def _search_changes(self, image: Array, time_s: float, tracked: list[Box]) -> list[Box]:
        before, now = self._searched, make_thumbnail(image, tracked)
        region = None
        if before and time_s - self._full_search_s < (
            FULL_SEARCH_S if tracked else TRACKING_INTERVAL_S
        ):
            region = changed_region(before, now)
            if region is None:
                return []
        self._searched, self._searched_s = now, time_s
        window_px = NEAR_FIELD * max(image.shape[:2])
        if region and tracked and region.size_px < window_px:
            return self._rotated.upright(
                image, far=False, within=region._replace(size_px=window_px)
            )
        self._full_search_s = time_s
        boxes = self._rotated.upright(image, far=True)
        if not boxes and not tracked:
            boxes = self._rotated.upright(image, far=False)
        if not tracked and not any(box.score > LIKELY_SCORE for box in boxes):
            for _ in range(1 if before else 3):
                boxes += self._rotated.next_rotation(image)
        return sorted(boxes, key=lambda box: -box.score)
