"""Publishing a recording again."""

import contextlib
import itertools
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import zmq

from headcue.broker.service import Broker
from headcue.bus.publisher import Publisher
from headcue.bus.sockets import Context
from headcue.config.bus import BusSettings
from headcue.errors import UserError
from headcue.formats.recording import RecordedMessage, read_recording
from headcue.messages import topics
from headcue.messages.gesture import Gesture
from headcue.messages.topics import TOPICS, Topic
from headcue.messages.wire import encode
from headcue.recording.live_topics import LiveTopics

USUAL = frozenset(TOPICS.values()) - {
    topics.HEARTBEAT, topics.RECAP, topics.ROBOT_COMMAND, topics.PANORAMA_COMMAND,
    topics.BROWSER_FRAME, topics.GRABBER_STATE, topics.GRABBER_COMMAND,
}  # fmt: skip
"""Old commands would be obeyed, and old heartbeats would pass for living services."""
MAX_RATE_HZ = 2000
"""The bus drops what a subscriber cannot keep up with, so no speed sends more than this."""
MAX_LATE_S = 0.25
"""A replay that falls further behind goes on from there, so that its stamps stay fresh."""
SETTLE_S = 0.5
"""After the first subscription, the time that the others get to arrive."""


def replay(
    path: Path,
    bus: BusSettings,
    chosen: Iterable[Topic[Any]],
    speed: float,
    loop: bool,
    stop: threading.Event,
) -> int:
    """Begins once somebody subscribes. Gives the number of messages sent.

    Topics that live services publish are left out, for as long as they do.
    """
    names = {topic.name for topic in chosen} - {topics.RECAP.name}  # it holds unmarked gestures
    if next(read_recording(path, names), None) is None:
        raise UserError(f"{path} holds none of {', '.join(sorted(names))}. Choose other topics.")
    sent = 0
    with (
        _publisher(bus, names) as publisher,
        closing(LiveTopics(bus, publisher)) as live,
    ):
        print(f"Waiting for a subscriber at tcp://{bus.host}:{bus.subscribe_port}.", flush=True)
        while names.isdisjoint(publisher.wanted) and not stop.wait(0.02):
            publisher.read_subscriptions()
        stop.wait(SETTLE_S)
        live.discover(stop)
        for turn in itertools.count() if loop else [0]:
            for topic, message in _paced(read_recording(path, names), speed, stop):
                if live.withholds(topic):
                    continue
                # Each recorded sender stays a run of its own, within which its ids are unique.
                message.run = f"{publisher.run}.{turn}.{message.run}"[:200]
                message.origin = "replay"
                if isinstance(message, Gesture):
                    message.order = None  # clients would wait for the topics left out
                publisher.sockets[topic.lane].send_multipart(encode(topic, message))
                sent += 1
            if stop.is_set():
                break
    if live.trouble and not sent:
        raise UserError(live.trouble)
    return sent


def _paced(
    recorded: Iterable[RecordedMessage], speed: float, stop: threading.Event
) -> Iterator[tuple[Topic[Any], Any]]:
    """Each message when it is due, stamped as if its frame had just been captured."""
    first_s: float | None = None
    to_utc_s = time.time() - time.monotonic()
    for received_s, topic, message in recorded:
        now_s = time.monotonic()
        if first_s is None:
            first_s, zero_s, due_s = received_s, now_s, now_s
        on_time_s = zero_s + (received_s - first_s) / speed
        due_s = max(on_time_s, due_s + 1 / MAX_RATE_HZ, now_s - MAX_LATE_S)
        if stop.wait(min(max(0.0, due_s - now_s), threading.TIMEOUT_MAX)):
            return
        if (late_s := time.monotonic() - on_time_s) > MAX_LATE_S:
            zero_s += late_s
        message.stamp = to_utc_s + zero_s + (message.stamp - first_s) / speed
        yield topic, message


@contextlib.contextmanager
def _publisher(bus: BusSettings, names: set[str]) -> Iterator[Publisher]:
    """With a broker of its own, unless one is running or belongs to another machine."""
    with contextlib.ExitStack() as stack:
        if bus.host in ("127.0.0.1", "localhost") and not bus.key:
            with contextlib.suppress(UserError):  # its ports are taken
                stack.callback(Broker(bus.model_copy(update={"keys": None})).close)
                stack.callback(time.sleep, SETTLE_S)  # for the last messages to pass through
        context: Context = stack.enter_context(zmq.Context())
        lanes = {TOPICS[name].lane for name in (*names, topics.HEARTBEAT.name)}
        yield stack.enter_context(closing(Publisher(context, bus, "replay", lanes)))
