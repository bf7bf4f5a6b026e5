"""Passes every message from senders to subscribers, on each of the two lanes.

It also remembers the gesture detector, so that a program that starts later learns of its death.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import zmq

from headcue.broker.ports import MAX_MESSAGE_BYTES, bind, forward, lane_sockets
from headcue.bus.detector_monitor import DetectorMonitor
from headcue.bus.keys import KeyFolder
from headcue.bus.service import Now, Out, Service
from headcue.bus.sockets import Context
from headcue.config.bus import BusSettings
from headcue.config.settings import Settings
from headcue.errors import UserError
from headcue.messages.base import Message
from headcue.messages.topics import GESTURES, HEARTBEAT, Topic

if TYPE_CHECKING:
    from headcue.broker.bridge import Bridge


class Broker(Service):
    subscribes = (HEARTBEAT, *GESTURES)
    tick_s = 0.5
    reads_at_ticks = True

    def __init__(self, bus: BusSettings):
        self._bus = bus
        self._context: Context = zmq.Context()
        for lane in MAX_MESSAGE_BYTES:
            sockets = lane_sockets(self._context, lane)
            for socket, port in zip(sockets, bus.ports(lane), strict=True):
                bind(socket, bus.bind, port, "bus.bind")
            forward(*sockets)
        self._bridge = self._open_bridge()
        self._monitor = DetectorMonitor()
        self._arrived: list[Message] = []
        self._detector_stopped = False

    def unsubscribed(self) -> Sequence[Topic[Any]]:
        """Gestures matter only as the sign of a replacement. Senders wait for a real subscriber."""
        return () if self._detector_stopped else GESTURES

    def handle(self, topic: Topic[Any], message: Any) -> Iterable[Out]:
        self._arrived.append(message)
        return ()

    def tick(self, now: Now) -> Iterable[Out]:
        for message in self._arrived:
            self._monitor.note(message, now.steady_s)
        self._arrived.clear()
        self.detector = self._monitor.last_heard(now.steady_s)
        self._detector_stopped = self._monitor.has_stopped(now.steady_s)
        if self._bridge and self._bridge.admitted_a_revoked_key():
            # ZeroMQ cannot drop one peer. All are dropped, and those still allowed come back.
            self._bridge.close()
            self._bridge = None
            self._bridge = self._open_bridge()
        return ()

    def close(self) -> Iterable[Out]:
        if self._bridge:
            self._bridge.close()
        self._context.term()
        return ()

    def _open_bridge(self) -> "Bridge | None":
        if not self._bus.keys:
            return None
        from headcue.broker.bridge import Bridge

        return Bridge(self._bus, KeyFolder(self._bus.keys))


def create(settings: Settings) -> Service:
    if settings.bus.key:
        raise UserError(
            "bus.key is for joining another machine's broker. Add `--without broker` to "
            "`headcue run`, or set bus.keys instead to let other machines join this one."
        )
    return Broker(settings.bus)
