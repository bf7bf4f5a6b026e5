"""Publishes `camera.frame`, or `robot.frame` for a camera on the robot."""

import time
from collections.abc import Iterable
from pathlib import Path

import cv2

from headcue.bus.service import Now, Out, Service
from headcue.config.camera import CameraSettings
from headcue.config.settings import Settings
from headcue.geometry.camera import Camera
from headcue.grabber.feeds import camera_feed, stream_feed
from headcue.grabber.live import Live
from headcue.grabber.playback import Playback, folder_reel, steady_reel, video_reel
from headcue.grabber.source import Source
from headcue.media.frames import to_frame
from headcue.messages.topics import TOPICS

WAIT_S = 0.1
"""The longest that a tick waits for a frame, and so delays a heartbeat or a stop."""
REST_S = 0.02


class Grabber(Service):
    tick_s = 0.0  # the source sets the pace
    on_demand = True

    def __init__(self, source: Source, settings: CameraSettings):
        self._source, self._settings = source, settings
        self.publishes = (TOPICS[settings.topic],)

    def tick(self, now: Now) -> Iterable[Out]:
        source, settings = self._source, self._settings
        if self.resting():
            source.pause()
            time.sleep(REST_S)
        elif shot := source.next_shot(WAIT_S):
            frame = to_frame(
                cv2.flip(shot.image, 1) if settings.mirrored else shot.image,
                stamp=shot.stamp,
                time_s=shot.time_s,
                hfov_deg=settings.hfov_deg,
                origin="demo" if settings.kind == "demo" else "live",
            )
            yield self.publishes[0], frame
        self.skipped, self.trouble, self.finished = source.skipped, source.trouble, source.finished

    def close(self) -> Iterable[Out]:
        self._source.close()
        return ()


def open_source(settings: CameraSettings) -> Source:
    name = settings.source
    match settings.kind:
        case "demo":
            from headcue.synthetic.demo import DemoScene

            demo = DemoScene(Camera.with_hfov(settings.width, settings.height, settings.hfov_deg))
            return Playback(lambda: steady_reel(demo.picture_at, settings.fps), loop=False)
        case "camera":
            device = int(name) if name.isdecimal() else name
            return Live(lambda: camera_feed(device, settings), must_open=True)
        case "stream":  # a network camera may boot later than this machine
            return Live(lambda: stream_feed(name, settings), must_open=False)
    path = Path(name).expanduser()
    if path.is_dir():
        return Playback(lambda: folder_reel(path, settings.fps), settings.loop)
    return Playback(lambda: video_reel(path), settings.loop)


def create(settings: Settings) -> Service:
    cv2.setNumThreads(1)
    return Grabber(open_source(settings.camera), settings.camera)
