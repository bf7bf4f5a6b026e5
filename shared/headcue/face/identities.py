"""Face ids that survive a short loss of the face."""

import itertools
import math

from headcue.face.networks.detector import Box
from headcue.face.resize import Resize

REMEMBER_S = 2.0
"""Longer bridges longer losses, and more often gives a newcomer the id of someone who left."""
REACH = 1.0
"""How far from where it was lost a face may return, in face sizes."""
MAX_SIZE_RATIO = 1.6


class Identities:
    def __init__(self) -> None:
        self._unused = itertools.count()
        self._lost: dict[int, tuple[float, Box]] = {}

    def release(self, face_id: int, box: Box, time_s: float) -> None:
        """The face was last seen there and then."""
        self._lost[face_id] = (time_s, box)

    def resize(self, resize: Resize) -> None:
        self._lost = {i: (lost_s, resize.box(box)) for i, (lost_s, box) in self._lost.items()}

    def claim(self, box: Box, time_s: float) -> int:
        """The id of the face that was lately lost nearest to there, or else a new one."""
        self._lost = {
            i: lost for i, lost in self._lost.items() if 0 <= time_s - lost[0] < REMEMBER_S
        }
        distances = {
            face_id: math.dist(box[:2], was[:2]) / was.size_px
            for face_id, (_, was) in self._lost.items()
            if 1 / MAX_SIZE_RATIO < box.size_px / was.size_px < MAX_SIZE_RATIO
        }
        nearest = min(distances, key=distances.__getitem__, default=None)
        if nearest is None or distances[nearest] > REACH:
            return next(self._unused)
        del self._lost[nearest]
        return nearest
