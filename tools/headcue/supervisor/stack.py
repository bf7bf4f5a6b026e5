"""Starts the services, keeps them running, and stops them in order."""

import signal
import threading
import time
from collections.abc import Callable
from typing import Any

from headcue.client import Client, Event
from headcue.config.settings import Settings
from headcue.errors import USER_ERROR_STATUS
from headcue.messages.topics import GESTURES, HEARTBEAT, Topic
from headcue.supervisor.child import Child

WATCH_S = 0.1
DRAIN_S = 0.3
"""Time for what a stopped stage has sent to pass through the next."""
START_S = 60.0
"""A file is played once every service is ready, or after this long without one of them."""


class Stack:
    def __init__(self, names: list[str], settings: Settings, show: Callable[[Event], None]):
        """`names` are in stopping order. `show` gets each gesture message."""
        self._children = {name: Child(name, settings) for name in names}
        self._settings, self._show = settings, show
        self._unready = set(names) - {"grabber"}
        self._interrupted = threading.Event()

    def run(self, seconds: float | None = None) -> int:
        """Until a signal, a file's end, or `seconds` after all is ready. Gives the exit status."""
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: self._interrupted.set())
        topics: list[Topic[Any]] = [*GESTURES, HEARTBEAT]
        with Client(topics, self._settings.bus) as client:
            try:
                status = self._supervise(client, seconds)
                self._stop_in_order(client)
            finally:
                for child in self._children.values():
                    child.ask_to_stop()
                for child in self._children.values():
                    child.wait()
        return status

    def _supervise(self, client: Client, seconds: float | None) -> int:
        # The broker goes first and alone: if its ports are taken, the other services would join
        # whatever has them. A recording goes last, so that no stage misses its beginning.
        recorded = self._settings.camera.kind in ("files", "demo")
        stages = [
            [name for name in self._children if name == "broker"],
            [n for n in self._children if n != "broker" and not (n == "grabber" and recorded)],
            [name for name in self._children if name == "grabber" and recorded],
        ]
        awaited: set[str] = set()
        began_s = time.monotonic()
        while not self._interrupted.is_set():
            if stages and (not awaited & self._unready or time.monotonic() > began_s + START_S):
                awaited, began_s = set(stages.pop(0)), time.monotonic()
                for name in awaited:
                    self._children[name].start()
                continue
            if not stages and seconds is not None and time.monotonic() > began_s + seconds:
                break
            self._listen(client, WATCH_S, until_ready=awaited & self._unready)
            for child in self._children.values():
                if child.status is None:
                    continue
                refused = child.status == USER_ERROR_STATUS and not child.restarts
                played_out = child.name == "grabber" and self._settings.camera.kind == "files"
                if refused or (played_out and child.status in (0, USER_ERROR_STATUS)):
                    return child.status
                child.revive()
        return 0

    def _listen(self, client: Client, seconds: float, until_ready: set[str] | None = None) -> None:
        end_s = time.monotonic() + seconds
        while (left_s := end_s - time.monotonic()) > 0 and (event := client.receive(left_s)):
            if event.topic != HEARTBEAT.name:
                self._show(event)
            elif (child := self._children.get(event.message.source)) and child.process:
                if child.process.pid == event.message.pid:
                    self._unready.discard(child.name)
                if until_ready and not until_ready & self._unready:
                    return

    def _stop_in_order(self, client: Client) -> None:
        """So that a gesture under way gets its end, and every listener hears it."""
        if "nod" in self._unready:
            return
        for name in ("grabber", "nod"):
            if child := self._children.get(name):
                child.ask_to_stop()
                child.wait()
                self._listen(client, DRAIN_S)
        for child in (others := [c for name, c in self._children.items() if name != "broker"]):
            child.ask_to_stop()
        for child in others:
            child.wait()
