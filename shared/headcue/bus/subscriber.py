"""Receiving from the bus."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import zmq

from headcue.bus.freshness import Freshness
from headcue.bus.meter import Meter
from headcue.bus.ownership import Ownership
from headcue.bus.service import Out
from headcue.bus.sockets import Context, Socket, connect, has_message
from headcue.config.bus import BusSettings
from headcue.messages.status import Flow
from headcue.messages.topics import Lane, Topic
from headcue.messages.wire import MalformedMessageError, Parts, decode

BATCH = 200
"""Messages taken from a lane at a time, so that a flood cannot keep a service from its ticks."""

log = logging.getLogger(__name__)


class Subscriber:
    """Gives the valid messages of each topic's owner: every event, and the newest fresh picture."""

    def __init__(self, context: Context, bus: BusSettings, topics: Iterable[Topic[Any]]):
        topics = set(topics)
        self.sockets: dict[Lane, Socket] = {
            lane: connect(context, zmq.SUB, lane, bus) for lane in {t.lane for t in topics}
        }
        self.meters: defaultdict[str, Meter] = defaultdict(Meter)
        self.malformed = 0
        self._ownership = Ownership()
        self._topics: set[Topic[Any]] = set()
        self._freshness: defaultdict[str, Freshness] = defaultdict(Freshness)
        self.listen_to(topics)

    def listen_to(self, topics: set[Topic[Any]]) -> None:
        """Change the subscriptions, within the lanes of the topics first given."""
        for topic in topics - self._topics:
            self.sockets[topic.lane].subscribe(topic.name)
            self.meters[topic.name].pause()
        for topic in self._topics - topics:
            self.sockets[topic.lane].unsubscribe(topic.name)
        self._topics = topics

    def take(self) -> list[Out]:
        """What has arrived, events first. Never waits."""
        taken = self._ownership.keep(self._decoded(self._drain("events")), time.monotonic())
        taken += self._newest_frames()
        for topic, message in taken:
            self.meters[topic.name].note(message)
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

    def _newest_frames(self) -> list[Out]:
        if not (arrived := self._drain("frames")):
            return []
        decoded: list[Out] = []
        found: set[bytes] = set()
        for parts in reversed(arrived):  # decoding copies the picture, so stop at the owner's
            if (name := bytes(parts[0])) not in found:
                for topic, frame in self._decoded([parts]):
                    decoded.insert(0, (topic, frame))
                    if self._ownership.owns(topic, frame.run):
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
        while socket is not None and len(arrived) < BATCH and has_message(socket):
            if lane == "frames":
                arrived.append([part.buffer for part in socket.recv_multipart(copy=False)])
            else:  # small enough that a copy is the cheaper
                arrived.append(socket.recv_multipart())
        return arrived

    def _decoded(self, arrived: Iterable[Parts]) -> list[Out]:
        messages: list[Out] = []
        for parts in arrived:
            try:
                topic, message = decode(parts)
            except MalformedMessageError as error:
                self.refuse(error)
            else:
                if topic in self._topics:
                    messages.append((topic, message))
        return messages
