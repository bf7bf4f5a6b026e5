"""Reading a stream from the network."""

import errno
import functools
import time
from collections.abc import Iterator

import av
from av.container import InputContainer

from headcue.config.camera import CameraSettings
from headcue.errors import UserError
from headcue.grabber.live import Feed, FeedFrame
from headcue.grabber.tls import certificate_fault, tls_options
from headcue.media.video import DecodedFrame, decode_pictures
from headcue.urls import quote_password, redact, shows_host

OPENING_S = 10.0
"""A stream may need this long to reach its first key frame."""
_STREAM_OPTIONS = {"rtsp_transport": "tcp", "analyzeduration": "500000", "fpsprobesize": "0"}
_UNTIMED_FORMATS = {"mpjpeg", "mjpeg", "jpeg_pipe", "h264", "hevc"}
"""FFmpeg makes up 25 frames a second for these."""
_CORRUPT_FRAME = (av.InvalidDataError, av.PatchWelcomeError, av.ArgumentError, av.PermissionError)
"""What decoders return for bad data. The last is how PyAV raises their plain -1."""


def stream_feed(url: str, settings: CameraSettings) -> Feed:
    """FFmpeg's own log, which quotes URLs, is off: PyAV discards it by default."""
    url, cause = quote_password(url), "it ended"
    remedy = "Check the camera and its URL."
    try:
        timeouts = (max(OPENING_S, settings.timeout_s), settings.timeout_s)
        options = _STREAM_OPTIONS | tls_options(settings)
        with av.open(url, options=options, timeout=timeouts) as container:
            if not container.streams.video:
                cause = "it holds no video"
            else:
                timed = container.format.name not in _UNTIMED_FORMATS
                recorded = timed and bool(container.duration)
                pictures = _skipping_corrupt(container, settings.timeout_s)
                if (container.size or 0) > 0:  # a file or a playlist comes as fast as it is read
                    pictures = _in_real_time(pictures, settings.timeout_s)
                for picture in pictures:
                    read = functools.partial(getattr, picture, "image")
                    yield FeedFrame(picture.time_s if timed else None, read, recorded)
    except av.ExitError:
        cause = "it does not answer"
    except av.FFmpegError as error:
        cause = str(error.strerror)
        if error.errno == errno.EIO and (fault := certificate_fault(url, settings)):
            cause = f"its certificate is not trusted ({fault})"
            remedy = (
                "Give the camera's own certificate as camera.ca_file, and as camera.tls_name the "
                "name in it, if that is not the URL's host."
            )
    if not shows_host(url):
        remedy += " In a password, write / as %2F, # as %23, ? as %3F and @ as %40."
    raise UserError(f"No pictures from {redact(url)}: {cause}. {remedy}")


def _skipping_corrupt(container: InputContainer, timeout_s: float) -> Iterator[DecodedFrame]:
    """Decoding resumes after a corrupt frame, unless there has been no good one for `timeout_s`."""
    good_s = time.monotonic()
    while True:
        try:
            for picture in decode_pictures(container):
                yield picture
                good_s = time.monotonic()
            return
        except _CORRUPT_FRAME:
            if time.monotonic() - good_s > timeout_s:
                raise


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
