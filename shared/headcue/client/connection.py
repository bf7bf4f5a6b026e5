"""All that the blocking and the asyncio client share: everything but the waiting."""

import math
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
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
from headcue.messages.attention import Verdict
from headcue.messages.base import Message
from headcue.messages.gesture import Gesture, Recap
from headcue.messages.topics import (
    ANSWER_VERDICT,
    ATTENTION_STATE,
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
LONGEST_WAIT_S = 0.5
"""On Windows, Ctrl-C is noticed only between polls."""
CLOCK_STEP_S = 0.1
"""A larger change between UTC and the monotonic clock is a step."""
MAX_UNREAD = 4096
"""Events that came during questions and wait for `receive`. Beyond these the oldest are missed."""
KEPT_VERDICTS = 256
"""For a question whose `since` is in the past."""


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


@dataclass(eq=False)
class Wait:
    """A question that is being asked."""

    question: Question
    topics: set[Topic[Any]]
    spent: tuple[str, int | str] | None
    """The gesture that had answered the last question when this one was asked."""
    answer: Answer | None = None

    def note(self, message: Message, arrival: Now, delayed: bool) -> None:
        gesture = message.gesture if isinstance(message, Verdict) else message
        if self.answer is None and not (isinstance(gesture, Gesture) and gesture.key == self.spent):
            self.answer = self.question.note(message, arrival, delayed)

    @property
    def due_s(self) -> float:
        return time.monotonic() + self.question.wait_s(now())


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
        self._can_ask = {GESTURE_NOD, GESTURE_SHAKE} <= asked
        if self._can_ask:
            self._subscribed.add(ANSWER_VERDICT)
        self._subscriber = Subscriber(self._context, self._bus, self._subscribed)
        self._publisher: Publisher | None = None
        self._detector = DetectorMonitor()
        self._emptied = now()
        self._unread: deque[Event] = deque()
        self._verdicts: deque[tuple[Verdict, Now]] = deque(maxlen=KEPT_VERDICTS)
        self._waits: list[Wait] = []
        self._answered: tuple[str, int | str] | None = None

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
        self,
        timeout_s: float,
        since: float | None,
        face_id: int | None,
        min_probability: float,
        poses: TopicLike,
    ) -> Iterator[Wait]:
        """Poses and heartbeats come only meanwhile, so that none pile up between questions."""
        if not self._can_ask:
            raise UserError("This client has no nod and shake topics. Use the default topics.")
        question = Question(now(), since, face_id, timeout_s, self._detector, min_probability)
        wait = Wait(question, topics_named([poses, HEARTBEAT, ATTENTION_STATE]), self._answered)
        while self._read():
            pass
        for verdict, arrival in self._verdicts if since is not None else ():
            wait.note(verdict, arrival, delayed=True)  # only its stamp tells how old it is
        self._waits.append(wait)
        self._resubscribe()
        try:
            yield wait
        finally:
            self._waits.remove(wait)
            self._resubscribe()

    def _resubscribe(self) -> None:
        self._subscriber.listen_to(self._subscribed.union(*(wait.topics for wait in self._waits)))

    def _answer(self, wait: Wait) -> Answer | None:
        """What the messages so far, or the time, make of it. Events stay for `receive`."""
        while wait.answer is None and self._read():
            pass
        answer = wait.question.decide(now()) if wait.answer is None else wait.answer
        if answer is not None and answer.gesture:  # it answers no later question
            self._answered = answer.gesture.key
            self._verdicts.clear()
        return answer

    def _next_event(self) -> Event | None:
        while not self._unread and self._read():
            pass
        if not self._unread:
            return None
        event = self._unread.popleft()
        if self._missed_unasked and isinstance(event.message, Gesture):
            missed, self._missed_unasked = event.missed + self._missed_unasked, 0
            return replace(event, missed=missed)
        return event

    def _read(self) -> bool:
        """Take what the sockets hold, and hand it out. False if there was nothing."""
        present, emptied = now(), self._emptied
        for topic, message in self._subscriber.take():
            self._detector.note(message, present.steady_s)
            if isinstance(message, Gesture):
                self._ordering.add_gesture(topic.name, message, present.steady_s)
                continue
            self._ordering.ready.append(Event(topic.name, message))
            if isinstance(message, Recap):
                try:
                    self._ordering.add_recap(message, present.steady_s)
                except MalformedMessageError as error:
                    self._subscriber.refuse(error)
        self._ordering.expire(present.steady_s)
        if not (ready := self._ordering.ready):
            self._emptied = present
            return False
        step_s = (present.stamp - emptied.stamp) - (present.steady_s - emptied.steady_s)
        while ready:
            self._hand_out(ready.popleft(), now(), stamps_hold=step_s >= -CLOCK_STEP_S)
        return True

    def _hand_out(self, event: Event, present: Now, stamps_hold: bool) -> None:
        message = event.message
        if isinstance(message, Verdict) and stamps_hold:
            self._verdicts.append((message, present))
        for wait in self._waits:
            wait.note(message, present, event.recovered)
        if event.topic not in self._asked:
            self._missed_unasked += event.missed
            return
        self._unread.append(event)
        if len(self._unread) > MAX_UNREAD:
            oldest = self._unread.popleft()
            self._missed_unasked += oldest.missed + isinstance(oldest.message, Gesture)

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


def deadline_after(timeout_s: float | None) -> float:
    return math.inf if timeout_s is None else time.monotonic() + timeout_s


def now() -> Now:
    return Now(time.time(), time.monotonic())
