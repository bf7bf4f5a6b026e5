"""All that the blocking and the asyncio client share: everything but the waiting."""

import math
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

import zmq

from headcue.bus.detector_monitor import DetectorMonitor
from headcue.bus.publisher import Publisher
from headcue.bus.service import Now
from headcue.bus.sockets import Context
from headcue.bus.subscriber import Subscriber
from headcue.client.event import Event
from headcue.client.ordering import Ordering
from headcue.client.question import Answer, Question
from headcue.config.bus import BusSettings
from headcue.errors import UserError
from headcue.messages.base import Message
from headcue.messages.gesture import Gesture, Recap
from headcue.messages.topics import (
    GESTURE_NOD,
    GESTURE_SHAKE,
    GESTURES,
    HEARTBEAT,
    RECAP,
    TOPICS,
    Topic,
)
from headcue.messages.wire import MalformedMessageError

TopicLike = str | Topic[Any]
P = TypeVar("P", bound=zmq.Poller)
LONGEST_WAIT_S = 60.0
CLOCK_STEP_S = 0.1
"""A larger change between UTC and the monotonic clock is a step."""


def topics_named(names: Iterable[TopicLike]) -> set[Topic[Any]]:
    """As in ZeroMQ, a name stands for every topic that begins with it."""
    topics: set[Topic[Any]] = set()
    for name in names:
        prefix = name if isinstance(name, str) else name.name
        matches = [topic for topic in TOPICS.values() if topic.name.startswith(prefix)]
        if not matches:
            raise UserError(f"There is no topic {prefix}. Choose from {', '.join(TOPICS)}.")
        topics.update(matches)
    return topics


class Connection:
    def __init__(
        self,
        topics: TopicLike | Iterable[TopicLike] = (GESTURE_NOD, GESTURE_SHAKE),
        bus: BusSettings | None = None,
        *,
        name: str = "client",
        history_s: float = 0,
        **bus_settings: Any,
    ):
        """Give `bus`, or its settings by name, such as `host`. `name` is the `source` of its sends.

        With `history_s`, the gestures of that long ago come too, as far as a recap has them.
        """
        asked = topics_named([topics] if isinstance(topics, str | Topic) else topics)
        self._asked = {topic.name for topic in asked}
        self._bus = bus or BusSettings(**bus_settings)
        self._name = name
        self._context: Context = zmq.Context()
        self._ordering = Ordering(Now(time.time() - history_s, time.monotonic() - history_s))
        self._missed_unasked = 0
        self._subscribed = asked if asked.isdisjoint(GESTURES) else {*asked, *GESTURES, RECAP}
        self._subscriber = Subscriber(self._context, self._bus, self._subscribed)
        self._publisher: Publisher | None = None
        self._detector = DetectorMonitor()
        self._emptied = now()

    @property
    def missed(self) -> int:
        """How many gesture messages have been lost for good."""
        return self._ordering.missed

    @property
    def rivals(self) -> list[str]:
        """The names of other senders of gestures, whose messages are being ignored."""
        return self._subscriber.flow(GESTURE_NOD).rivals

    def close(self) -> None:
        self._subscriber.close()
        if self._publisher:
            self._publisher.close()
        self._context.term()

    @contextmanager
    def _asking(
        self, timeout_s: float, since: float | None, face_id: int | None, poses: TopicLike
    ) -> Iterator[Question]:
        """Poses and heartbeats come only meanwhile, so that none pile up between questions."""
        if not {GESTURE_NOD.name, GESTURE_SHAKE.name} <= self._asked:
            raise UserError("This client does not hear nods and shakes. Use the default topics.")
        question = Question(now(), since, face_id, timeout_s, self._detector)
        asked, more = self._asked, topics_named([poses])
        self._asked = asked | {topic.name for topic in more}
        self._subscriber.listen_to(self._subscribed | more | {HEARTBEAT})
        try:
            yield question
        finally:
            self._asked = asked
            self._subscriber.listen_to(self._subscribed)

    def _answer_in_backlog(self, question: Question, since: float | None) -> Answer | None:
        """Use up the events that came before the wait. Only their stamps tell how old they are."""
        emptied, present = self._emptied, now()
        step_s = (present.stamp - emptied.stamp) - (present.steady_s - emptied.steady_s)
        backlog = list(iter(self._next_event, None))
        if since is None or step_s < -CLOCK_STEP_S:
            return None
        for gesture in (event.message for event in backlog if isinstance(event.message, Gesture)):
            if (answer := question.hear(gesture, now(), delayed=True)) is not None:
                return answer
        return None

    def _next_event(self) -> Event | None:
        ready = self._ordering.ready
        while ready or self._read():
            event = ready.popleft()
            self._missed_unasked += event.missed
            if event.topic in self._asked:
                if self._missed_unasked and isinstance(event.message, Gesture):
                    event, self._missed_unasked = replace(event, missed=self._missed_unasked), 0
                return event
        self._emptied = now()
        return None

    def _read(self) -> bool:
        now_s = time.monotonic()
        for topic, message in self._subscriber.take():
            self._detector.note(message, now_s)
            if isinstance(message, Gesture):
                self._ordering.add_gesture(topic.name, message, now_s)
                continue
            self._ordering.ready.append(Event(topic.name, message))
            if isinstance(message, Recap):
                try:
                    self._ordering.add_recap(message, now_s)
                except MalformedMessageError as error:
                    self._subscriber.refuse(error)
        self._ordering.expire(now_s)
        return bool(self._ordering.ready)

    def _watching(self, poller: P) -> P:
        for socket in self._subscriber.sockets.values():
            poller.register(socket, zmq.POLLIN)
        return poller

    def _wait_ms(self, deadline_s: float) -> int:
        wait_s = min(deadline_s, self._ordering.due_s) - time.monotonic()
        return math.ceil(1000 * max(0.0, min(wait_s, LONGEST_WAIT_S)))

    def _try_to_send(self, name: TopicLike, message: Message, deadline_s: float) -> bool:
        """A message sent before its subscribers are known would vanish."""
        topic = TOPICS[name] if isinstance(name, str) else name
        if self._publisher is None:
            self._publisher = Publisher(self._context, self._bus, self._name, ["events", "frames"])
        self._publisher.read_subscriptions()
        if topic.name in self._publisher.wanted:
            self._publisher.send(topic, message)
            return True
        if time.monotonic() >= deadline_s:
            raise UserError(
                f"Nothing listens to {topic.name} at {self._bus.host}. "
                "Start the services with `headcue run`, or check `headcue status`."
            )
        return False


def advance(question: Question, event: Event | None) -> Answer | None:
    """The question's answer, if the event or the time gives one."""
    if event and (answer := question.hear(event.message, now(), event.recovered)) is not None:
        return answer
    return question.decide(now())


def deadline_after(timeout_s: float | None) -> float:
    return math.inf if timeout_s is None else time.monotonic() + timeout_s


def now() -> Now:
    return Now(time.time(), time.monotonic())
