"""Passes every message from senders to subscribers, on each of the two lanes."""

from collections.abc import Iterable

import zmq

from headcue.broker.bridge import Bridge
from headcue.broker.ports import MAX_MESSAGE_BYTES, bind, forward, lane_sockets
from headcue.bus.keys import KeyFolder
from headcue.bus.service import Now, Out, Service
from headcue.bus.sockets import Context
from headcue.config.bus import BusSettings
from headcue.config.settings import Settings
from headcue.errors import UserError

REVOKING_S = 1.0
"""How often the allow-list is compared with who has been let in."""


class Broker(Service):
    def __init__(self, bus: BusSettings):
        self._bus = bus
        self._context: Context = zmq.Context()
        for lane in MAX_MESSAGE_BYTES:
            sockets = lane_sockets(self._context, lane)
            for socket, port in zip(sockets, bus.ports(lane), strict=True):
                bind(socket, bus.bind, port, "bus.bind")
            forward(*sockets)
        self._bridge = self._open_bridge()
        self.tick_s = REVOKING_S if self._bridge else None

    def tick(self, now: Now) -> Iterable[Out]:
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

    def _open_bridge(self) -> Bridge | None:
        return Bridge(self._bus, KeyFolder(self._bus.keys)) if self._bus.keys else None


def create(settings: Settings) -> Service:
    if settings.bus.key:
        raise UserError(
            "bus.key is for joining another machine's broker. Add `--without broker` to "
            "`headcue run`, or set bus.keys instead to let other machines join this one."
        )
    return Broker(settings.bus)
