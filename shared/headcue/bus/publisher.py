"""Sending on the bus."""

import time
import uuid
from collections import defaultdict, deque
from collections.abc import Iterable
from typing import Any

import zmq

from headcue.bus import shared_frames
from headcue.bus.jpeg import compressed
from headcue.bus.meter import Meter
from headcue.bus.sockets import Context, connect, follow_subscriptions, send_parts
from headcue.config.bus import BusSettings
from headcue.messages.base import Message
from headcue.messages.camera import Frame
from headcue.messages.gesture import Gesture, Recap, Recapped
from headcue.messages.topics import TOPICS, Lane, Topic
from headcue.messages.wire import as_map, pack

RECAP_S = 60.0
RECAP_LENGTH = 1000
"""An outage that outlasts either loses gestures. Both make every recap larger."""
FLUSH_MS = 500
"""How long the last events may take to leave when the sender stops."""


class Publisher:
    """Fills in each message's envelope, and knows which topics have a subscriber."""

    def __init__(
        self,
        context: Context,
        bus: BusSettings,
        name: str,
        lanes: Iterable[Lane],
        run: str | None = None,
    ):
        self.name = name
        self.run = run or uuid.uuid4().hex[:12]
        self.sockets = {lane: connect(context, zmq.XPUB, lane, bus) for lane in set(lanes)}
        self.meters: defaultdict[str, Meter] = defaultdict(Meter)
        self.wanted: frozenset[str] = frozenset()
        self._prefixes: dict[Lane, set[bytes]] = {lane: set() for lane in self.sockets}
        self._memories: dict[str, shared_frames.FrameMemory] = {}
        self._remote = bus.key is not None
        self._shares = shared_frames.AVAILABLE and not self._remote
        self._started_s = time.monotonic()
        self._gestures: deque[tuple[float, str, dict[str, Any]]] = deque(maxlen=RECAP_LENGTH)
        self._gestures_sent = 0

    def read_subscriptions(self) -> None:
        """Bring `wanted` up to date."""
        changed = [
            follow_subscriptions(s, self._prefixes[lane]) for lane, s in self.sockets.items()
        ]
        if any(changed):
            self.wanted = frozenset(
                name
                for name, topic in TOPICS.items()
                if name.encode().startswith(tuple(self._prefixes.get(topic.lane, ())))
            )

    def send(self, topic: Topic[Any], message: Message) -> None:
        meter = self.meters[topic.name]
        envelope = {"source": self.name, "run": self.run, "seq": meter.count}
        message = message.model_copy(update=envelope)
        if isinstance(message, Gesture):
            message.order = self._gestures_sent
            self._gestures_sent += 1
            self._gestures.append((time.monotonic(), topic.name, as_map(message)))
        elif self._remote and isinstance(message, Frame):
            message = compressed(message)
        meter.note(message, time.monotonic())
        name, fields = topic.name.encode(), as_map(message)
        if self._shares and isinstance(message, Frame) and message.encoding == "bgr8":
            try:
                name = self._share(topic, fields)
            except OSError:  # such as a limit on the size of files, which counts for memory too
                self._shares = False
        send_parts(self.sockets[topic.lane], name, pack(fields))

    def _share(self, topic: Topic[Any], fields: dict[str, Any]) -> bytes:
        """Offer the memory, and use it if every subscriber can. Gives the message's first part."""
        name = topic.name.encode()
        if (memory := self._memories.get(topic.name)) is None:
            memory = self._memories[topic.name] = shared_frames.FrameMemory(self.run)
        fields[shared_frames.FIELD] = memory.address
        self.read_subscriptions()
        present, sharing = self._prefixes[topic.lane], shared_frames.sharing_prefixes(topic)
        if not sharing <= present or name.startswith(tuple(present - sharing)):
            return name
        memory.write(fields["seq"], fields["data"])
        fields["size"] = len(fields.pop("data"))
        return shared_frames.NOTICE + name

    def recap(self) -> Recap:
        now_s = time.monotonic()
        return Recap(
            stamp=time.time(),
            sent=self._gestures_sent,
            uptime_s=now_s - self._started_s,
            events=[
                Recapped(topic=topic, age_s=now_s - sent_s, message=fields)
                for sent_s, topic, fields in self._gestures
                if now_s - sent_s < RECAP_S
            ],
        )

    def close(self) -> None:
        for socket in self.sockets.values():
            socket.close(linger=FLUSH_MS)
        while self._memories:
            self._memories.popitem()[1].close()
