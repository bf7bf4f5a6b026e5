"""Hiding what is left of the robot's motion in a pose, after its joints have been taken out.

Stamps jitter, a lens is never quite as stated, and a face that sweeps across the picture is tracked
less well. What remains has the shape of the robot's nod and a fraction of its size.
"""

from headcue.messages.pose import Face

SHARE = 0.15
"""The play in each angle, as a share of the robot's recent swing. More hides larger errors, and
takes more from a nod that the person makes meanwhile."""
RECENT_S = 0.5


class Slack:
    """Each angle trails the measured one like a loose gear, tight while the robot rests."""

    def __init__(self) -> None:
        self._last: dict[int, Face] = {}

    def filter(self, faces: list[Face], swing_deg: float) -> list[Face]:
        play_deg = SHARE * swing_deg
        held = []
        for face in faces:
            last, angles = self._last.get(face.face_id, face), {}
            for name in ("yaw_deg", "pitch_deg", "roll_deg"):
                seen_deg = getattr(face, name)
                angles[name] = min(
                    max(getattr(last, name), seen_deg - play_deg), seen_deg + play_deg
                )
            held.append(face.model_copy(update=angles))
        self._last = {face.face_id: face for face in held}
        return held
