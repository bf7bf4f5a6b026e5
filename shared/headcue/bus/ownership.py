"""One sender owns a topic: a subscriber keeps to that sender's run, and names any other.

Leader election covers only copies of headcue's own services. This covers every program, since it
needs nothing but the envelope. No sockets, no clock.
"""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from headcue.bus.service import Out
from headcue.messages.base import Message
from headcue.messages.camera import Frame
from headcue.messages.gesture import Gesture, GestureEnded, Recap
from headcue.messages.topics import GESTURE_NOD, GESTURES, HEARTBEAT, RECAP, Topic

HANDOVER_S = 1.0
"""An owner that is silent for this long loses the topic, until it returns. With less, a hiccup
lets another sender's messages in."""
RIVAL_S, GESTURE_RIVAL_S = 2.0, 10.0
"""How long after its last message a rival is still named. Gestures are sparse."""
MAX_SENDERS = 16


@dataclass
class _Sender:
    source: str
    first: int
    """The number of its first message among all that arrived. `last` is that of its latest."""
    last: int = 0
    received_s: float = 0.0
    stamp: float = 0.0
    replay: bool = True
    """It has sent nothing but replayed messages."""
    virtual: bool = False
    """It is a virtual robot's camera."""
    admitted: bool = False

    @property
    def rank(self) -> tuple[bool, bool, int]:
        """The lowest owns the topic: a live sender before a replay, a real camera before a
        virtual one, and then the earliest."""
        return self.replay, self.virtual, self.first


class Ownership:
    def __init__(self) -> None:
        self._senders: defaultdict[str, dict[str, _Sender]] = defaultdict(dict)
        self._owners: dict[str, str] = {}
        self._count = 0

    def keep(self, arrived: Sequence[Out], steady_s: float) -> list[Out]:
        """Those of the messages that their topic's owner sent."""
        for topic, message in arrived:  # after a stall, the owner's may be further down the queue
            if sender := self._senders[_group(topic)].get(message.run):
                sender.received_s = steady_s
        return [out for out in arrived if self._admit(*out, steady_s)]

    def owns(self, topic: Topic[Any], run: str) -> bool:
        """Whether the topic's last message to be let through was of that run."""
        return self._owners.get(_group(topic)) == run

    def rivals(self, topic: Topic[Any], steady_s: float) -> list[str]:
        """The names of those who lately sent the topic at the same time as its owner."""
        window_s = GESTURE_RIVAL_S if _group(topic) == GESTURE_NOD.name else RIVAL_S
        senders = self._senders[_group(topic)].values()
        recent = [s for s in senders if steady_s - s.received_s < window_s and not s.virtual]
        names = {
            f"a replay of {rival.source}" if rival.replay else rival.source
            for rival, owner in itertools.permutations(recent, 2)
            if owner.rank < rival.rank and rival.first < owner.last and owner.first < rival.last
        }
        return sorted(names)

    def _admit(self, topic: Topic[Any], message: Message, steady_s: float) -> bool:
        if topic.sender == "anyone" or topic is HEARTBEAT:
            return True
        self._count += 1
        senders = self._senders[_group(topic)]
        if (sender := senders.get(message.run)) is None:
            if len(senders) == MAX_SENDERS:
                del senders[min(senders, key=lambda run: senders[run].last)]
            sender = senders[message.run] = _Sender(message.source, self._count)
        sender.last, sender.received_s, sender.stamp = self._count, steady_s, message.stamp
        sender.replay &= message.origin == "replay"
        sender.virtual = isinstance(message, Frame) and bool(message.virtual)
        if isinstance(message, GestureEnded) and sender.admitted:
            return True  # its announcement was let through
        if any(_blocks(other, sender, message) for other in senders.values()):
            return False
        sender.admitted, self._owners[_group(topic)] = True, message.run
        return True


def _blocks(other: _Sender, sender: _Sender, message: Message) -> bool:
    """Whether `other` holds the topic against the sender of this message."""
    silent_s = sender.received_s - other.received_s
    if isinstance(message, Gesture | Recap):  # these may have waited unread for any time
        silent_s = max(silent_s, message.stamp - other.stamp)
    if other.rank >= sender.rank or silent_s >= HANDOVER_S:
        return False
    # A new run under the same name is a restart, unless the old run is heard again. That benefit
    # of the doubt is not for an unnumbered gesture: a single wrong one is a wrong answer.
    restarted = (other.source, other.replay) == (sender.source, sender.replay)
    if isinstance(message, Gesture) and message.order is None and not sender.replay:
        restarted = False
    return not (restarted and other.last < sender.first)


def _group(topic: Topic[Any]) -> str:
    """A detector's topics have one owner, whose recaps show that it is there between gestures."""
    return GESTURE_NOD.name if topic in GESTURES or topic is RECAP else topic.name
