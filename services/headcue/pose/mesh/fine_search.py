"""The search for faces too small for a detector that sees the whole image.

The short-range detector runs on windows of a few sizes, and only where the image has changed and
has fine detail. The image is cut into strips that take turns, which spreads the cost over frames.
"""

import itertools
import math
from collections.abc import Callable, Iterator

import numpy as np

from headcue.arrays import Array
from headcue.face.networks.detector import Box
from headcue.face.networks.rotated_search import RotatedSearch
from headcue.face.networks.stills import MIN_PRESENCE
from headcue.pose.mesh.changes import Background, highest_level, keep_blobs
from headcue.pose.search_rate import FULL_SEARCH_S, TRACKING_INTERVAL_S

WINDOW_PX = 224
"""The smallest window, in which faces of 30 px are found. Each larger one is thrice the last."""
BLOB_DEPTH = 1.8
"""For `keep_blobs`. Faces reach 3 or more. Higher saves windows, and loses washed-out faces."""


class FineSearch:
    def __init__(self, rotated: RotatedSearch, height: int, width: int, time_s: float):
        """Until `search_all_at` is called, the strips take turns from `time_s` on."""
        self._rotated = rotated
        self._strips: list[_Strip] = []
        window_px = WINDOW_PX
        # From a twelfth of the image's side, a face is left to the search of the whole image.
        while not self._strips or 12 * 30 * window_px / WINDOW_PX < max(height, width):
            self._strips[:0] = _Strip.covering(height, width, window_px)
            window_px *= 3
        self._round_s = 2 * TRACKING_INTERVAL_S  # so a small face is found within two seconds
        self._turn, self._due_s = 0, time_s

    def search_all_at(self, time_s: float) -> None:
        """Make every strip due at once, the largest windows first."""
        self._turn, self._due_s = 0, time_s - self._round_s

    def is_due(self, time_s: float) -> bool:
        return time_s >= self._due_s

    def search(self, image: Array, time_s: float, known: Callable[[], list[Box]]) -> Iterator[Box]:
        """`known` gives the faces that need no search, with those just yielded and accepted."""
        self._due_s = max(self._due_s, time_s - self._round_s)
        for _ in self._strips:  # one round at most, however far the time has jumped
            if not self.is_due(time_s):
                return
            strip = self._strips[self._turn % len(self._strips)]
            self._turn += 1
            self._due_s += self._round_s / len(self._strips)
            for window in strip.windows(image, time_s, known):
                boxes = self._rotated.upright(image, far=False, within=window)
                # So many windows give many weak boxes, and a few of those pass for faces.
                yield from (box for box in boxes if box.score > MIN_PRESENCE)


class _Strip:
    """Rows of a background that one window spans, with a margin for a face on their edge."""

    def __init__(self, background: Background, rows: slice, window_px: int):
        self._background, self._rows, self._window_px = background, rows, window_px
        self._thorough_s = -math.inf

    @classmethod
    def covering(cls, height: int, width: int, window_px: int) -> list["_Strip"]:
        background = Background(height, width, stride=8 * window_px // WINDOW_PX)
        count = max(1, math.ceil((background.rows - 4) / _span(background, window_px)))
        edges = np.linspace(min(2, background.rows - 1), max(background.rows - 2, 1), count + 1)
        pairs = itertools.pairwise(edges.round().astype(int).tolist())
        return [cls(background, slice(*pair), window_px) for pair in pairs]

    def windows(self, image: Array, time_s: float, known: Callable[[], list[Box]]) -> Iterator[Box]:
        """The fewest that cover the changes, from left to right."""
        background, stride = self._background, self._background.stride
        # A small head that turns to the camera changes no more than sway does.
        if thorough := not 0 <= time_s - self._thorough_s < FULL_SEARCH_S:
            self._thorough_s = time_s
        changed = background.changes(image, self._rows, known(), sway=0 if thorough else 1)
        if not changed.any():
            return
        exposure = highest_level(image) / 255  # dim blobs are shallow
        keep_blobs(image, changed, stride, BLOB_DEPTH * math.sqrt(exposure))
        rows, columns = np.nonzero(changed[:, 2:-2])
        columns += 2
        while len(columns):
            inside = columns < columns.min() + _span(background, self._window_px)
            u_px, v_px = (
                _within(
                    stride * float(at[inside].min() + at[inside].max()) / 2, self._window_px, side
                )
                for at, side in ((columns, image.shape[1]), (rows, image.shape[0]))
            )
            yield Box(u_px, v_px, self._window_px)
            rows, columns = rows[~inside], columns[~inside]
        background.update(image, self._rows, known())


def _span(background: Background, window_px: int) -> int:
    """The samples across a window, less two on each side: half of the smallest face."""
    return window_px // background.stride - 4


def _within(centre_px: float, window_px: int, side_px: int) -> float:
    """The nearest centre at which a window wastes nothing outside the image."""
    reach_px = min(window_px, side_px) / 2
    return min(max(centre_px, reach_px), side_px - reach_px)
