"""Receiving from the bus."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import zmq

from headcue.bus.freshness import Freshness
from headcue.bus.meter import Meter
from headcue.bus.service import Out
from headcue.bus.sockets import Context, Socket, connect, has_message
from headcue.config.bus import BusSettings
from headcue.messages.topics import Lane, Topic
from headcue.messages.wire import MalformedMessageError, Parts, decode

BATCH = 200
"""Messages taken from a lane at a time, so that a flood cannot keep a service from its ticks."""

log = logging.getLogger(__name__)


class Subscriber:
    """Gives validated messages: every event, and of pictures only the newest, if it is fresh."""

    def __init__(self, context: Context, bus: BusSettings, topics: Iterable[Topic[Any]]):
        topics = set(topics)
        self.sockets: dict[Lane, Socket] = {
            lane: connect(context, zmq.SUB, lane, bus) for lane in {t.lane for t in topics}
        }
        self.meters: defaultdict[str, Meter] = defaultdict(Meter)
        self.malformed = 0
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
        taken = self._decoded(self._drain("events"))
        frames = self._drain("frames")
        newest = {bytes(parts[0]): parts for parts in frames}
        backlog = len(frames) > len(newest)
        for topic, frame in self._decoded(newest.values()):
            lag_s = time.time() - frame.stamp
            if self._freshness[topic.name].is_fresh(lag_s, time.monotonic(), backlog):
                taken.append((topic, frame))
        for topic, message in taken:
            self.meters[topic.name].note(message)
        return taken

    def refuse(self, error: MalformedMessageError) -> None:
        self.malformed += 1
        if self.malformed.bit_count() == 1:  # the 1st, 2nd, 4th...: a flood cannot fill the log
            log.warning("Dropped malformed message number %d: %s", self.malformed, error)

    def close(self) -> None:
        for socket in self.sockets.values():
            socket.close()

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
