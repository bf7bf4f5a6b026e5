"""The gateway's subscriptions to the bus, which all of its outputs share."""

import asyncio
import contextlib
import math
import time
from collections.abc import Iterator, Set
from typing import cast

from headcue.bus.health import Health, summary, two_senders
from headcue.bus.publisher import RECAP_S
from headcue.client import AsyncClient, Client, Event
from headcue.config.settings import Settings
from headcue.gateway.demand import Demand
from headcue.gateway.journal import Item, Journal, Listener
from headcue.gateway.messages import (
    DEFAULT_EVENTS,
    EVENTS,
    FACE_FOUND,
    FACE_LOST,
    HEALTH,
    STREAMS,
    HealthReport,
    RefusedError,
    ServiceHealth,
    WebhookHealth,
)
from headcue.gateway.presence import Change, Presence
from headcue.messages.attention import AddresseeChange, AttentionState
from headcue.messages.gesture import Gesture, Recap
from headcue.messages.status import SILENT_S
from headcue.messages.topics import (
    ATTENTION,
    ATTENTION_ADDRESSEE,
    ATTENTION_STATE,
    GESTURE_NOD,
    GESTURES,
    HEARTBEAT,
    RECAP,
)

POLL_S = 0.5
"""Between checks of whether the poses have stopped, and between health reports."""
MAX_BEATS = 400
"""Heartbeats read at a time, so that a flood of them cannot hold up a gesture for long."""


class Hub:
    """It always subscribes to events and heartbeats, and any other topic while it is wanted."""

    def __init__(self, settings: Settings, tasks: asyncio.TaskGroup):
        self.settings = settings
        self.journal = Journal()
        self.presence = Presence()
        self.webhooks: list[WebhookHealth] = []
        self.started = time.time()
        self._health = Health()
        self.detector = self._health.detector
        self.trouble: str | None = None
        """Names any second sender of gestures."""
        self._gestures = AsyncClient(
            (*GESTURES, RECAP, *ATTENTION, ATTENTION_STATE), settings.bus, history_s=RECAP_S
        )
        """Its history gives a client that resumes after a restart what it missed meanwhile."""
        self._attention: Item | None = None
        self._clients = 0
        self._beats = Client(HEARTBEAT, settings.bus)
        self._demand = Demand(tasks, self._relay)
        tasks.create_task(self._receive_gestures())
        tasks.create_task(self._poll())

    @property
    def attention(self) -> AttentionState | None:
        """None while the attention service is not heard."""
        if (item := self._attention) and time.monotonic() - item.noted_s < SILENT_S:
            return cast(AttentionState, item.message)
        return None

    def topics_named(self, names: str | None) -> Set[str]:
        """`names` has commas between them. As on the bus, a name may be just a beginning."""
        if names is None:
            return DEFAULT_EVENTS
        topics: set[str] = set()
        for name in filter(None, map(str.strip, names.split(","))):
            name = self.settings.gateway.input if name == "poses" else name
            matches = {topic for topic in EVENTS | STREAMS if topic.startswith(name)}
            if not matches:
                known = ", ".join(sorted(EVENTS | STREAMS))
                raise RefusedError(400, f"There is no topic {name[:60]}. Choose from {known}.")
            topics |= matches & EVENTS or matches  # `face` is not meant to bring the landmarks
        return topics

    @contextlib.contextmanager
    def listen(self, topics: Set[str], last_id: str | None = None) -> Iterator[Listener]:
        """A new listener is first told of the faces that are in view already, and the addressee."""
        wanted = set(topics & STREAMS) - {ATTENTION_STATE.name}
        if not topics.isdisjoint((FACE_FOUND, FACE_LOST)):
            wanted.add(self.settings.gateway.input)
        with self.journal.listen(topics, last_id) as listener, self._demand.wanting(wanted):
            if FACE_FOUND in topics and not last_id:
                listener.initial_items = [
                    self.journal.with_envelope(*found) for found in self.presence.found
                ]
            state = self.attention
            if ATTENTION_ADDRESSEE.name in topics and not last_id and state and state.time_s:
                change = AddresseeChange.model_validate(vars(state) | {"face_id": state.addressee})
                listener.initial_items.append(Item(ATTENTION_ADDRESSEE.name, change))
            yield listener

    @contextlib.contextmanager
    def client_slot(self) -> Iterator[None]:
        """One of the limited places for a stream or a wait."""
        limit = self.settings.gateway.max_clients
        if self._clients >= limit:
            raise RefusedError(503, f"{limit} clients are connected. Raise gateway.max_clients.")
        self._clients += 1
        try:
            yield
        finally:
            self._clients -= 1

    def health(self) -> HealthReport:
        self._read_beats()
        diagnoses = self._health.diagnoses(time.monotonic())
        report = HealthReport(
            stamp=time.time(),
            healthy=bool(diagnoses) and all(diagnosis.healthy for diagnosis in diagnoses),
            summary=summary(diagnoses),
            services=[
                ServiceHealth(name=v.beat.source, state=v.state, reason=v.reason, heartbeat=v.beat)
                for v in diagnoses
            ],
            webhooks=self.webhooks,
            clients=self._clients,
            poses=self.settings.gateway.input,
        )
        self.journal.with_envelope(HEALTH, report)
        return report

    async def _receive_gestures(self) -> None:
        async with self._gestures as client:
            async for event in client:
                self.detector.note(event.message, time.monotonic())
                if not isinstance(event.message, Recap):
                    self._note(event)

    def _note(self, event: Event) -> None:
        journal, message = self.journal, event.message
        if isinstance(message, Gesture):
            before_start = event.recovered and message.stamp < self.started
            if event.missed:
                journal.incomplete_until = max(journal.incomplete_until, message.stamp)
                gap = journal.gap("the bus was down for too long", event.missed)
                gap.before_start = before_start
                journal.record(gap)
            journal.record(Item(event.topic, message, None, event.recovered, before_start))
            return
        item = Item(event.topic, message)
        if event.topic in EVENTS:
            journal.record(item)
            return
        if event.topic == ATTENTION_STATE.name:
            self._attention = item
        elif event.topic == self.settings.gateway.input:
            self._announce(self.presence.add(message, time.monotonic()))
        journal.stream(item)

    def _announce(self, changes: list[Change]) -> None:
        for topic, event in changes:
            self.journal.record(self.journal.with_envelope(topic, event))

    async def _poll(self) -> None:
        with self._beats:
            while True:
                await asyncio.sleep(POLL_S)
                self._read_beats()
                rivals = self._gestures.rivals
                self.trouble = two_senders(GESTURE_NOD.name, rivals) if rivals else None
                self._announce(self.presence.expire(time.monotonic()))

    def _read_beats(self) -> None:
        """In batches, since waking for each would double the idle gateway's cost."""
        for _ in range(MAX_BEATS):
            if not (event := self._beats.receive(0)):
                return
            self._health.note(event.message, time.monotonic())

    async def _relay(self, topic: str) -> None:
        while topic == HEALTH:
            self.journal.stream(Item(HEALTH, self.health()))
            await asyncio.sleep(POLL_S)
        try:
            async with AsyncClient(topic, self.settings.bus) as client:
                async for event in client:
                    self._note(event)
        finally:
            if topic == self.settings.gateway.input:  # or old faces would pass for present ones
                self._announce(self.presence.expire(math.inf))
