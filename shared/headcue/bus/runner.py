"""The one loop that gives a service its sockets, signals, ticks and heartbeat."""

import contextlib
import faulthandler
import logging
import math
import os
import signal
import socket
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import zmq

from headcue.bus.election import LeaderElection
from headcue.bus.health import is_flowing
from headcue.bus.publisher import Publisher
from headcue.bus.service import Now, Out, Service
from headcue.bus.sockets import QUEUE_LENGTH, Context
from headcue.bus.subscriber import BATCH, Subscriber
from headcue.config.bus import BusSettings
from headcue.messages.status import Heartbeat
from headcue.messages.topics import GESTURES, HEARTBEAT, RECAP, Topic
from headcue.messages.wire import MalformedMessageError
from headcue.signals import signal_wakeup, stop_signals

BEAT_S = 0.5
"""Between heartbeats, and between recaps."""
NO_BROKER_S = 5.0
"""A broker that is missing for this long is worth a line in the log."""
HEAP_BLOCK_BYTES = 30 * 2**20
"""Once it has freed a block this large, glibc reuses memory for smaller ones. Until then it maps
fresh pages for every frame, which costs more than finding the pose."""
STANDING_BY = "Another copy is at work, so this one stands by. Stop the one that you do not want."

log = logging.getLogger(__name__)


