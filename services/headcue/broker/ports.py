"""The broker's listening sockets, and the threads that pass messages between them."""

import contextlib
import threading
from collections.abc import Callable

import zmq

from headcue.bus.sockets import Context, Socket, new_socket
from headcue.errors import UserError
from headcue.messages.camera import MAX_SIDE_PX
from headcue.messages.topics import Lane

MAX_MESSAGE_BYTES: dict[Lane, int] = {"events": 2**20, "frames": 3 * MAX_SIDE_PX**2 + 2**12}
"""The sender of a larger message is disconnected. A subscriber with this limit would stop
receiving for good."""
MAX_SUBSCRIPTION_BYTES = 2**12


def lane_sockets(context: Context, lane: Lane) -> tuple[Socket, Socket]:
    """One for senders and one for subscribers, not yet bound."""
    senders, subscribers = new_socket(context, zmq.XSUB, lane), new_socket(context, zmq.XPUB, lane)
    senders.maxmsgsize, subscribers.maxmsgsize = MAX_MESSAGE_BYTES[lane], MAX_SUBSCRIPTION_BYTES
    return senders, subscribers


def bind(socket: Socket, interface: str, port: int, setting: str) -> None:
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
            f"Set {setting} to an address of this machine, and use ports from 1024 up."
        ) from None


def forward(
    senders: Socket, subscribers: Socket, loop: Callable[[Socket, Socket], object] = zmq.proxy
) -> None:
    """Run `loop` in a thread until the sockets' context is terminated."""

    def work() -> None:
        with senders, subscribers, contextlib.suppress(zmq.ContextTerminated):
            loop(senders, subscribers)

    threading.Thread(target=work, daemon=True).start()
