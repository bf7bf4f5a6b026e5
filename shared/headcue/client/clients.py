"""The blocking client and the asyncio client."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from typing import Self

import zmq
import zmq.asyncio

from headcue.client.connection import Connection, TopicLike, deadline_after
from headcue.client.event import Event
from headcue.messages.base import Message

RETRY_S = 0.005


class Client(Connection):
    """Hears nods and shakes, or any topics. Each gesture comes once, and in order.

    It connects in the background and again after an outage. Use it from one thread.
    """

    def receive(self, timeout_s: float | None = None) -> Event | None:
        """The next event, or None if the time runs out."""
        deadline_s = deadline_after(timeout_s)
        while (event := self._next_event()) is None and time.monotonic() < deadline_s:
            self._watching(zmq.Poller()).poll(self._wait_ms(deadline_s))
        return event

    def send(self, topic: TopicLike, message: Message, timeout_s: float = 3) -> None:
        """Publish, as soon as something listens. If nothing does in time, raise `UserError`."""
        deadline_s = deadline_after(timeout_s)
        while not self._try_to_send(topic, message, deadline_s):
            time.sleep(RETRY_S)

    def __iter__(self) -> Iterator[Event]:
        while event := self.receive():
            yield event

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(Connection):
    """`Client` for asyncio. Cancelling a wait loses nothing."""

    async def receive(self, timeout_s: float | None = None) -> Event | None:
        deadline_s = deadline_after(timeout_s)
        while (event := self._next_event()) is None and time.monotonic() < deadline_s:
            await self._watching(zmq.asyncio.Poller()).poll(self._wait_ms(deadline_s))
        return event

    async def send(self, topic: TopicLike, message: Message, timeout_s: float = 3) -> None:
        deadline_s = deadline_after(timeout_s)
        while not self._try_to_send(topic, message, deadline_s):
            await asyncio.sleep(RETRY_S)

    async def __aiter__(self) -> AsyncIterator[Event]:
        while event := await self.receive():
            yield event

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()
