"""Starts the services, keeps them running, and stops them in order."""

import importlib
import logging
import math
import signal
import threading
import time
from collections.abc import Callable, Iterable

from headcue.client import Client, Event
from headcue.config.settings import Settings
from headcue.errors import USER_ERROR_STATUS
from headcue.messages.status import SILENT_S
from headcue.messages.topics import GESTURES, HEARTBEAT, TOPICS
from headcue.signals import stop_signals
from headcue.supervisor.child import Child
from headcue.supervisor.forked import can_fork

WATCH_S = 0.25
"""Between looks at the services, and at the heartbeats that have come meanwhile."""
DRAIN_S = 0.3
"""Time for what a stopped stage has sent to pass through the next."""
START_S = 180.0
"""How long a service is waited for. A first start on a small machine compiles for minutes."""
SLOW_START_S = 4.0
"""After this long, the user is told what is being waited for."""
POSE_PATH = ("grabber", "pose", "nod")
"""With a live source these start before the rest, which would otherwise take their CPU time."""

log = logging.getLogger(__name__)


class Stack:
    def __init__(
        self,
        names: list[str],
        settings: Settings,
        show: Callable[[Event], None],
        announce: Callable[[], None],
    ):
        """`show` gets each gesture message. `announce` is called once every service is up."""
        self._children = {name: Child(name, settings) for name in names}
        self._settings, self._show, self._announce = settings, show, announce
        self._status: int | None = None
        self._over = threading.Event()

    def run(self, seconds: float | None = None) -> int:
        """Until a signal, a file's end, or `seconds` after all is ready. Gives the exit status."""
        for number in stop_signals():
            signal.signal(number, lambda *_: self._over.set())
        if can_fork():  # now, since the clients have threads
            _load_what_services_share()
            for child in self._children.values():
                child.spawn()
        bus = self._settings.bus
        with Client(GESTURES, bus) as self._gestures, Client(HEARTBEAT, bus) as self._beats:
            try:
                self._start_in_order()
                if not self._over.is_set():
                    self._announce()
                self._watch(math.inf if seconds is None else seconds)
                self._stop_in_order()
            finally:
                _stop(self._children.values())
        return self._status or 0

    def _start_in_order(self) -> None:
        # Nothing is opened before the broker is up: if its ports are taken, the other services
        # would join whatever has them. A file plays last, so that no stage misses its beginning.
        held = {"grabber"} if self._settings.camera.kind in ("files", "demo") else set()
        first = self._children.keys() if held else set(POSE_PATH)
        for child in self._named(["broker", *first]):
            child.prepare()
        for group in (["broker"], first - held, self._children.keys() - held, held):
            if not self._over.is_set():
                self._start(self._named(group))

    def _start(self, children: list[Child]) -> None:
        """Wait until they are up. One that crashes is not waited for, unless it is the broker."""
        for child in children:
            child.start()

        def missing() -> list[str]:
            waiting = [child for child in children if not child.was_ready]
            return sorted(c.name for c in waiting if c.name == "broker" or not c.restarts)

        self._watch(SLOW_START_S, lambda: not missing())
        if missing() and not self._over.is_set():
            log.info("Waiting for %s. A first start compiles code.", ", ".join(missing()))
            self._watch(START_S, lambda: not missing())

    def _watch(self, seconds: float, done: Callable[[], bool] | None = None) -> None:
        end_s = time.monotonic() + seconds
        while not (self._over.is_set() or (done and done())) and time.monotonic() < end_s:
            self._listen(WATCH_S, done)
            for child in self._children.values():
                if child.status is None:
                    self._kill_if_hung(child)
                elif self._ends_the_run(child):
                    self._status = child.status
                    self._over.set()
                    return
                elif not self._over.is_set():  # Ctrl-Break reaches the services too
                    child.restart_when_due()

    def _ends_the_run(self, child: Child) -> bool:
        if child.name == "grabber" and self._settings.camera.kind == "files":
            played_out = child.status == 0 and not self._settings.camera.loop
            return played_out or child.status == USER_ERROR_STATUS
        return child.status == USER_ERROR_STATUS and not child.was_ready

    def _kill_if_hung(self, child: Child) -> None:
        # Rounds are counted, not time: this process may have been suspended. And while the
        # broker is silent, so is everyone.
        broker = self._children.get("broker")
        broker_alive = broker and broker.silent_s is not None and broker.silent_s < SILENT_S
        if broker_alive or child is broker:
            child.note_silence(WATCH_S)

    def _listen(self, seconds: float, done: Callable[[], bool] | None = None) -> None:
        """Heartbeats wake it only while it waits for one, and otherwise gestures do."""
        waking, other = (self._beats, self._gestures) if done else (self._gestures, self._beats)
        end_s = time.monotonic() + seconds
        while (left_s := end_s - time.monotonic()) > 0 and not (done and done()):
            if event := waking.receive(left_s):
                self._note(event)
        end_s = time.monotonic() + seconds  # a flood must not keep it here
        while time.monotonic() < end_s and (event := other.receive(0)):
            self._note(event)

    def _note(self, event: Event) -> None:
        child = self._children.get(event.message.source)
        if event.topic != HEARTBEAT.name:
            self._show(event)
        elif child and child.run == event.message.run:
            child.silent_s, child.was_ready = 0.0, True

    def _stop_in_order(self) -> None:
        """So that a gesture under way gets its end, and every subscriber receives it."""
        for child in self._named(["grabber", "nod"]):
            _stop([child])
            if child.was_ready:
                self._listen(DRAIN_S)
        _stop(self._named(self._children.keys() - {"broker"}))

    def _named(self, names: Iterable[str]) -> list[Child]:
        return [self._children[name] for name in names if name in self._children]


def _load_what_services_share() -> None:
    importlib.import_module("headcue.bus.runner")
    for topic in TOPICS.values():
        topic.model.model_rebuild()


def _stop(children: Iterable[Child]) -> None:
    children = list(children)
    for child in children:
        child.ask_to_stop()
    for child in children:
        child.wait()
