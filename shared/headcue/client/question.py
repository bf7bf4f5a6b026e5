"""What became of a yes-or-no question. No sockets, no clock."""

import math
from dataclasses import dataclass
from typing import Literal

from headcue.bus.service import Now
from headcue.messages.base import Message
from headcue.messages.gesture import Gesture, GestureEnded
from headcue.messages.pose import Poses

Reply = Literal["yes", "no", "no answer", "nobody visible"]

EARLY_S = 0.15
"""A detector may place a gesture's start this much early. A prompt answer must still count."""
SIGHTING_S = 0.5
"""A pose with a face in it vouches for at most this long."""
SEEN_SHARE = 0.5
"""Someone seen for less of the wait than this may well have answered out of sight."""
MAX_LAG_S, LAG_POSES = 0.5, 5
"""If even the quickest of this many poses seems older, the camera's clock is taken to be off."""
BACKLOG_S = 0.005
"""Poses that come closer together than this have waited unread, and say nothing about clocks."""


@dataclass(frozen=True)
class Answer:
    reply: Reply
    gesture: Gesture | None = None
    """The nod or the shake, for `yes` and `no`."""

    def __bool__(self) -> bool:
        """So that `if answer:` takes nothing but a nod for consent."""
        return self.reply == "yes"


def began_stamp(gesture: Gesture) -> float:
    """When an announced gesture began, in UTC seconds. Its `stamp` is when it was recognised."""
    return gesture.stamp - max(0.0, gesture.detected_s - gesture.start_s)


class Question:
    """`since` is when it was asked, in UTC seconds. By default, now."""

    def __init__(self, now: Now, since: float | None = None, face_id: int | None = None):
        self._since = now.stamp if since is None else since
        self._face_id = face_id
        self._asked_s = self._posed_s = now.steady_s
        self._seen_s = 0.0
        self._least_lag_s = math.inf
        self._live_poses = 0

    def hear(self, message: Message, now: Now) -> Answer | None:
        """The answer, if this message is one."""
        if isinstance(message, Poses):
            if any(self._face_id in (None, face.face_id) for face in message.faces):
                self._seen_s += min(now.steady_s - self._posed_s, SIGHTING_S)
            self._live_poses += now.steady_s - self._posed_s > BACKLOG_S
            self._posed_s = now.steady_s
            self._least_lag_s = min(self._least_lag_s, now.stamp - message.stamp)
        elif (
            isinstance(message, Gesture)
            and not isinstance(message, GestureEnded)
            and self._face_id in (None, message.face_id)
            and min(began_stamp(message) + EARLY_S, message.stamp)
            >= self._since - self._clock_error_s(message, now)
        ):
            return Answer("yes" if message.kind == "nod" else "no", message)
        return None

    def give_up(self, now: Now) -> Answer:
        seen = self._seen_s > SEEN_SHARE * (now.steady_s - self._asked_s)
        return Answer("no answer" if seen else "nobody visible")

    def _clock_error_s(self, gesture: Gesture, now: Now) -> float:
        """How far the camera's clock is behind ours. Nothing can arrive before it is stamped."""
        lag_s = min(self._least_lag_s, now.stamp - gesture.stamp)
        behind = lag_s > MAX_LAG_S and self._live_poses >= LAG_POSES
        return lag_s if lag_s < 0 or behind else 0.0
