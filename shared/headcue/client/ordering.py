"""Each gesture once and in order, from live messages and recaps. No sockets, no clock."""

import logging
import math
from collections import deque
from dataclasses import dataclass, field, replace
from typing import Any

from headcue.bus.service import Now
from headcue.client.event import Event
from headcue.messages.gesture import Gesture, Recap
from headcue.messages.topics import GESTURES
from headcue.messages.wire import MalformedMessageError, validate

HOLD_S = 1.5
"""How long a gesture waits for a recap to bring those before it. Recaps come twice a second."""
MAX_RUNS = 64
MAX_UNORDERED = 4096
"""How many gestures of a detector that gives no `order` are remembered, to drop repeats."""

_GESTURES = {topic.name: topic for topic in GESTURES}
log = logging.getLogger(__name__)


@dataclass
class _Run:
    next_order: int | None = None
    """None until it is known which of this run's messages came before the client's start."""
    held: dict[int, Event] = field(default_factory=dict)
    held_since_s: float = math.inf


class Ordering:
    """Takes gestures and recaps as they arrive, and puts what is due in `ready`."""

    def __init__(self, started: Now):
        self.ready: deque[Event] = deque()
        self.missed = 0
        self._started = started
        self._unreported = 0
        self._runs: dict[str, _Run] = {}
        self._unordered: dict[tuple[str, str, int | str], None] = {}

    @property
    def due_s(self) -> float:
        """When `expire` next has something to do."""
        return min((run.held_since_s for run in self._runs.values()), default=math.inf) + HOLD_S

    def add_gesture(self, topic: str, gesture: Gesture, steady_s: float) -> None:
        event = Event(topic, gesture)
        if gesture.order is None:
            key = (gesture.run, topic, gesture.id)
            if key not in self._unordered:
                self._unordered[key] = None
                self.ready.append(event)
                _forget_oldest(self._unordered, MAX_UNORDERED)
            return
        run = self._run(gesture.run)
        if gesture.order == 0 and run.next_order is None:
            run.next_order = 0
        if gesture.order >= (run.next_order or 0):
            run.held.setdefault(gesture.order, event)
            run.held_since_s = min(run.held_since_s, steady_s)
            self._release(run, give_up_before=0)

    def add_recap(self, recap: Recap, steady_s: float) -> None:
        run = self._run(recap.run)
        first_order = recap.sent - len(recap.events)
        if run.next_order is None:
            # The recap may have waited unread, and the sender's clock may be wrong. Each would
            # make old events look new by one of these measures, so the shorter counts.
            listened_s = min(steady_s - self._started.steady_s, recap.stamp - self._started.stamp)
            too_old = sum(event.age_s > listened_s for event in recap.events)
            first_new = 0 if recap.uptime_s <= listened_s else first_order + too_old
            run.next_order = min([first_new, *run.held])
        for order, event in enumerate(recap.events, start=first_order):
            if order >= run.next_order and order not in run.held:
                if event.topic not in _GESTURES:
                    raise MalformedMessageError("a recap holds something other than gestures")
                gesture = validate(_GESTURES[event.topic], event.message)
                run.held[order] = Event(event.topic, gesture, recovered=True)
        self._release(run, give_up_before=recap.sent)

    def expire(self, steady_s: float) -> None:
        """Stop waiting for recaps that do not come."""
        for run in self._runs.values():
            if steady_s >= run.held_since_s + HOLD_S:
                self._flush(run)

    def _run(self, name: str) -> _Run:
        if name not in self._runs:
            for earlier in self._runs.values():  # a restarted detector recaps nothing of before
                self._flush(earlier)
        run = self._runs[name] = self._runs.pop(name, _Run())
        _forget_oldest(self._runs, MAX_RUNS)
        return run

    def _flush(self, run: _Run) -> None:
        if run.held:
            if run.next_order is None:
                run.next_order = min(run.held)
            self._release(run, give_up_before=max(run.held))

    def _release(self, run: _Run, give_up_before: int) -> None:
        while run.next_order is not None:
            if event := run.held.pop(run.next_order, None):
                self.ready.append(replace(event, missed=self._unreported))
                self._unreported = 0
                run.next_order += 1
            elif run.next_order < give_up_before:
                lost = min([give_up_before, *run.held]) - run.next_order
                log.warning("%d gesture messages were lost in an outage.", lost)
                self.missed += lost
                self._unreported += lost
                run.next_order += lost
            else:
                break
        if not run.held:
            run.held_since_s = math.inf


def _forget_oldest(items: dict[Any, Any], limit: int) -> None:
    if len(items) > limit:
        del items[next(iter(items))]
