"""From `camera.source` to an open source."""

import functools
import os
from pathlib import Path

from headcue.config.camera import CameraSettings
from headcue.errors import UserError, needs_extra
from headcue.geometry.camera import Camera
from headcue.grabber.cameras import camera_feed, first_camera_feed, request_permission
from headcue.grabber.capture import FrameSource
from headcue.grabber.live import LiveSource
from headcue.grabber.playback import Playback, folder_timeline, steady_timeline, video_timeline
from headcue.grabber.streams import OPENING_S, stream_feed
from headcue.grabber.tls import check_ca_file
from headcue.urls import may_hold_password


def open_source(settings: CameraSettings) -> FrameSource:
    """A network camera or a ROS driver may start later than headcue, so they are waited for."""
    name = settings.source
    live = functools.partial(LiveSource, timeout_s=OPENING_S + settings.timeout_s)
    match settings.kind:
        case "demo":
            return open_demo(settings)
        case "camera":
            request_permission(settings)
            feed = first_camera_feed if settings.is_auto else functools.partial(camera_feed, name)
            return live(lambda: feed(settings), must_open=not settings.waits)
        case "stream":
            check_ca_file(settings)
            return live(lambda: stream_feed(name, settings), must_open=False)
        case "ros2":
            with needs_extra("ros2", "A ros2: source"):
                from headcue.grabber.ros2 import RosCamera

            return live(RosCamera(settings).feed, must_open=False)
    path = Path(name).expanduser()
    if may_hold_password(name) and not os.access(path, os.F_OK):
        raise UserError(
            "camera.source is neither a file nor a URL. Check the path, or begin the URL with "
            "rtsp:// or http://."
        )
    if path.is_dir():
        return Playback(lambda: folder_timeline(path, settings.fps), settings.loop)
    return Playback(lambda: video_timeline(path), settings.loop)


def open_demo(settings: CameraSettings) -> FrameSource:
    from headcue.synthetic.demo import DemoScene

    demo = DemoScene(Camera.with_hfov(settings.width, settings.height, settings.hfov_deg))
    return Playback(lambda: steady_timeline(demo.picture_at, settings.fps), loop=False)
