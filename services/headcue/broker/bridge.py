"""The encrypted ports for other machines, joined to the plain ones as one more peer."""

import asyncio
import contextlib
import threading
from dataclasses import dataclass
from typing import cast

import zmq
from zmq.auth import Authenticator

from headcue.broker.ports import MAX_MESSAGE_BYTES, bind, forward, lane_sockets
from headcue.bus.jpeg import compressed
from headcue.bus.keys import KeyFolder
from headcue.bus.sockets import REMOTE_BUFFER_BYTES, Context, Socket, connect
from headcue.config.bus import BusSettings
from headcue.messages.camera import Frame
from headcue.messages.topics import TOPICS
from headcue.messages.wire import MalformedMessageError, decode, encode

LISTEN, FULL = "listen", "full"
"""ZAP domains. Only the events lane's port for subscribers is in the first."""
_PICTURE_TOPICS = {name.encode() for name, topic in TOPICS.items() if topic.model is Frame}


@dataclass
class _AllowList:
    """Answers the authenticator for one domain, and remembers whom it let in."""

    keys: KeyFolder
    domain: str

    def __post_init__(self) -> None:
        self.admitted: set[bytes] = set()

    def allowed(self) -> set[bytes]:
        return {
            permit.public_key.encode()
            for permit in self.keys.permits().values()
            if self.domain == LISTEN or not permit.listen_only
        }

    def callback(self, domain: str, key: bytes) -> bool:
        if accepted := key in self.allowed():
            self.admitted = self.admitted | {key}  # another thread reads it
        return accepted


class Bridge:
    def __init__(self, bus: BusSettings, keys: KeyFolder):
        secret = keys.broker_key().secret_key.encode()
        self._context: Context = zmq.Context()
        self._allow_lists = [_AllowList(keys, LISTEN), _AllowList(keys, FULL)]
        authenticator = Authenticator(self._context)
        for allow_list in self._allow_lists:
            authenticator.configure_curve_callback(allow_list.domain, allow_list)
        authenticator.start()
        threading.Thread(target=_authenticate, args=[authenticator], daemon=True).start()
        for lane in MAX_MESSAGE_BYTES:
            senders, subscribers = sockets = lane_sockets(self._context, lane)
            for socket, port in zip(sockets, bus.ports(lane, remote=True), strict=True):
                domain = LISTEN if socket is subscribers and lane == "events" else FULL
                socket.curve_secretkey, socket.curve_server = secret, True
                socket.zap_domain, socket.zap_enforce_domain = domain.encode(), True
                socket.sndbuf = REMOTE_BUFFER_BYTES
                bind(socket, bus.remote_bind, port, "bus.remote_bind")
            forward(senders, connect(self._context, zmq.XPUB, lane, bus))
            local = connect(self._context, zmq.XSUB, lane, bus)
            forward(local, subscribers, _send_out)

    def admitted_a_revoked_key(self) -> bool:
        return any(
            not allow_list.admitted <= allow_list.allowed() for allow_list in self._allow_lists
        )

    def close(self) -> None:
        self._context.term()


def _authenticate(authenticator: Authenticator) -> None:
    """Until the context is terminated. pyzmq's own thread cannot poll in Windows' event loop."""
    with (
        authenticator.zap_socket as requests,
        asyncio.Runner() as loop,
        contextlib.suppress(zmq.ContextTerminated),
    ):
        while True:
            loop.run(authenticator.handle_zap_message(requests.recv_multipart()))


def _send_out(local: Socket, subscribers: Socket) -> None:
    """Unlike a plain proxy, this lets nothing but subscriptions in, and no raw picture out."""
    poller = zmq.Poller()
    for socket in (local, subscribers):
        poller.register(socket, zmq.POLLIN)
    while True:
        for socket, _ in poller.poll():
            if socket is local:
                with contextlib.suppress(MalformedMessageError):
                    subscribers.send_multipart(_for_the_link(local.recv_multipart()))
            elif (note := subscribers.recv())[:1] in (b"\0", b"\1"):
                local.send(note)


def _for_the_link(parts: list[bytes]) -> list[bytes]:
    if parts[0] not in _PICTURE_TOPICS:
        return parts
    topic, frame = decode(parts)
    return encode(topic, compressed(cast(Frame, frame)))
