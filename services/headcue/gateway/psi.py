"""Publishes for Microsoft psi's `NetMQSource` with `MessagePackFormat`."""

import asyncio
import hmac
from typing import Any

import msgpack
import zmq
import zmq.asyncio

from headcue.bus.sockets import QUEUE_LENGTH
from headcue.config.gateway import GatewaySettings
from headcue.errors import UserError
from headcue.gateway.hub import Hub
from headcue.gateway.messages import EVENTS
from headcue.messages.base import Message
from headcue.messages.wire import as_map

UNIX_EPOCH_TICKS = 621_355_968_000_000_000
LAST_TICK = 3_155_378_975_999_999_999
"""Of .NET's DateTime, which counts 100 ns from the year 1."""
MAX_SUBSCRIPTION_BYTES = 1024


class Envelopes:
    """psi refuses a stream whose times do not rise, as those of two faces in a frame would not."""

    def __init__(self) -> None:
        self._last_ticks: dict[str, int] = {}

    def wrap(self, topic: str, message: Message) -> dict[str, Any] | None:
        """None for a stamp that is no date."""
        ticks = UNIX_EPOCH_TICKS + message.stamp * 1e7
        if not 0 <= ticks < LAST_TICK:
            return None
        ticks = max(
            UNIX_EPOCH_TICKS + round(message.stamp * 1e7), self._last_ticks.get(topic, 0) + 1
        )
        self._last_ticks[topic] = ticks
        return {"message": as_map(message), "originatingTime": ticks}


class PsiPublisher:
    """psi cannot log in. So with a token, a topic is `TOKEN/topic`, and nothing else is served."""

    def __init__(self, settings: GatewaySettings):
        self._topics = {*EVENTS, settings.input}
        self._prefix = f"{settings.token}/" if settings.token else ""
        self._socket = socket = zmq.asyncio.Context().socket(zmq.XPUB)
        socket.linger, socket.xpub_manual = 0, 1
        socket.sndhwm, socket.maxmsgsize = QUEUE_LENGTH["events"], MAX_SUBSCRIPTION_BYTES
        socket.ipv6 = settings.bind.version == 6
        address = f"[{settings.bind}]" if settings.bind.version == 6 else settings.bind
        try:
            socket.bind(f"tcp://{address}:{settings.psi_port}")
        except zmq.ZMQError as error:
            socket.close()
            raise UserError(
                f"Cannot listen on port {settings.psi_port}: {zmq.strerror(error.errno or 0)}. "
                "Choose another gateway.psi_port."
            ) from None

    async def run(self, hub: Hub) -> None:
        with self._socket:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._admit())
                tasks.create_task(self._publish(hub))

    async def _admit(self) -> None:
        prefix = self._prefix.encode()
        while True:
            note = await self._socket.recv()
            kind, topic = note[:1], note[1:]
            if kind in (b"\0", b"\1") and hmac.compare_digest(topic[: len(prefix)], prefix):
                self._socket.setsockopt(zmq.SUBSCRIBE if kind == b"\1" else zmq.UNSUBSCRIBE, topic)

    async def _publish(self, hub: Hub) -> None:
        envelopes = Envelopes()
        with hub.listen(self._topics) as listener:
            while items := await listener.next():
                for item in items:
                    if envelope := envelopes.wrap(item.topic, item.message):
                        name = f"{self._prefix}{item.topic}".encode()
                        await self._socket.send_multipart([name, msgpack.packb(envelope)])