class Runner:
    def __init__(
        self,
        name: str,
        service: Service,
        bus: BusSettings,
        health_file: Path | None = None,
        watchdog_s: float | None = None,
        run: str | None = None,
    ):
        """`health_file` is touched at every heartbeat for as long as data flows.

        If the loop is stuck for `watchdog_s`, the process prints where, and exits. `run` is the id
        in its messages, by default a random one.
        """
        self._watchdog_s = watchdog_s
        self._service, self._bus, self._health_file = service, bus, health_file
        self._context: Context = zmq.Context()
        lanes = [topic.lane for topic in (*service.publishes, HEARTBEAT)]
        self._publisher = Publisher(self._context, bus, name, lanes, run)
        batch = QUEUE_LENGTH["events"] if service.reads_at_ticks else BATCH
        self._subscriber = Subscriber(self._context, bus, service.subscribes, batch)
        own = sorted(topic.name for topic in service.publishes if topic.sender != "anyone")
        job = ",".join([name, *own]) if own else None
        self._election = LeaderElection(self._context, bus, job, self._publisher.run)
        self._unsubscribed: Sequence[Topic[Any]] | None = None
        service.wanted = self._publisher.wanted
        self._follow_demand()
        self._trouble: str | None = None
        self._tick_due_s = math.inf if service.tick_s is None else 0.0
        self._beat_due_s = 0.0
        self._zero_s = time.monotonic()
        self._stopping = False
        self._connected_s = time.monotonic()

    def run(self) -> None:
        """Until a stop signal, or the service's own end."""
        bytes(HEAP_BLOCK_BYTES)
        for number in stop_signals():
            signal.signal(number, self._stop)
        try:
            with signal_wakeup() as wakeup:
                self._loop(wakeup)
        finally:
            try:
                self._send(self._service.close())
                self._recap()
            finally:
                self._subscriber.close()
                self._publisher.close()
                self._election.close()
                self._context.term()

    def _stop(self, *_: object) -> None:
        self._stopping = True

    def _loop(self, wakeup: socket.socket) -> None:
        election, senders = self._election, self._publisher.sockets.values()
        receivers = self._subscriber.sockets.values()
        poller = zmq.Poller()
        for source in (*senders, election.socket, wakeup.fileno()):
            poller.register(source, zmq.POLLIN)
        while not self._service.finished:
            due_s = min(self._tick_due_s if election.leading else election.due_s, self._beat_due_s)
            wait_ms = max(0, math.ceil(1000 * (due_s - time.monotonic())))
            ready = {source for source, _ in poller.poll(wait_ms)}
            if election.socket in ready or not election.leading:
                self._follow_election(poller)
            if not ready.isdisjoint(senders):
                self._publisher.read_subscriptions()
            if self._publisher.wanted is not self._service.wanted:
                self._note_subscribers()
            if not ready.isdisjoint(receivers) or self._reads_now():
                self._receive()
            if wakeup.fileno() in ready:
                wakeup.recv(1)
            if self._stopping:
                return
            self._tick()
            self._follow_demand()
            self._beat()

    def _follow_election(self, poller: zmq.Poller) -> None:
        """Messages wait unread until it is known whether this copy is to work."""
        election, was_leading = self._election, self._election.leading
        election.update(time.monotonic())
        if (election.leading or election.contested) and not self._service.reads_at_ticks:
            for receiver in self._subscriber.sockets.values():
                poller.register(receiver, zmq.POLLIN)
        if election.leading and not was_leading:
            self._beat_due_s = 0.0

    def _note_subscribers(self) -> None:
        was_wanted = HEARTBEAT.name in self._service.wanted
        self._service.wanted = self._publisher.wanted
        if self._service.reads_at_ticks:
            self._tick_due_s = 0.0  # it may tick more often for a subscriber
        if not was_wanted and HEARTBEAT.name in self._publisher.wanted:
            self._beat_due_s = 0.0  # whoever waits for this service need not wait for a beat

    def _follow_demand(self) -> None:
        service = self._service
        unwanted = service.subscribes if self._election.contested else service.unsubscribed()
        if unwanted != self._unsubscribed:
            self._unsubscribed = unwanted
            self._subscriber.listen_to(set(service.subscribes) - set(unwanted))

    def _reads_now(self) -> bool:
        due = self._service.reads_at_ticks and time.monotonic() >= self._tick_due_s
        return due and (self._election.leading or self._election.contested)

    def _receive(self) -> None:
        for topic, message in self._subscriber.take():
            try:
                if self._election.leading:
                    self._send(self._service.handle(topic, message))
            except MalformedMessageError as error:
                self._subscriber.refuse(error)

    def _tick(self) -> None:
        service, now_s = self._service, time.monotonic()
        if self._election.leading and service.tick_s is not None and now_s >= self._tick_due_s:
            self._send(service.tick(Now(time.time(), now_s)))
            self._tick_due_s = self._next_s(now_s, service.tick_s)

    def _next_s(self, now_s: float, period_s: float) -> float:
        """Ticks and heartbeats count from the same zero, so that they share wake-ups."""
        return now_s + period_s - (now_s - self._zero_s) % period_s if period_s else now_s

    def _beat(self) -> None:
        now_s = time.monotonic()
        if (trouble := self._present_trouble(now_s)) != self._trouble:
            self._trouble = trouble
            log.warning("%s", trouble or "Working again.")
        if now_s < self._beat_due_s:
            return
        self._beat_due_s = self._next_s(now_s, BEAT_S)
        if self._watchdog_s:
            faulthandler.dump_traceback_later(self._watchdog_s, exit=True)
        if self._election.leading or self._election.contested:
            self._recap()
            beat = self._heartbeat()
            self._publisher.send(HEARTBEAT, beat)
            if self._health_file and self._election.connected and is_flowing(beat):
                with contextlib.suppress(OSError):  # an untouched file says "unhealthy"
                    self._health_file.touch()

    def _present_trouble(self, now_s: float) -> str | None:
        if self._election.connected:
            self._connected_s = now_s
        elif now_s - self._connected_s > NO_BROKER_S:
            key = ", and that the key is still allowed" if self._bus.key else ""
            return f"No broker answers at {self._bus.host}. Check bus.host and the ports{key}."
        return STANDING_BY if self._election.contested else self._service.trouble

    def _recap(self) -> None:
        if self._election.leading and any(topic in GESTURES for topic in self._service.publishes):
            self._publisher.send(RECAP, self._publisher.recap())

    def _send(self, messages: Iterable[Out]) -> None:
        for topic, message in messages:
            self._publisher.send(topic, message)

    def _heartbeat(self) -> Heartbeat:
        service, resting = self._service, self._service.resting()
        outputs = {
            topic.name: self._publisher.meters[topic.name].flow() for topic in service.publishes
        }
        for flow in outputs.values():
            flow.dropped = service.skipped
        return Heartbeat(
            stamp=time.time(),
            pid=os.getpid(),
            idle=resting and service.on_demand,
            trouble=self._trouble,
            needs=[topic.name for topic in service.needs if not resting],
            inputs={t.name: self._subscriber.flow(t) for t in service.subscribes},
            outputs=outputs,
            malformed=self._subscriber.malformed,
            detector=service.detector,
        )
