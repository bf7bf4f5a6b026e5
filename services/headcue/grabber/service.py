"""Publishes `camera.frame`, or `robot.frame` for a camera on the robot.

The first has stand-ins for its source. In order of priority, pictures come from a working source,
from `browser.frame`, and from the demo if that is the source or a `grabber.command` asked for it.
`grabber.state` says which.
"""

import math
from collections.abc import Iterable
from typing import Any

import cv2

from headcue.bus.service import Now, Out, Service
from headcue.config.camera import CameraSettings
from headcue.config.settings import Settings
from headcue.grabber.capture import Capture, FrameSource
from headcue.grabber.sources import open_demo, open_source
from headcue.media.frames import to_frame, to_image
from headcue.messages.camera import ActiveSource, Frame, GrabberCommand, GrabberState
from headcue.messages.topics import (
    BROWSER_FRAME,
    CAMERA_FRAME,
    GRABBER_COMMAND,
    GRABBER_STATE,
    TOPICS,
    Topic,
)

WAIT_S = 0.1
"""The longest that a tick waits for a frame, and so delays a heartbeat or a stop."""
REST_S = 0.02
"""Between ticks while no source sets the pace."""
STATE_S = 0.5
BROWSER_SILENT_S = 1.0
"""A page that sends nothing for this long has stopped."""
CUT_S = 1.0
"""Between two sources `time_s` goes back, or on by at least this. Otherwise the change of view
could pass for a movement of the head."""


class Grabber(Service):
    tick_s = 0.0
    on_demand = True

    def __init__(self, source: FrameSource, settings: CameraSettings):
        self._source, self._settings = source, settings
        self._topic = TOPICS[settings.topic]
        self.publishes = (self._topic,)
        if self._topic is CAMERA_FRAME:
            self.publishes = (CAMERA_FRAME, GRABBER_STATE)
            self.subscribes = (BROWSER_FRAME, GRABBER_COMMAND)
        self._demo = source if settings.kind == "demo" else None
        self._now_s, self._browser_s = 0.0, -math.inf
        self._last_sent = ("", -math.inf)
        """The last frame's source, and its `time_s`."""
        self._state: GrabberState | None = None
        self._state_due_s = 0.0

    def resting(self) -> bool:
        return self._topic.name not in self.wanted

    def handle(self, topic: Topic[Any], message: Frame | GrabberCommand) -> Iterable[Out]:
        if message.origin == "replay" or self._source_works():
            return
        if isinstance(message, Frame):
            capture = Capture(message.stamp, message.time_s, to_image(message), message.hfov_deg)
            self._browser_s = self._now_s
            yield from self._publish(capture, f"browser {message.run}")
        elif self._demo is not self._source:
            wanted = message.action == "demo"
            self._demo = (self._demo or open_demo(self._settings)) if wanted else None

    def tick(self, now: Now) -> Iterable[Out]:
        self._now_s = now.steady_s
        active = self._active()
        # Waiting here for a frame would hold up the browser's.
        pacing = None if self.resting() or active in ("browser", "none") else active
        self.tick_s = 0.0 if pacing else REST_S
        if self._demo and pacing == "demo":
            yield from self._read(self._demo, "demo", WAIT_S)
        elif self._demo:
            self._demo.pause()
        if self.resting():
            self._source.pause()
        elif self._source is not self._demo:  # also a faulty one: only a frame shows its recovery
            kind = self._settings.kind
            yield from self._read(self._source, kind, WAIT_S if pacing == kind else 0)
        if self._source_works():
            self._demo = None  # if the camera fails again, nobody must nod in its place
        self.skipped, self.finished = self._source.skipped, self._source.finished
        yield from self._report(now)

    def close(self) -> Iterable[Out]:
        self._source.close()
        return ()

    def _source_works(self) -> bool:
        return self._source is not self._demo and self._source.trouble is None

    def _active(self) -> ActiveSource:
        if self._source_works():
            return self._settings.kind
        if self._now_s - self._browser_s < BROWSER_SILENT_S:
            return "browser"
        return "demo" if self._demo else "none"

    def _read(self, source: FrameSource, name: str, wait_s: float) -> Iterable[Out]:
        if capture := source.next_frame(wait_s):
            if self._settings.mirrored and source is self._source:
                capture = capture._replace(image=cv2.flip(capture.image, 1))
            yield from self._publish(capture, name)

    def _publish(self, capture: Capture, name: str) -> Iterable[Out]:
        last_name, last_s = self._last_sent
        if name != last_name and 0 <= capture.time_s - last_s < CUT_S:
            return
        self._last_sent = (name, capture.time_s)
        frame = to_frame(
            capture.image,
            stamp=capture.stamp,
            time_s=capture.time_s,
            hfov_deg=capture.hfov_deg or self._settings.hfov_deg,
            origin="demo" if name == "demo" else "live",
        )
        yield self._topic, frame

    def _report(self, now: Now) -> Iterable[Out]:
        active, fault = self._active(), self._source.trouble
        self.trouble = fault if active == "none" else None
        if GRABBER_STATE not in self.publishes or GRABBER_STATE.name not in self.wanted:
            return
        demo = self._demo is not None
        last = self._state
        changed = last is None or (last.active, last.fault, last.demo) != (active, fault, demo)
        if changed or now.steady_s >= self._state_due_s:
            self._state_due_s = now.steady_s + STATE_S
            self._state = GrabberState(
                stamp=now.stamp,
                active=active,
                accepts_browser=not self._source_works(),
                demo=demo,
                fault=fault,
            )
            yield GRABBER_STATE, self._state


def create(settings: Settings) -> Service:
    cv2.setNumThreads(1)
    return Grabber(open_source(settings.camera), settings.camera)
