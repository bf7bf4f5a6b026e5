"""The blocking client and the asyncio client."""

import asyncio
import select
import time
from asyncio.proactor_events import BaseProactorEventLoop
from collections.abc import AsyncIterator, Iterator, Sequence
from typing import Any, Self

import zmq

from headcue.client.connection import Connection, TopicLike, deadline_after
from headcue.client.event import Event
from headcue.client.question import Answer
from headcue.messages.attention import DEFAULT_MIN_PROBABILITY
from headcue.messages.base import Message
from headcue.messages.topics import POSE_LANDMARKS

RETRY_S = 0.005
THREAD_WAIT_S = 0.1
"""A wait in a thread cannot be cancelled, so it is short."""


class Client(Connection):
    """Receives nods and shakes, or any topics. Each gesture comes once, and in order.

    It connects in the background and again after an outage. Use it from one thread.
    """

    def receive(self, timeout_s: float | None = None) -> Event | None:
        """The next event, or None if the time runs out."""
        deadline_s = deadline_after(timeout_s)
        while (event := self._next_event()) is None and time.monotonic() < deadline_s:
            self._poll(deadline_s)
        return event

    def send(self, topic: TopicLike, message: Message, timeout_s: float = 3) -> None:
        """Publish, as soon as something listens. If nothing does in time, raise `UserError`."""
        deadline_s = deadline_after(timeout_s)
        while not self._try_to_send(topic, message, deadline_s):
            time.sleep(RETRY_S)

    def wait_for_answer(
        self,
        timeout_s: float = 5,
        *,
        since: float | None = None,
        face_id: int | None = None,
        min_probability: float = DEFAULT_MIN_PROBABILITY,
        poses: TopicLike = POSE_LANDMARKS,
    ) -> Answer:
        """Call it after asking a question: `yes`, `no`, `no answer` or `nobody visible`.

        It takes the first gesture of the addressee, or of `face_id`, whose probability of being an
        answer reaches `min_probability`. One that began before the call does not count. To let
        people answer while the question is still being spoken, give its start as `since`, from
        `time.time()`. If the detector was dead or frozen during the wait, it raises
        `DetectorDownError`.
        """
        with self._asking(timeout_s, since, face_id, min_probability, poses) as wait:
            while (answer := self._answer(wait)) is None:
                self._poll(wait.due_s)
        return answer

    def _poll(self, deadline_s: float) -> None:
        self._watching(zmq.Poller()).poll(self._wait_ms(deadline_s))

    def __iter__(self) -> Iterator[Event]:
        while event := self.receive():
            yield event

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(Connection):
    """`Client` for asyncio. Cancelling a wait loses nothing, and tasks may share one client."""

    _polling: "asyncio.Future[Any] | None" = None
    """The one poll that all waiting tasks share, since a socket can wake only one."""
    _waiting = 0
    _descriptors: Sequence[int] = ()

    async def receive(self, timeout_s: float | None = None) -> Event | None:
        deadline_s = deadline_after(timeout_s)
        while (event := self._next_event()) is None and time.monotonic() < deadline_s:
            await self._poll(deadline_s)
        return event

    async def send(self, topic: TopicLike, message: Message, timeout_s: float = 3) -> None:
        deadline_s = deadline_after(timeout_s)
        while not self._try_to_send(topic, message, deadline_s):
            await asyncio.sleep(RETRY_S)

    async def wait_for_answer(
        self,
        timeout_s: float = 5,
        *,
        since: float | None = None,
        face_id: int | None = None,
        min_probability: float = DEFAULT_MIN_PROBABILITY,
        poses: TopicLike = POSE_LANDMARKS,
    ) -> Answer:
        with self._asking(timeout_s, since, face_id, min_probability, poses) as wait:
            while (answer := self._answer(wait)) is None:
                await self._poll(wait.due_s)
        return answer

    def close(self) -> None:
        self._wake()
        super().close()

    async def _poll(self, deadline_s: float) -> None:
        if self._polling is None or self._polling.done():
            self._polling = self._start_polling(asyncio.get_running_loop())
        self._waiting += 1
        try:
            await asyncio.wait([self._polling], timeout=self._wait_ms(deadline_s) / 1000)
        finally:
            self._waiting -= 1
            if not self._waiting:
                self._wake()

    def _start_polling(self, loop: asyncio.AbstractEventLoop) -> "asyncio.Future[Any]":
        """Not by `zmq.asyncio`, whose cancelled poll still watches sockets that may be closed."""
        poller = self._watching(zmq.Poller())
        if isinstance(loop, BaseProactorEventLoop):
            return loop.create_task(_poll_in_thread(poller))
        polling = loop.create_future()
        if poller.sockets and poller.poll(0):  # a descriptor signals only the next change
            polling.set_result(None)
        else:
            self._descriptors = [socket.FD for socket, _ in poller.sockets]
            for descriptor in self._descriptors:
                loop.add_reader(descriptor, self._wake)
        return polling

    def _read(self) -> bool:
        if news := super()._read():
            self._wake()  # some of it may be another task's
        return news

    def _resubscribe(self) -> None:
        super()._resubscribe()
        self._wake()  # which resets what the poll waits on

    def _wake(self) -> None:
        if self._polling and not self._polling.get_loop().is_closed():
            for descriptor in self._descriptors:
                self._polling.get_loop().remove_reader(descriptor)
            self._polling.cancel()
        self._descriptors = ()

    async def __aiter__(self) -> AsyncIterator[Event]:
        while event := await self.receive():
            yield event
            await asyncio.sleep(0)  # a backlog must not starve the loop's other tasks

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()


async def _poll_in_thread(poller: zmq.Poller) -> None:
    """For Windows' default event loop, which cannot watch a socket. It may return early.

    The thread gets only descriptors, which signal the next change: sockets are not thread-safe.
    """
    if not poller.sockets:
        await asyncio.sleep(THREAD_WAIT_S)
    elif not poller.poll(0):
        descriptors = [socket.FD for socket, _ in poller.sockets]
        await asyncio.to_thread(select.select, descriptors, [], [], THREAD_WAIT_S)
