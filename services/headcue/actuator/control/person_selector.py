"""Chooses the one face that the robot attends to."""

import math

from headcue.messages.pose import Face, Poses

SAME_PLACE_WIDTHS = 1.0
"""A new id this near to the lost face, in face widths, is the same person found again."""


class PersonSelector:
    """The nearest face is chosen, and kept until it has been gone for `hold_s`."""

    def __init__(self, hold_s: float) -> None:
        self._hold_s = hold_s
        self.face: Face | None = None
        self.seen_s = -math.inf
        self._others: set[int] = set()
        self._sender = ("", "")

    def select(self, poses: Poses, steady_s: float) -> Face | None:
        """This person's face in the message, if it is there."""
        if steady_s - self.seen_s > self._hold_s and not self._kept(poses):
            self.face = None
        face = self._kept(poses) or self._successor(poses)
        if face:
            self.face, self.seen_s, self._sender = face, steady_s, (poses.source, poses.run)
            self._others = {other.face_id for other in poses.faces if other is not face}
        return face

    def _kept(self, poses: Poses) -> Face | None:
        if self.face is None or (poses.source, poses.run) != self._sender:
            return None
        return next((face for face in poses.faces if face.face_id == self.face.face_id), None)

    def _successor(self, poses: Poses) -> Face | None:
        last = self.face
        if last is None:
            return max(poses.faces, key=lambda face: face.width_px, default=None)

        def distance_px(face: Face) -> float:
            return math.hypot(face.u_px - last.u_px, face.v_px - last.v_px)

        others = self._others if (poses.source, poses.run) == self._sender else set()
        newcomers = [face for face in poses.faces if face.face_id not in others]
        near = [face for face in newcomers if distance_px(face) < SAME_PLACE_WIDTHS * last.width_px]
        return min(near, key=distance_px, default=None)
