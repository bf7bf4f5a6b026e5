"""Connections that deliver nothing late: what is unsent after an outage is thrown away."""

import json
import socket
import struct
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import Any
from urllib.parse import urlsplit

from websockets.sync.client import connect

from headcue.actuator.drivers.thread_link import FEEDBACK_TIMEOUT_S
from headcue.actuator.profile import Profile
from headcue.errors import UserError
from headcue.urls import redact

CONNECT_TIMEOUT_S = 3.0


def address_of(profile: Profile, usual_port: int) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urlsplit(f"//{profile.address}")
        if parts.hostname and not parts.path:
            return parts.hostname, parts.port or usual_port
    given = redact(profile.address) if profile.address else "none"
    raise UserError(
        f"The robot {profile.name} has no usable address ({given}). "
        "Set actuator.address to HOST or HOST:PORT."
    )


def open_tcp(address: tuple[str, int]) -> socket.socket:
    tcp = socket.create_connection(address, CONNECT_TIMEOUT_S)
    tcp.settimeout(FEEDBACK_TIMEOUT_S)
    tcp.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    tcp.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    if sys.platform == "linux":  # gives up on bytes that the robot has not acknowledged
        tcp.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, int(FEEDBACK_TIMEOUT_S * 1000))
    return tcp


class JsonSocket:
    """A WebSocket that carries JSON, and closes with `stack`."""

    def __init__(self, stack: ExitStack, address: tuple[str, int], path: str) -> None:
        tcp = stack.enter_context(open_tcp(address))
        host = tcp.getpeername()[0]  # Reachy Mini's daemon refuses most names as Host
        self._socket = stack.enter_context(
            connect(
                f"ws://{f'[{host}]' if ':' in host else host}:{address[1]}{path}",
                sock=tcp,
                compression=None,
                open_timeout=CONNECT_TIMEOUT_S,
                close_timeout=0.1,
                ping_interval=None,
            )
        )

    def send(self, message: dict[str, Any]) -> None:
        self._socket.send(json.dumps(message))

    def received(self) -> Iterator[Any]:
        """What has arrived so far."""
        with suppress(TimeoutError):
            while True:
                yield json.loads(self._socket.recv(timeout=0))
