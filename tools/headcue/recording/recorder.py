"""Writing what is on the bus to a file, which replaces any file of that name."""

import contextlib
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import zmq

from headcue.bus.jpeg import compressed
from headcue.bus.sockets import Context, connect, has_message
from headcue.config.bus import BusSettings
from headcue.errors import UserError
from headcue.formats.recording import McapWriter
from headcue.messages import topics
from headcue.messages.camera import Frame
from headcue.messages.status import Heartbeat
from headcue.messages.topics import TOPICS, Topic
from headcue.messages.wire import MalformedMessageError, decode, encode

FLUSH_S = 0.5
"""A kill loses at most this much. Shorter compresses less well."""
WAKE_MS = 100
BATCH = 200

PICTURES = frozenset(t for t in TOPICS.values() if t.lane == "frames") - {topics.BROWSER_FRAME}
USUAL = frozenset(TOPICS.values()) - PICTURES - {
    topics.FACE_POINTS, topics.POSE_TRACKER, topics.DETECTOR_SCORES, topics.RECAP,
    topics.BROWSER_FRAME, topics.GRABBER_STATE,
}  # fmt: skip
"""Nothing that shows a face, and nothing that is worked out only for a subscriber."""


class Recorder:
    """It takes every message from sockets of its own: a `Subscriber` skips to the newest picture.

    With `follow_tracker`, `pose.tracker` is added once a service uses it, without the face's shape.
    """

    def __init__(
        self, bus: BusSettings, chosen: Iterable[Topic[Any]], follow_tracker: bool, lossless: bool
    ):
        self.counts: Counter[str] = Counter()
        self.lost: Counter[str] = Counter()
        self._bus, self._chosen, self._lossless = bus, set(chosen), lossless
        self._following = follow_tracker and topics.POSE_TRACKER not in self._chosen
        self._last_seq: dict[tuple[str, str], int] = {}

    def record(self, path: Path, stop: threading.Event, seconds: float | None = None) -> None:
        context: Context = zmq.Context()
        try:
            lanes = {topic.lane for topic in self._chosen}
            self._sockets = {lane: connect(context, zmq.SUB, lane, self._bus) for lane in lanes}
            poller = zmq.Poller()
            for topic in self._chosen:
                self._sockets[topic.lane].subscribe(topic.name)
                poller.register(self._sockets[topic.lane], zmq.POLLIN)
            with _new_recording(path) as writer:
                print(f"Recording to {path}. Ctrl-C stops.", flush=True)
                began_s = flushed_s = time.monotonic()
                to_utc_s = time.time() - began_s
                while not stop.is_set():
                    poller.poll(WAKE_MS)
                    for topic, data in self._arrivals():
                        writer.add(topic, time.monotonic() + to_utc_s, data)
                    if (now_s := time.monotonic()) - flushed_s >= FLUSH_S:
                        writer.flush()
                        flushed_s = now_s
                    if seconds is not None and now_s - began_s >= seconds:
                        break
        finally:
            context.destroy()

    def _arrivals(self) -> Iterator[tuple[Topic[Any], bytes]]:
        for lane, socket in self._sockets.items():
            for _ in range(BATCH if lane == "events" else 1):
                if not has_message(socket):
                    break
                parts = socket.recv_multipart()
                with contextlib.suppress(MalformedMessageError):  # services drop it too
                    topic, message = decode(parts)
                    if topic in self._chosen:
                        yield topic, self._stored(topic, message, parts[1])

    def _stored(self, topic: Topic[Any], message: Any, data: bytes) -> bytes:
        self.counts[topic.name] += 1
        last = self._last_seq.get((topic.name, message.run), message.seq)
        self._last_seq[topic.name, message.run] = message.seq
        self.lost[topic.name] += max(0, message.seq - last - 1)
        if isinstance(message, Frame) and not self._lossless:
            return encode(topic, compressed(message))[1]
        if self._following and topic is topics.POSE_TRACKER:
            for face in message.faces:
                face.shape = face.actions = None
            return encode(topic, message)[1]
        if self._following and isinstance(message, Heartbeat):
            tracker = topics.POSE_TRACKER
            if tracker.name in message.needs and tracker not in self._chosen:
                self._chosen.add(tracker)
                self._sockets[tracker.lane].subscribe(tracker.name)
        return data


@contextlib.contextmanager
def _new_recording(path: Path) -> Iterator[McapWriter]:
    """Written in place, unlike other outputs, because half a recording is worth having."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            writer = McapWriter(file, "msgpack", _schema)
            yield writer
            writer.finish()
    except OSError as error:
        raise UserError(
            f"Cannot write {path}: {error.strerror}. What it holds so far can be read. "
            "Free some space or choose another place."
        ) from None


def _schema(topic: Topic[Any]) -> tuple[str, dict[str, Any]]:
    return f"headcue.{topic.model.__name__}", topic.model.model_json_schema()
