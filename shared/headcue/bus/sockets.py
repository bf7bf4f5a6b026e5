"""How every socket on the bus is made and connected."""

import zmq

from headcue.config.bus import BusSettings
from headcue.messages.topics import Lane

Socket = zmq.Socket[bytes]
Context = zmq.Context[Socket]

QUEUE_LENGTH: dict[Lane, int] = {"events": 2000, "frames": 4}
"""Messages that wait for one slow reader. More would cost memory; fewer, messages."""
DEAD_PEER_S = 3
"""A peer that answers nothing for this long is dropped, so that a broken link is made anew."""


def new_socket(context: Context, kind: int, lane: Lane) -> Socket:
    socket = context.socket(kind)
    socket.setsockopt(zmq.SNDHWM if kind == zmq.XPUB else zmq.RCVHWM, QUEUE_LENGTH[lane])
    socket.linger = 0
    socket.tcp_keepalive = socket.tcp_keepalive_idle = socket.tcp_keepalive_intvl = 1
    socket.tcp_keepalive_cnt = DEAD_PEER_S
    socket.tcp_maxrt = socket.connect_timeout = DEAD_PEER_S * 1000
    return socket


def connect(context: Context, kind: int, lane: Lane, bus: BusSettings) -> Socket:
    """An XPUB to send with, or a SUB. The broker need not be there yet."""
    socket = new_socket(context, kind, lane)
    for_senders, for_subscribers = bus.ports(lane)
    if kind == zmq.XPUB:
        socket.immediate = 1  # queue nothing through an outage: it would be stale
    socket.connect(f"tcp://{bus.host}:{for_senders if kind == zmq.XPUB else for_subscribers}")
    return socket


def has_message(socket: Socket) -> bool:
    return bool(int(socket.getsockopt(zmq.EVENTS)) & zmq.POLLIN)
