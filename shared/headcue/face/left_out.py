"""The faces beyond `pose.max_faces`. The nearest are followed, and the others are counted."""

from collections.abc import Mapping

from headcue.face.networks.detector import Box

NEARER = 1.2
"""A face takes a followed one's place if it is this many times as large. At 1, two people at the
same distance would keep changing places."""


def displaced_by(box: Box, followed: Mapping[int, Box]) -> int | None:
    """The id of the furthest followed face, if the one in `box` is clearly nearer."""
    furthest = min(followed, key=lambda face_id: followed[face_id].size_px)
    return furthest if box.size_px > NEARER * followed[furthest].size_px else None
