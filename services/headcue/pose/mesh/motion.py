"""How far a head has moved between two poses, and from which side it is seen."""

import math
from typing import NamedTuple

from headcue.face.fit import HeadPose
from headcue.geometry.angles import angle_between_deg

NECK_MM = 200.0
"""Less notices more of a turn that alignment missed, and asks for more key frames."""
MAX_MISSED = 5.0
"""A shift beyond so many times the change of aspect is the camera's doing, and not the neck's."""


class PoseChange(NamedTuple):
    turn_deg: float
    shift_mm: float
    """Across the picture."""
    aspect_deg: float
    """The change in the side from which the head is seen. A camera's own turn makes none."""

    @property
    def size_deg(self) -> float:
        """The turn, or the turn about the neck that would shift the face as far, if that is more.

        Alignment can miss much of a turn, when hair or shadows move with it, but never the shift.
        """
        shift_deg = min(math.degrees(self.shift_mm / NECK_MM), MAX_MISSED * self.aspect_deg)
        return max(self.turn_deg, shift_deg)


def pose_change(before: HeadPose, after: HeadPose) -> PoseChange:
    return PoseChange(
        angle_between_deg(before.rotation, after.rotation),
        math.dist(before.position_mm[:2].tolist(), after.position_mm[:2].tolist()),
        math.degrees(math.dist(_aspect(before), _aspect(after))),
    )


def off_frontal_deg(pose: HeadPose) -> float:
    """The angle between where the face points and the camera."""
    return math.degrees(math.acos(max(-1, min(_aspect(pose)[2], 1))))


def _aspect(pose: HeadPose) -> list[float]:
    x, y, z = (pose.position_mm @ pose.rotation).tolist()
    distance_mm = math.hypot(x, y, z)
    return [x / distance_mm, y / distance_mm, z / distance_mm]
