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
        self._received_s, self._run = -math.inf, ""
        self._bystanders: set[int] = set()
        self.in_view: list[int] = []
        self.attended: int | None = None
        """The addressee or, until there is another, the last one: a person who is imitated turns
        far from the camera, and a head that looked away would lose them."""

    @property
    def addressee(self) -> int | None:
        return self._addressee.face_id

    @property
    def imitated(self) -> int | None:
        """Someone alone beside a camera may never face it, and is imitated all the same."""
        alone = len(self.in_view) == 1 and self.in_view[0] not in self._bystanders
        return self.in_view[0] if alone and self.addressee is None else self.attended

    def add(self, poses: Poses, steady_s: float) -> None:
        """`poses` are in the camera's axes, as the attention service has them."""
        if poses.run != self._run:
            self._clear()
        self._addressee.add(poses)
        self._received_s, self._run = steady_s, poses.run
        self.in_view = [face.face_id for face in poses.faces]
        if self.addressee is not None:
            self.attended = self.addressee
        if self.attended in self.in_view:
            self._bystanders = {other for other in self.in_view if other != self.attended}

    def expire(self, steady_s: float) -> None:
        if steady_s - self._received_s > SILENCE_S:
            self._clear()

    def may_answer(self, face_id: int) -> bool:
        return self._addressee.may_answer(face_id)

    def _clear(self) -> None:
        self._addressee.clear()
        self.in_view, self.attended, self._bystanders = [], None, set()
