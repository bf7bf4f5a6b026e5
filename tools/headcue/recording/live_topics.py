"""Keeps a replay off the topics that live services publish.

headcue's own subscribers would ignore it there, but a plain ZeroMQ subscriber would not.
"""

import os
import sys
import threading
import time
from typing import Any

from headcue.bus.publisher import Publisher
from headcue.bus.runner import BEAT_S
from headcue.client import Client
from headcue.client.question import DISCOVERY_S
from headcue.config.bus import BusSettings
from headcue.messages import topics
from headcue.messages.status import SILENT_S, Heartbeat
from headcue.messages.topics import Topic

POSES = {topics.POSE_LANDMARKS.name, topics.POSE_TRACKER.name}
ABOUT_THE_PERSON = POSES | {
    topic.name for topic in (*topics.GESTURES, topics.FACE_POINTS, topics.DETECTOR_SCORES)
}
"""While a live camera or live poses show a person, none of these is replayed."""


class LiveTopics:
    def __init__(self, bus: BusSettings, publisher: Publisher):
        self.trouble: str | None = None
        """What was last left out, and why."""
        self._client, self._publisher = Client(topics.HEARTBEAT, bus), publisher
        self._started_s = self._beat_due_s = time.monotonic()
        self._live_until_s: dict[str, float] = {}
        self._withheld: set[str] = set()

    def discover(self, stop: threading.Event) -> None:
        """Wait until every running service has had time to send a heartbeat."""
        stop.wait(self._started_s + DISCOVERY_S - time.monotonic())

    def withholds(self, topic: Topic[Any]) -> bool:
        """Whether a live sender has the topic. If so, the terminal and the status are told."""
        now_s = time.monotonic()
        while event := self._client.receive(0):
            self._live_until_s |= dict.fromkeys(_live_topics(event.message), now_s + SILENT_S)
        if now_s >= self._live_until_s.get(topic.name, 0):
            return False
        if topic.name not in self._withheld:
            self._withheld.add(topic.name)
            print(f"Leaving out {topic.name}, which a live service publishes.", file=sys.stderr)
            self.trouble = (
                f"Live services own {', '.join(sorted(self._withheld))}, so the replay of that is "
                "left out. Stop them or the replay, or give it other ports."
            )
        if now_s >= self._beat_due_s:
            self._beat_due_s = now_s + BEAT_S
            beat = Heartbeat(
                stamp=time.time(), origin="replay", pid=os.getpid(),
                trouble=self.trouble, inputs={}, outputs={},
            )  # fmt: skip
            self._publisher.send(topics.HEARTBEAT, beat)
        return True

    def close(self) -> None:
        self._client.close()


def _live_topics(beat: Heartbeat) -> set[str]:
    """What this service has published from a live source, or is receiving from one."""
    if beat.origin == "replay":
        return set()
    flows = {name: flow for name, flow in beat.inputs.items() if name in beat.needs}
    flows = {name: flow for name, flow in flows.items() if not flow.silent} | beat.outputs
    live = {name for name, flow in flows.items() if flow.origin not in (None, "replay")}
    if live & {*POSES, topics.CAMERA_FRAME.name}:
        live |= ABOUT_THE_PERSON
    return live
