"""Who is in view on one pose topic, and whom of them the robot attends to."""

import math

from headcue.dialogue.addressee import Addressee
from headcue.messages.pose import Poses

SILENCE_S = 1.0
"""Poses that stopped this long ago say nothing about who is there."""


class People:
    """It works the addressee out from the poses, so the attention service need not run."""

    def __init__(self) -> None:
        self._addressee = Addressee()
        self._received_s = -math.inf
        self.in_view: list[int] = []
        self.attended: int | None = None
        """The addressee or, until there is another, the last one: a person who is imitated turns
        far from the camera, and a head that looked away would lose them."""

    def add(self, poses: Poses, steady_s: float) -> None:
        """`poses` are in the camera's axes, as the attention service has them."""
        self._addressee.add(poses)
        self._received_s, self.in_view = steady_s, [face.face_id for face in poses.faces]
        if self._addressee.face_id is not None or not poses.faces:
            self.attended = self._addressee.face_id

    def expire(self, steady_s: float) -> None:
        if steady_s - self._received_s > SILENCE_S:
            self._addressee.clear()
            self.in_view, self.attended = [], None

    @property
    def imitated(self) -> int | None:
        """Someone alone beside a camera may never face it, and is imitated all the same."""
        alone = self.attended is None and len(self.in_view) == 1
        return self.in_view[0] if alone else self.attended

    def may_answer(self, face_id: int) -> bool:
        return self._addressee.may_answer(face_id)
