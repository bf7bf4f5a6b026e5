"""The blocking client and the asyncio client."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from typing import Self

import zmq
import zmq.asyncio

from headcue.client.connection import Connection, TopicLike, advance, deadline_after, now
from headcue.client.event import Event
from headcue.client.question import Answer
from headcue.messages.base import Message
from headcue.messages.topics import POSE_LANDMARKS

RETRY_S = 0.005


class Client(Connection):
    """Receives nods and shakes, or any topics. Each gesture comes once, and in order.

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

    def wait_for_answer(
        self,
        timeout_s: float = 5,
        *,
        since: float | None = None,
        face_id: int | None = None,
        poses: TopicLike = POSE_LANDMARKS,
    ) -> Answer:
        """Call it after asking a question: `yes`, `no`, `no answer` or `nobody visible`.

        A gesture that began before the call does not count. To let people answer while the
        question is still being spoken, give its start as `since`, from `time.time()`. The wait
        uses up this client's events. If the detector was dead or frozen during the wait, it raises
        `DetectorDownError`.
        """
        with self._asking(timeout_s, since, face_id, poses) as question:
            answer = self._answer_in_backlog(question, since)
            while answer is None:
                answer = advance(question, self.receive(question.wait_s(now())))
        return answer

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

    async def wait_for_answer(
        self,
        timeout_s: float = 5,
        *,
        since: float | None = None,
        face_id: int | None = None,
        poses: TopicLike = POSE_LANDMARKS,
    ) -> Answer:
        with self._asking(timeout_s, since, face_id, poses) as question:
            answer = self._answer_in_backlog(question, since)
            while answer is None:
                answer = advance(question, await self.receive(question.wait_s(now())))
        return answer

    async def __aiter__(self) -> AsyncIterator[Event]:
        while event := await self.receive():
            yield event
            await asyncio.sleep(0)  # a backlog must not starve the loop's other tasks

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()
