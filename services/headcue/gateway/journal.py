"""The recent events, and each listener's position in them.

A listener is only a position in the one shared list, so a stalled one costs nothing and delays
nobody. An event's id is such a position. It also names the detector's last gesture, which still
means something to a gateway that has been started anew.
"""

import asyncio
import contextlib
import json
import math
import re
import time
import uuid
import zlib
from collections import Counter, deque
from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from functools import cached_property

from headcue.gateway.messages import EVENTS, GAP, Gap, RefusedError
from headcue.messages.base import Message
from headcue.messages.gesture import Gesture

KEPT_EVENTS = 4096
"""How far back a client can resume or ask. Each takes about 3 kB."""
KEPT_STREAMED = 128
"""Poses and states that wait for one slow client. Older ones are dropped."""
BATCH = 64
"""Events given to a listener at a time, which bounds what a stalled one holds."""
_ID = re.compile(r"([0-9a-f]{12})-([0-9]{1,18})-([0-9]{1,10})-([0-9]{1,20})")


@dataclass
class Item:
    topic: str
    message: Message
    id: str | None = None
    recovered: bool = False
    before_start: bool = False
    """It happened before this gateway started."""
    noted_s: float = field(default_factory=time.monotonic)

    @cached_property
    def json(self) -> str:
        """The message with `topic` added. It is written once, however many listen."""
        late = '"recovered":true,' if self.recovered else ""
        fields = self.message.model_dump_json(exclude_none=True)
        return f'{{"topic":{json.dumps(self.topic)},{late}{fields[1:]}'

    @property
    def json_with_id(self) -> str:
        return f'{self.json[:-1]},"event_id":"{self.id}"}}' if self.id else self.json


class Journal:
    def __init__(self) -> None:
        self.run = uuid.uuid4().hex[:12]
        self.events: deque[Item] = deque(maxlen=KEPT_EVENTS)
        self.count = 0
        self.closed = False
        self.incomplete_until = -math.inf
        """Events up to this stamp may be missing."""
        self._last_gesture = (0, 0)
        self._listeners: set[Listener] = set()
        self._seqs: Counter[str] = Counter()

    @property
    def last_id(self) -> str:
        return f"{self.run}-{self.count}-{self._last_gesture[0]}-{self._last_gesture[1]}"

    def with_envelope(self, topic: str, message: Message) -> Item:
        """Fill in the envelope of one of the gateway's own messages."""
        message.source, message.run, message.seq = "gateway", self.run, self._seqs[topic]
        self._seqs[topic] += 1
        return Item(topic, message)

    def gap(self, reason: str, missed: int | None = None) -> Item:
        return self.with_envelope(GAP, Gap(stamp=time.time(), reason=reason, missed=missed))

    def record(self, item: Item) -> None:
        if len(self.events) == KEPT_EVENTS:
            self.incomplete_until = max(self.incomplete_until, self.events[0].message.stamp)
        self.count += 1
        self._last_gesture = _gesture_position(item.message) or self._last_gesture
        item.id = self.last_id
        self.events.append(item)
        for listener in self._listeners:
            listener.woken.set()

    def stream(self, item: Item) -> None:
        for listener in self._listeners:
            if item.topic in listener.topics:
                listener.streamed.append(item)
                listener.woken.set()

    @contextlib.contextmanager
    def listen(self, topics: Set[str], last_id: str | None = None) -> Iterator["Listener"]:
        listener = Listener(self, topics, last_id)
        self._listeners.add(listener)
        try:
            yield listener
        finally:
            self._listeners.remove(listener)

    def close(self) -> None:
        self.closed = True
        for listener in self._listeners:
            listener.woken.set()


class Listener:
    def __init__(self, journal: Journal, topics: Set[str], last_id: str | None):
        self.topics = {*topics, GAP} if topics & EVENTS else topics
        self.streamed: deque[Item] = deque(maxlen=KEPT_STREAMED)
        self.initial_items: list[Item] = []
        self.woken = asyncio.Event()
        self.first_id = last_id or journal.last_id
        self._journal = journal
        self._position = journal.count
        self._resumed_after: tuple[int, int] | None = None
        self._restarted = False
        if last_id:
            if not (parts := _ID.fullmatch(last_id)):
                raise RefusedError(400, "That is no event id of headcue's. Send one unchanged.")
            self._restarted = parts[1] != journal.run
            self._position = 0 if self._restarted else min(int(parts[2]), journal.count)
            self._resumed_after = int(parts[3]), int(parts[4])

    async def next(self, timeout_s: float | None = None) -> list[Item]:
        """What is new, events first. It is empty once the time is up, or the journal closed."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(timeout_s):
                while not self._journal.closed:
                    if items := self._take():
                        return items
                    self.woken.clear()
                    await self.woken.wait()
        return []

    def _take(self) -> list[Item]:
        journal, items = self._journal, []
        oldest = journal.count - len(journal.events)
        if self._restarted:
            self._restarted = False
            items.append(journal.gap("the gateway was restarted"))
        if self._position < oldest:
            items.append(journal.gap("this client fell too far behind", oldest - self._position))
            self._position = oldest
        items, self.initial_items = (
            [*self.initial_items, *(items if GAP in self.topics else ())],
            [],
        )
        while self._position < journal.count and len(items) < BATCH:
            item = journal.events[self._position - oldest]
            self._position += 1
            if item.topic in self.topics and self._is_unsent(item):
                items.append(item)
        items += self.streamed
        self.streamed.clear()
        return items

    def _is_unsent(self, item: Item) -> bool:
        if self._resumed_after is None:
            return not item.before_start
        mark = _gesture_position(item.message)
        return mark is None or mark[0] != self._resumed_after[0] or mark[1] > self._resumed_after[1]


def _gesture_position(message: Message) -> tuple[int, int] | None:
    """A checksum of the detector's run, and the gesture's `order` in it."""
    if isinstance(message, Gesture) and message.order is not None:
        return zlib.crc32(message.run.encode()), message.order
    return None
