"""Hiding what is left of the robot's motion in a pose, after its joints have been taken out.

Stamps jitter, a lens is never quite as stated, and a face that sweeps across the picture is tracked
less well. What remains is a spike in the most blurred frame, and a fraction of the robot's nod.
"""

from collections import deque

import numpy as np

from headcue.arrays import Array
from headcue.messages.pose import Face, Poses

SHARE = 0.2
"""The play in each angle, as a share of the robot's recent swing. More hides larger errors, and
takes more from a nod that the person makes meanwhile."""
RECENT_S = 0.5
CATCH_UP_S = 10.0
"""What the play has swallowed is given back this slowly, or it would look like a nod's return."""

_ANGLES = ("yaw_deg", "pitch_deg", "roll_deg")


class _Gear:
    """One face's angles, which trail the measured ones like a loose gear."""

    def __init__(self, face: Face, time_s: float) -> None:
        self._driving_deg = self._shown_deg = _angles_deg(face)
        self._recent_deg = deque([self._shown_deg] * 3, maxlen=3)
        self._gap_deg: Array = np.zeros(3)
        self._time_s = time_s

    def turn(self, face: Face, time_s: float, play_deg: float) -> Face:
        self._recent_deg.append(_angles_deg(face))
        driving = np.median(self._recent_deg, axis=0) if play_deg else self._recent_deg[-1]
        gap = self._gap_deg.clip(-play_deg, play_deg) + driving - self._driving_deg
        self._gap_deg = gap.clip(-play_deg, play_deg)
        shown = self._shown_deg + gap - self._gap_deg
        self._shown_deg = shown + (driving - shown) * min(
            abs(time_s - self._time_s) / CATCH_UP_S, 1
        )
        self._driving_deg, self._time_s = driving, time_s
        return face.model_copy(update=dict(zip(_ANGLES, self._shown_deg.tolist(), strict=True)))


class Slack:
    def __init__(self) -> None:
        self._gears: dict[int, _Gear] = {}

    def filter(self, poses: Poses, swing_deg: float) -> Poses:
        """With no swing, every change of the angles passes at once."""
        self._gears = {
            face.face_id: self._gears.get(face.face_id) or _Gear(face, poses.time_s)
            for face in poses.faces
        }
        faces = [
            self._gears[face.face_id].turn(face, poses.time_s, SHARE * swing_deg)
            for face in poses.faces
        ]
        return poses.model_copy(update={"faces": faces})


def _angles_deg(face: Face) -> Array:
    return np.array([getattr(face, name) for name in _ANGLES])
