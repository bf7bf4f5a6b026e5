"""The one loop that gives a service its sockets, signals, ticks and heartbeat."""

import logging
import math
import os
import signal
import time
from collections.abc import Iterable

import zmq

from headcue.bus.publisher import Publisher
from headcue.bus.service import Now, Out, Service
from headcue.bus.sockets import Context
from headcue.bus.subscriber import Subscriber
from headcue.config.bus import BusSettings
from headcue.messages.status import Heartbeat
from headcue.messages.topics import GESTURES, HEARTBEAT, RECAP
from headcue.messages.wire import MalformedMessageError

BEAT_S = 0.5
"""Between heartbeats, and between recaps."""

log = logging.getLogger(__name__)


class Runner:
    def __init__(self, name: str, service: Service, bus: BusSettings):
        self._service = service
        self._context: Context = zmq.Context()
        lanes = [topic.lane for topic in (*service.says, HEARTBEAT)]
        self._publisher = Publisher(self._context, bus, name, lanes)
        self._subscriber = Subscriber(self._context, bus, service.hears)
        self._resting = False
        service.wanted = self._publisher.wanted
        self._follow_demand()
        self._trouble: str | None = None
        self._tick_due_s = math.inf if service.tick_s is None else 0.0
        self._beat_due_s = 0.0

    def run(self, lifeline_fd: int | None = None) -> None:
        """Until SIGINT, SIGTERM, the service's own end, or the end of the file `lifeline_fd`."""
        woken_fd, wake_fd = os.pipe()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: os.write(wake_fd, b"!"))
        stop_fds = {woken_fd} if lifeline_fd is None else {woken_fd, lifeline_fd}
        poller = zmq.Poller()
        for source in (*self._publisher.sockets.values(), *self._subscriber.sockets.values()):
            poller.register(source, zmq.POLLIN)
        for fd in stop_fds:
            poller.register(fd, zmq.POLLIN)
        try:
            while not self._service.finished:
                wait_s = min(self._tick_due_s, self._beat_due_s) - time.monotonic()
                ready = {source for source, _ in poller.poll(max(0, math.ceil(wait_s * 1000)))}
                if not ready.isdisjoint(self._publisher.sockets.values()):
                    self._note_subscribers()
                if not ready.isdisjoint(self._subscriber.sockets.values()):
                    self._hear()
                if ready & stop_fds:
                    break
                self._keep_time()
                self._follow_demand()
        finally:
            try:
                self._send(self._service.close())
            finally:
                self._subscriber.close()
                self._publisher.close()
                self._context.term()

    def _note_subscribers(self) -> None:
        was_heard = HEARTBEAT.name in self._publisher.wanted
        self._publisher.read_subscriptions()
        self._service.wanted = self._publisher.wanted
        if not was_heard and HEARTBEAT.name in self._publisher.wanted:
            self._beat_due_s = 0.0  # whoever waits for this service need not wait for a beat

    def _follow_demand(self) -> None:
        service = self._service
        if (resting := service.resting()) != self._resting:
            self._resting = resting
            self._subscriber.listen_to(set(service.hears) - set(service.needs if resting else ()))

    def _hear(self) -> None:
        for topic, message in self._subscriber.take():
            try:
                self._send(self._service.handle(topic, message))
            except MalformedMessageError as error:
                self._subscriber.refuse(error)

    def _keep_time(self) -> None:
        service, now_s = self._service, time.monotonic()
        if service.tick_s is not None and now_s >= self._tick_due_s:
            on_time_s = self._tick_due_s + service.tick_s
            self._tick_due_s = on_time_s if on_time_s > now_s else now_s + service.tick_s
            self._send(service.tick(Now(time.time(), now_s)))
        if service.trouble != self._trouble:
            self._trouble = service.trouble
            log.warning("%s", service.trouble or "Working again.")
        if now_s >= self._beat_due_s:
            self._beat_due_s = now_s + BEAT_S
            if any(topic in GESTURES for topic in service.says):
                self._publisher.send(RECAP, self._publisher.recap())
            self._publisher.send(HEARTBEAT, self._heartbeat())

    def _send(self, messages: Iterable[Out]) -> None:
        for topic, message in messages:
            self._publisher.send(topic, message)

    def _heartbeat(self) -> Heartbeat:
        service = self._service
        outputs = {topic.name: self._publisher.meters[topic.name].flow() for topic in service.says}
        for flow in outputs.values():
            flow.dropped = service.skipped
        return Heartbeat(
            stamp=time.time(),
            pid=os.getpid(),
            idle=self._resting and service.on_demand,
            trouble=service.trouble,
            needs=[topic.name for topic in service.needs if not self._resting],
            inputs={t.name: self._subscriber.meters[t.name].flow() for t in service.hears},
            outputs=outputs,
            malformed=self._subscriber.malformed,
        )
