"""The gateway: how much later than the bus it is, and what many clients do to it."""

import contextlib
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import zmq

from headcue.bench.figures import Bench, Figure
from headcue.bench.ports import free_bus, free_ports
from headcue.bus.publisher import Publisher
from headcue.bus.sockets import Context, connect
from headcue.client import Client
from headcue.config.settings import Settings, load_settings
from headcue.errors import UserError
from headcue.messages.gesture import Gesture
from headcue.messages.topics import GESTURE_NOD, HEARTBEAT, POSE_LANDMARKS
from headcue.messages.wire import decode

CLIENTS = 100
GESTURES = 200
EVERY_S = 0.071
"""Far more often than anyone nods, and out of step with the frames."""
PATIENCE_S = 60
_SENT_ID = re.compile(rb'"id":"bench-(\d+)"')
_HTTP = "GET /events?topics={} HTTP/1.0\r\nHost: localhost\r\n\r\n"
_WEBSOCKET = (
    "GET /ws?topics={} HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
)


class _Reader:
    """A bare socket, so that a hundred clients' own parsing is not what is measured."""

    def __init__(self, port: int, request: str, buffer_bytes: int = 2**18):
        self.socket = socket.socket()
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, buffer_bytes)
        self.socket.settimeout(PATIENCE_S)
        self.socket.connect(("127.0.0.1", port))
        self.socket.sendall(request.encode())
        self.socket.recv(1)
        self.arrived_s: dict[int, float] = {}
        self._tail = b""

    def read(self) -> None:
        data = self._tail + self.socket.recv(2**16)
        now_s, self._tail = time.perf_counter(), data[-32:]
        for number in _SENT_ID.findall(data):
            self.arrived_s.setdefault(int(number), now_s)


class _Trial:
    """Nods are sent on the live bus, and timed at a bus subscriber and at every reader."""

    def __init__(self, settings: Settings, readers: list[_Reader]):
        self._context: Context = zmq.Context()
        self._bus = connect(self._context, zmq.SUB, "events", settings.bus)
        self._bus.subscribe(GESTURE_NOD.name)
        self._bus.subscribe(POSE_LANDMARKS.name)
        self._publisher = Publisher(self._context, settings.bus, "bench", ["events"])
        self._readers = {reader.socket.fileno(): reader for reader in readers}
        self._poller = zmq.Poller()
        for source in (self._bus, *self._readers):
            self._poller.register(source, zmq.POLLIN)
        self._on_bus_s: dict[int, float] = {}
        self._poses_s: list[float] = []

    def run(self) -> tuple[list[float], float]:
        """Each delivery's delay after the bus in milliseconds, and the rate of poses."""
        self._listen(1)
        for number in range(GESTURES):
            fields: dict[str, Any] = {"face_id": 0, "start_s": 0, "detected_s": 0, "confidence": 1}
            nod = Gesture(stamp=time.time(), id=f"bench-{number}", kind="nod", **fields)
            self._publisher.send(GESTURE_NOD, nod)
            self._listen(EVERY_S)
        self._listen(1)
        self._context.destroy()
        delays_ms = [
            1000 * (at_s - self._on_bus_s[number])
            for reader in self._readers.values()
            for number, at_s in reader.arrived_s.items()
        ]
        return delays_ms, (len(self._poses_s) - 1) / (self._poses_s[-1] - self._poses_s[0])

    def _listen(self, seconds: float) -> None:
        end_s = time.perf_counter() + seconds
        while (left_s := end_s - time.perf_counter()) > 0:
            for source, _ in self._poller.poll(round(1000 * left_s) + 1):
                if source is not self._bus:
                    self._readers[source].read()
                    continue
                now_s, (_, message) = time.perf_counter(), decode(self._bus.recv_multipart())
                if not isinstance(message, Gesture):
                    self._poses_s.append(now_s)
                elif message.source == "bench":
                    self._on_bus_s[int(str(message.id).removeprefix("bench-"))] = now_s


def run(bench: Bench) -> Iterator[Figure]:
    [port] = free_ports(1)
    flags = {
        "gateway.port": port,
        "actuator.state_dir": bench.scratch,
        "panorama.folder": bench.scratch,
    }
    settings = load_settings(flags=flags).model_copy(update={"bus": free_bus()})
    command = [sys.executable, "-m", "headcue", "demo", "--mode", "off"]
    with subprocess.Popen(command, env=settings.environment(), stdout=subprocess.DEVNULL) as stack:
        try:
            _wait_until_ready(settings)
            yield from _clients(settings)
        finally:
            stack.terminate()


def _wait_until_ready(settings: Settings) -> None:
    posed = False
    with Client([HEARTBEAT, POSE_LANDMARKS], settings.bus) as client:
        while event := client.receive(PATIENCE_S):
            posed |= event.topic == POSE_LANDMARKS.name
            if posed and event.message.source == "gateway":
                return
    raise UserError("The services did not start. Try `headcue demo`.")


def _clients(settings: Settings) -> Iterator[Figure]:
    port, alone_hz = settings.gateway.port, 0.0
    for name, request in (("WebSocket", _WEBSOCKET), ("server-sent events", _HTTP)):
        reader = _Reader(port, request.format("gesture"))
        with reader.socket:
            delays_ms, alone_hz = _Trial(settings, [reader]).run()
        yield _delay(f"gesture after the bus, {name}", delays_ms, at_most=3)

    # The stalled one asks for everything, so that its buffers are soon full.
    stalled = _Reader(port, _HTTP.format("gesture,poses,robot,detector,status"), 1024)
    requests = ([_HTTP, _WEBSOCKET] * CLIENTS)[: CLIENTS - 1]
    readers = [_Reader(port, request.format("gesture")) for request in requests]
    delays_ms, crowded_hz = _Trial(settings, readers).run()
    end_s = time.monotonic() + PATIENCE_S
    with contextlib.suppress(TimeoutError):
        while len(stalled.arrived_s) < GESTURES and time.monotonic() < end_s:
            stalled.read()
    everyone = [stalled, *readers]
    for reader in everyone:
        reader.socket.close()
    crowd = f"{CLIENTS} clients, one stalled"
    lost = sum(GESTURES - len(reader.arrived_s) for reader in everyone)
    beside = f"of {CLIENTS * GESTURES}; the stalled one reads at the end"
    yield Figure(f"{crowd}: events lost", lost, at_most=0, beside=beside)
    beside = f"{alone_hz:.1f} Hz with one client"
    yield Figure(f"{crowd}: poses", crowded_hz, "Hz", at_least=0.98 * alone_hz, beside=beside)
    yield _delay(f"{crowd}: gesture after the bus", delays_ms)


def _delay(name: str, delays_ms: list[float], at_most: float | None = None) -> Figure:
    median, high = np.percentile(delays_ms, [50, 95])
    return Figure(name, median, "ms", at_most, beside=f"median; 95% within {high:.1f} ms")
