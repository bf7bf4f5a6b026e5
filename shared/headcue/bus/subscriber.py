"""Receiving from the bus."""

import contextlib
import logging
import time
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, cast

import zmq

from headcue.bus import shared_frames
from headcue.bus.freshness import Freshness
from headcue.bus.meter import Meter
from headcue.bus.ownership import Ownership
from headcue.bus.service import Out
from headcue.bus.sockets import Context, Socket, connect, has_message, receive_parts
from headcue.config.bus import BusSettings
from headcue.messages.camera import Frame
from headcue.messages.status import Flow
from headcue.messages.topics import Lane, Topic
from headcue.messages.wire import MalformedMessageError, Parts, topic_of, unpack, validate

BATCH = 200
"""Messages taken from a lane at a time, so that a flood cannot keep a service from its ticks."""

log = logging.getLogger(__name__)


class Subscriber:
    """Gives the valid messages of each topic's owner: every event, and the newest fresh picture."""

    def __init__(
        self, context: Context, bus: BusSettings, topics: Iterable[Topic[Any]], batch: int = BATCH
    ):
        topics, self._batch = set(topics), batch
        self.sockets: dict[Lane, Socket] = {
            lane: connect(context, zmq.SUB, lane, bus) for lane in {t.lane for t in topics}
        }
        self.meters: defaultdict[str, Meter] = defaultdict(Meter)
        self.malformed = 0
        self._ownership = Ownership()
        self._topics: set[Topic[Any]] = set()
        self._freshness: defaultdict[str, Freshness] = defaultdict(Freshness)
        self._memories: dict[Topic[Any], shared_frames.FrameMemoryReader] = {}
        self.listen_to(topics)

    def listen_to(self, topics: set[Topic[Any]]) -> None:
        """Change the subscriptions, within the lanes of the topics first given."""
        for topic in topics - self._topics:
            self.sockets[topic.lane].subscribe(topic.name)
            self.meters[topic.name].pause()
        for topic in self._topics - topics:
            for prefix in self._prefixes(topic):
                self.sockets[topic.lane].unsubscribe(prefix)
            if memory := self._memories.pop(topic, None):
                memory.close()
        self._topics = topics

    def take(self) -> list[Out]:
        """What has arrived, events first. Never waits."""
        arrived = self._decoded(self._drain("events"))
        taken = self._ownership.keep(arrived, time.monotonic()) if arrived else []
        taken += self._newest_frames()
        now_s = time.monotonic()
        for topic, message in taken:
            self.meters[topic.name].note(message, now_s)
        return taken

    def flow(self, topic: Topic[Any]) -> Flow:
        flow = self.meters[topic.name].flow()
        flow.rivals = self._ownership.rivals(topic, time.monotonic())
        return flow

    def refuse(self, error: MalformedMessageError) -> None:
        self.malformed += 1
        if self.malformed.bit_count() == 1:  # the 1st, 2nd, 4th...: a flood cannot fill the log
            log.warning("Dropped malformed message number %d: %s", self.malformed, error)

    def close(self) -> None:
        for socket in self.sockets.values():
            socket.close()
        while self._memories:
            self._memories.popitem()[1].close()

    def _newest_frames(self) -> list[Out]:
        if not (arrived := self._drain("frames")):
            return []
        decoded: list[Out] = []
        found: set[bytes] = set()
        for parts in reversed(arrived):  # decoding copies the picture, so stop at the owner's
            if (name := bytes(parts[0])) not in found:
                for topic, frame in self._decoded([parts]):
                    decoded.insert(0, (topic, frame))
                    if self._ownership.owns(topic, frame.run) and not cast(Frame, frame).virtual:
                        found.add(name)
        newest = dict(self._ownership.keep(decoded, time.monotonic()))
        backlog = len(arrived) > len({(topic, frame.run) for topic, frame in decoded})
        return [
            (topic, frame)
            for topic, frame in newest.items()
            if self._freshness[topic.name].is_fresh(
                time.time() - frame.stamp, time.monotonic(), backlog
            )
        ]

    def _drain(self, lane: Lane) -> list[Parts]:
        arrived: list[Parts] = []
        socket = self.sockets.get(lane)
        while socket is not None and len(arrived) < self._batch and has_message(socket):
            arrived.append(receive_parts(socket))
        return arrived

    def _decoded(self, arrived: Iterable[Parts]) -> list[Out]:
        messages: list[Out] = []
        for parts in arrived:
            try:
                if notice := parts[0][: len(shared_frames.NOTICE)] == shared_frames.NOTICE:
                    parts = [parts[0][len(shared_frames.NOTICE) :], *parts[1:]]
                topic = topic_of(parts)
                fields = unpack(topic, parts)
                if topic.lane == "frames" and topic in self._topics and isinstance(fields, dict):
                    memory = self._follow_memory(topic, fields, notice)
                    if notice:
                        fields["data"] = memory and memory.read(fields)
                if not notice or (isinstance(fields, dict) and fields.get("data")):
                    message = validate(topic, fields)
                    if topic in self._topics:
                        messages.append((topic, message))
            except MalformedMessageError as error:
                self.refuse(error)
        return messages

    def _follow_memory(
        self, topic: Topic[Any], fields: dict[str, Any], notice: bool
    ) -> shared_frames.FrameMemoryReader | None:
        """The memory of this frame's sender, if it is within reach. Subscribes to suit."""
        known = self._memories.get(topic)
        if known and known.run == fields.get("run"):
            return known
        memory = None
        with contextlib.suppress(OSError):
            memory = shared_frames.FrameMemoryReader(fields)
        if memory or notice:
            before, socket = self._prefixes(topic), self.sockets[topic.lane]
            if known:
                self._memories.pop(topic).close()
            if memory:
                self._memories[topic] = memory
            for prefix in sorted(self._prefixes(topic) - before):
                socket.subscribe(prefix)
            for prefix in before - self._prefixes(topic):
                socket.unsubscribe(prefix)
        return memory

    def _prefixes(self, topic: Topic[Any]) -> set[bytes]:
        sharing = topic in self._memories
        return shared_frames.sharing_prefixes(topic) if sharing else {topic.name.encode()}
