"""Finding faces in an image that may be on its side or upside down.

The detectors see faces within about 45° of upright, so the image is searched in quarter turns.
"""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path

from headcue.arrays import Array
from headcue.face.networks.detector import Box, FaceDetector

OTHER_TURNS = (1, 3, 2)
"""Quarter turns to try after upright. A camera on its side is commoner than one upside down."""
OTHER_TURN_MARGIN = 0.05
"""By how much a face must score better in another rotation to be taken as rotated."""


def quarter_turns(box: Box) -> int:
    """The nearest to the box's own angle, from 0 to 3."""
    return round(box.angle_rad / (math.pi / 2)) % 4


class RotatedSearch:
    def __init__(self, networks: Path):
        self._near, self._far = FaceDetector(networks, far=False), FaceDetector(networks, far=True)
        self.turns = 0
        """The rotation in which a video's faces were last upright."""
        self._other_turns = itertools.cycle(OTHER_TURNS)

    def note_upright(self, box: Box) -> None:
        """A camera on its side stays there, so later frames are searched as this face lies."""
        self.turns = quarter_turns(box)

    def upright(self, image: Array, *, far: bool, within: Box | None = None) -> list[Box]:
        """For video: one detector, in the last known rotation."""
        return (self._far if far else self._near).find(image, self.turns, within)

    def face_at(self, image: Array, box: Box, *, far: bool) -> Box | None:
        """One detector's box for the face in `box`, which it sees at the size that suits it."""
        around = box._replace(size_px=(5 if far else 3) * box.size_px)
        found = (self._far if far else self._near).find(image, quarter_turns(box), around)
        return next((other for other in found if other.overlaps(box)), None)

    def next_rotation(self, image: Array) -> list[Box]:
        """For video: the far detector, in the next of the three other rotations."""
        return self._far.find(image, self.turns + next(self._other_turns))

    def each_rotation(self, image: Array) -> Iterator[tuple[int, list[Box]]]:
        """For a photo: each number of turns, with both detectors' boxes, best score first."""
        for turns in (0, *OTHER_TURNS):
            boxes = self._far.find(image, turns) + self._near.find(image, turns)
            yield turns, sorted(boxes, key=lambda box: -box.score)

    def best_rotation(self, image: Array, box: Box, turns: int) -> Box | None:
        """The face that was found in `box` after `turns`, in the rotation that scores best."""
        around = box._replace(size_px=2.5 * box.size_px)
        scored = [
            (found.score + OTHER_TURN_MARGIN * (tried == turns), found)
            for tried in range(4)
            for found in self._near.find(image, tried, around)
            if found.overlaps(box)
        ]
        return max(scored)[1] if scored else None
