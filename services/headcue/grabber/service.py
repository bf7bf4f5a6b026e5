"""Publishes `camera.frame`, or `robot.frame` for a camera on the robot."""

import os
import time
from collections.abc import Iterable
from pathlib import Path

import cv2

from headcue.bus.service import Now, Out, Service
from headcue.config.camera import CameraSettings
from headcue.config.settings import Settings
from headcue.errors import UserError
from headcue.geometry.camera import Camera
from headcue.grabber.feeds import OPENING_S, camera_feed, stream_feed
from headcue.grabber.live import LiveSource
from headcue.grabber.playback import Playback, folder_timeline, steady_timeline, video_timeline
from headcue.grabber.source import FrameSource
from headcue.media.frames import to_frame
from headcue.messages.topics import TOPICS
from headcue.urls import may_hold_password

WAIT_S = 0.1
"""The longest that a tick waits for a frame, and so delays a heartbeat or a stop."""
REST_S = 0.02


class Grabber(Service):
    tick_s = 0.0  # the source sets the pace
    on_demand = True

    def __init__(self, source: FrameSource, settings: CameraSettings):
        self._source, self._settings = source, settings
        self.publishes = (TOPICS[settings.topic],)

    def tick(self, now: Now) -> Iterable[Out]:
        source, settings = self._source, self._settings
        if self.resting():
            source.pause()
            time.sleep(REST_S)
        elif capture := source.next_frame(WAIT_S):
            frame = to_frame(
                cv2.flip(capture.image, 1) if settings.mirrored else capture.image,
                stamp=capture.stamp,
                time_s=capture.time_s,
                hfov_deg=settings.hfov_deg,
                origin="demo" if settings.kind == "demo" else "live",
            )
            yield self.publishes[0], frame
        self.skipped, self.trouble, self.finished = source.skipped, source.trouble, source.finished

    def close(self) -> Iterable[Out]:
        self._source.close()
        return ()


def open_source(settings: CameraSettings) -> FrameSource:
    name, timeout_s = settings.source, OPENING_S + settings.timeout_s
    match settings.kind:
        case "demo":
            from headcue.synthetic.demo import DemoScene

            demo = DemoScene(Camera.with_hfov(settings.width, settings.height, settings.hfov_deg))
            return Playback(lambda: steady_timeline(demo.picture_at, settings.fps), loop=False)
        case "camera":
            device = int(name) if name.isdecimal() else name
            return LiveSource(
                lambda: camera_feed(device, settings), must_open=True, timeout_s=timeout_s
            )
        case "stream":  # a network camera may boot later than this machine
            return LiveSource(
                lambda: stream_feed(name, settings), must_open=False, timeout_s=timeout_s
            )
    path = Path(name).expanduser()
    if may_hold_password(name) and not os.access(path, os.F_OK):
        raise UserError(
            "camera.source is neither a file nor a URL. Check the path, or begin the URL with "
            "rtsp:// or http://."
        )
    if path.is_dir():
        return Playback(lambda: folder_timeline(path, settings.fps), settings.loop)
    return Playback(lambda: video_timeline(path), settings.loop)


def create(settings: Settings) -> Service:
    cv2.setNumThreads(1)
    return Grabber(open_source(settings.camera), settings.camera)
