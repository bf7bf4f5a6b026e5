"""How every socket on the bus is made and connected."""

import sys
from pathlib import Path

import zmq

from headcue.bus.keys import ClientKey
from headcue.config.bus import BusSettings
from headcue.errors import UserError
from headcue.messages.topics import Lane

Socket = zmq.Socket[bytes]
Context = zmq.Context[Socket]

QUEUE_LENGTH: dict[Lane, int] = {"events": 2000, "frames": 4}
"""Messages that wait for one slow reader. A longer queue costs memory; a shorter loses messages."""
DEAD_PEER_S = 3
"""A peer that answers nothing for this long is dropped, so that a broken link is made anew."""
REMOTE_BUFFER_BYTES = 2**16
"""Left to itself, TCP would queue seconds of pictures for a slow link. Less limits the rate."""

# Arithmetic on pyzmq's enums, as in its calls for whole messages, costs more than ZeroMQ's work.
_POLLIN, _SNDMORE = int(zmq.POLLIN), int(zmq.SNDMORE)
_COPY_BYTES = 2**16
"""A smaller part is cheaper to copy than to track."""


def new_socket(context: Context, kind: int, lane: Lane) -> Socket:
    socket = context.socket(kind)
    socket.setsockopt(zmq.SNDHWM if kind == zmq.XPUB else zmq.RCVHWM, QUEUE_LENGTH[lane])
    socket.linger = 0
    socket.tcp_keepalive = socket.tcp_keepalive_idle = socket.tcp_keepalive_intvl = 1
    socket.tcp_keepalive_cnt = DEAD_PEER_S
    socket.connect_timeout = DEAD_PEER_S * 1000
    if sys.platform != "win32":  # Wine refuses the option, and ZeroMQ then drops the connection
        socket.tcp_maxrt = DEAD_PEER_S * 1000
    return socket


def connect(context: Context, kind: int, lane: Lane, bus: BusSettings) -> Socket:
    """An XPUB to send with, or a SUB. The broker need not be there yet."""
    key = bus.key and _key_for(kind, lane, bus.key)
    socket = new_socket(context, kind, lane)
    if key:
        socket.curve_publickey = key.public_key.encode()
        socket.curve_secretkey = key.secret_key.encode()
        socket.curve_serverkey = key.broker_public_key.encode()
        socket.sndbuf = REMOTE_BUFFER_BYTES
    if kind == zmq.XPUB:
        socket.immediate = 1  # queue nothing through an outage: it would be stale
    for_senders, for_subscribers = bus.ports(lane, remote=bool(key))
    socket.connect(f"tcp://{bus.host}:{for_senders if kind == zmq.XPUB else for_subscribers}")
    return socket


def has_message(socket: Socket) -> bool:
    return bool(int(socket.getsockopt(zmq.EVENTS)) & _POLLIN)


def send_parts(socket: Socket, name: bytes, body: bytes) -> None:
    socket.send(name, _SNDMORE)
    socket.send(body, 0, copy=len(body) < _COPY_BYTES)


def receive_parts(socket: Socket) -> list[memoryview]:
    parts = [socket.recv(copy=False)]
    while parts[-1].more:
        parts.append(socket.recv(copy=False))
    return [part.buffer for part in parts]


def follow_subscriptions(socket: Socket, prefixes: set[bytes]) -> bool:
    """Bring an XPUB's set of subscriptions up to date. Returns whether any changed."""
    changed = False
    while has_message(socket):
        note, changed = socket.recv(), True
        if note[:1] == b"\1":
            prefixes.add(note[1:])
        elif note[:1] == b"\0":
            prefixes.discard(note[1:])
    return changed


def _key_for(kind: int, lane: Lane, path: Path) -> ClientKey:
    key = ClientKey.read(path)
    if key.listen_only and (kind == zmq.XPUB or lane == "frames"):
        raise UserError(
            f"The key {path} is listen-only: it neither sends nor gets pictures. "
            "Make another with `headcue keys add NAME --full`."
        )
    return key
