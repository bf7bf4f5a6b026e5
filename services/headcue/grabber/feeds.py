"""Opening a camera, or a stream on the network."""

import functools
import time
from collections.abc import Iterator
from urllib.parse import urlsplit

import av
import cv2
import numpy as np

from headcue.config.camera import CameraSettings
from headcue.errors import UserError
from headcue.grabber.live import Feed
from headcue.media.video import DecodedFrame, decode_pictures

OPENING_S = 10.0
"""A stream may need this long to reach its first key frame."""
_STREAM_OPTIONS = {"rtsp_transport": "tcp", "analyzeduration": "500000", "fpsprobesize": "0"}
_UNTIMED_FORMATS = {"mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc"}
"""FFmpeg makes up 25 frames a second for these."""


def camera_feed(device: int | str, settings: CameraSettings) -> Feed:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    capture = cv2.VideoCapture(device, cv2.CAP_V4L2 if isinstance(device, str) else cv2.CAP_ANY)
    try:
        if not capture.isOpened():
            raise UserError(
                f"Cannot open camera {device}. Check that it is plugged in, that no other program "
                "has it and that you are in the video group, or try --source demo."
            )
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, settings.width)
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, settings.height)
        if settings.width * settings.height > 640 * 480:  # more than USB 2 carries uncompressed
            capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        capture.set(cv2.CAP_PROP_FPS, settings.fps)
        while (shot := capture.read())[0]:
            yield None, functools.partial(np.asarray, shot[1])
        raise UserError(f"Camera {device} gives no pictures. Check its cable, and other programs.")
    finally:
        capture.release()


def stream_feed(url: str, settings: CameraSettings) -> Feed:
    cause = "it ended"
    try:
        timeouts = (max(OPENING_S, settings.timeout_s), settings.timeout_s)
        with av.open(url, options=_STREAM_OPTIONS, timeout=timeouts) as container:
            if not container.streams.video:
                cause = "it holds no video"
            else:
                timed = container.format.name not in _UNTIMED_FORMATS
                pictures = decode_pictures(container)
                if (container.size or 0) > 0:  # a file or a playlist comes as fast as it is read
                    pictures = _in_real_time(pictures, settings.timeout_s)
                for picture in pictures:
                    image = functools.partial(getattr, picture, "image")
                    yield picture.time_s if timed else None, image
    except av.ExitError:
        cause = "it does not answer"
    except av.FFmpegError as error:
        cause = str(error.strerror)
    address = urlsplit(url)
    without_password = f"{address.scheme}://{address.netloc.rpartition('@')[2]}{address.path}"
    raise UserError(f"No pictures from {without_password}: {cause}. Check the camera and its URL.")


def _in_real_time(
    pictures: Iterator[DecodedFrame], longest_wait_s: float
) -> Iterator[DecodedFrame]:
    zero_s = float("inf")
    for picture in pictures:
        now_s = time.monotonic()
        if abs(zero_s + picture.time_s - now_s) > longest_wait_s:
            zero_s = now_s - picture.time_s
        time.sleep(max(0.0, zero_s + picture.time_s - now_s))
        yield picture
