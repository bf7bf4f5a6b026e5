"""Passes every message from senders to subscribers, on each of the two lanes."""

import contextlib
import threading
from collections.abc import Iterable

import zmq

from headcue.bus.service import Out, Service
from headcue.bus.sockets import Context, Socket, new_socket
from headcue.config.bus import BusSettings
from headcue.config.settings import Settings
from headcue.errors import UserError
from headcue.messages.camera import MAX_SIDE_PX
from headcue.messages.topics import Lane

MAX_MESSAGE_BYTES: dict[Lane, int] = {"events": 2**20, "frames": 3 * MAX_SIDE_PX**2 + 2**12}
"""The sender of a larger message is disconnected. Set on a subscriber, this would deafen it."""
MAX_SUBSCRIPTION_BYTES = 2**12


class Broker(Service):
    def __init__(self, bus: BusSettings):
        self._context: Context = zmq.Context()
        for lane, limit in MAX_MESSAGE_BYTES.items():
            senders = new_socket(self._context, zmq.XSUB, lane)
            subscribers = new_socket(self._context, zmq.XPUB, lane)
            senders.maxmsgsize, subscribers.maxmsgsize = limit, MAX_SUBSCRIPTION_BYTES
            for socket, port in zip((senders, subscribers), bus.ports(lane), strict=True):
                _bind(socket, bus.bind, port)
            threading.Thread(target=_forward, args=(senders, subscribers), daemon=True).start()

    def close(self) -> Iterable[Out]:
        self._context.term()
        return ()


def _bind(socket: Socket, interface: str, port: int) -> None:
    try:
        socket.bind(f"tcp://{interface}:{port}")
    except zmq.ZMQError as error:
        if error.errno == zmq.EADDRINUSE:
            raise UserError(
                f"Port {port} is in use. Stop the program that has it (another headcue?), "
                "or choose other ports in the bus settings."
            ) from None
        raise UserError(
            f"Cannot listen on {interface}:{port}: {zmq.strerror(error.errno or 0)}. "
            "Set bus.bind to an address of this machine."
        ) from None


def _forward(senders: Socket, subscribers: Socket) -> None:
    with senders, subscribers, contextlib.suppress(zmq.ContextTerminated):
        zmq.proxy(senders, subscribers)


def create(settings: Settings) -> Service:
    return Broker(settings.bus)
