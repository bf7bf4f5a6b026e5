"""The face search. It costs as much as twenty tracked frames, so it runs only on change."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from headcue.arrays import Array
from headcue.face.networks.detector import Box
from headcue.face.networks.rotated_search import OTHER_TURNS, RotatedSearch
from headcue.face.networks.stills import LIKELY_SCORE
from headcue.geometry.camera import Camera
from headcue.pose.mesh.changes import Background
from headcue.pose.mesh.fine_search import WINDOW_PX, FineSearch
from headcue.pose.search_rate import FULL_SEARCH_S, IDLE_INTERVAL_S, TRACKING_INTERVAL_S


class FaceSearch:
    """For frames of one size."""

    def __init__(self, rotated: RotatedSearch, camera: Camera, time_s: float):
        self._rotated, self._side_px = rotated, max(camera.width, camera.height)
        # The whole image shows faces of a sixteenth of its side, which span four samples.
        self._background = Background(camera.height, camera.width, max(1, self._side_px // 64))
        self._fine = FineSearch(rotated, camera.height, camera.width, time_s)
        self._checked_s = self._searched_s = self._full_search_s = -math.inf
        self._lost: list[tuple[float, Box]] = []
        self._frames = self._rotations_left = 0

    def start(self, time_s: float) -> None:
        """Search all of the frame at `time_s`, at every scale, as a video's first."""
        self._checked_s = self._searched_s = self._full_search_s = -math.inf
        self._lost = []
        self._fine.search_all_at(time_s)

    def note_found(self, box: Box) -> None:
        self._rotated.note_upright(box)
        self._lost = [lost for lost in self._lost if not box.overlaps(lost[1])]

    def note_lost(self, box: Box, time_s: float) -> None:
        self._lost.append((time_s, box))

    def is_due(self, time_s: float, tracking: bool) -> bool:
        return bool(self._lost) or self._check_is_due(time_s, tracking) or self._fine.is_due(time_s)

    def search(self, image: Array, time_s: float, known: Callable[[], list[Box]]) -> Iterator[Box]:
        """Boxes that may be faces. `known` gives the faces that need no search.

        It is asked again as the search goes on, so that an accepted box is not searched twice.
        """
        self._frames += 1
        self._lost = [lost for lost in self._lost if time_s - lost[0] < TRACKING_INTERVAL_S]
        if self._check_is_due(time_s, bool(known())):
            self._checked_s = time_s
            yield from self._search_changes(image, time_s, known)
        if self._lost and self._frames % 2:
            was = self._lost[self._frames // 2 % len(self._lost)][1]
            around = was._replace(size_px=3 * was.size_px)
            yield from self._rotated.upright(image, far=False, within=around)
        yield from self._fine.search(image, time_s, known)

    def _check_is_due(self, time_s: float, tracking: bool) -> bool:
        resting = tracking and time_s - self._searched_s < TRACKING_INTERVAL_S
        return time_s - self._checked_s >= IDLE_INTERVAL_S and not resting

    def _search_changes(
        self, image: Array, time_s: float, known: Callable[[], list[Box]]
    ) -> Iterator[Box]:
        heads = [box._replace(size_px=2 * box.size_px) for box in known()]
        everywhere, stride = slice(None), self._background.stride
        changed = self._background.changes(image, everywhere, heads, sway=1 if heads else 0)
        rows, columns = np.nonzero(changed)
        overdue = time_s - self._full_search_s >= FULL_SEARCH_S
        if len(rows):
            self._rotations_left = len(OTHER_TURNS)
        elif not overdue and (heads or not self._rotations_left):
            return
        first, self._searched_s = self._searched_s == -math.inf, time_s
        window_px = self._side_px / 3  # the cheap detector then sees faces as small as the other
        if heads and not overdue and stride * (max(np.ptp(rows), np.ptp(columns)) + 2) < window_px:
            u_px, v_px = (stride * float(at.min() + at.max()) / 2 for at in (columns, rows))
            yield from self._rotated.upright(image, far=False, within=Box(u_px, v_px, window_px))
        else:
            self._full_search_s = time_s
            yield from self._search_whole(image, bool(heads), len(OTHER_TURNS) if first else 1)
        self._background.update(image, everywhere, known())

    def _search_whole(self, image: Array, tracking: bool, rotations: int) -> list[Box]:
        far = self._side_px > 2 * WINDOW_PX  # or else the fine search leaves it nothing to add
        boxes = self._rotated.upright(image, far=far)
        if not tracking and not _any_likely(boxes):
            boxes += self._rotated.upright(image, far=not far)
        if not tracking and not _any_likely(boxes):
            for _ in range(rotations):
                boxes += self._rotated.next_rotation(image)
        self._rotations_left = max(self._rotations_left - rotations, 0)
        return sorted(boxes, key=lambda box: -box.score)


def _any_likely(boxes: list[Box]) -> bool:
    return any(box.score > LIKELY_SCORE for box in boxes)
