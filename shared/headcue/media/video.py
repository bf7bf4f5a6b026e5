"""Video files, as upright pictures at their presentation times."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from headcue.arrays import Array
from headcue.errors import UserError
from headcue.messages.camera import MAX_SIDE_PX

MISSING_END_S = 1.0
"""A file that ends this much sooner than its header says has been cut off."""
_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


class Picture:
    """A decoded frame. Converting it to BGR costs about as much again, so that waits for use."""

    def __init__(self, time_s: float, frame: av.VideoFrame, aspect: float, to: VideoReformatter):
        self.time_s = time_s
        self._frame, self._aspect, self._reformatter = frame, aspect, to

    @cached_property
    def image(self) -> Array:
        """Upright, with square pixels."""
        frame = self._frame
        width = round(frame.width * self._aspect)
        image = self._reformatter.reformat(frame, width, frame.height, "bgr24").to_ndarray()
        turns = round(frame.rotation / 90) % 4
        return cv2.rotate(image, _TURNS[turns]) if turns else np.ascontiguousarray(image)


def decode_pictures(container: InputContainer) -> Iterator[Picture]:
    """Times rise strictly, and count from the container's start, as a media player's do."""
    stream = container.streams.video[0]
    if max(stream.width, stream.height) > MAX_SIDE_PX:
        raise UserError(f"The video is over {MAX_SIDE_PX} pixels across. Scale it down.")
    start_s = (container.start_time or 0) / av.time_base
    period_s = 1 / float(stream.guessed_rate or 30)
    aspect = float(stream.sample_aspect_ratio or 1)
    reformatter = VideoReformatter()
    last_s = -period_s
    for frame in container.decode(stream):
        time_s = -period_s if frame.pts is None else frame.time - start_s
        if time_s <= last_s:  # no time given, or the clock began again, as in joined recordings
            start_s -= 0 if frame.pts is None else last_s + period_s - time_s
            time_s = last_s + period_s
        last_s = time_s
        yield Picture(round(time_s, 6), frame, aspect, reformatter)


def open_video(path: Path) -> InputContainer:
    try:
        # A playlist in a video's clothing may name other files, but nothing on the network.
        container = av.open(f"file:{path}", options={"protocol_whitelist": "file"})
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except av.FFmpegError:
        raise UserError(
            f"{path} is cut off, damaged or not a video. Copy or export it again."
        ) from None
    if not container.streams.video or container.format.name == "tty":
        container.close()
        raise UserError(f"{path} holds no video. Give a video file.")
    return container


def frame_count(path: Path) -> int | None:
    """About how many frames there are, for a progress bar."""
    with open_video(path) as container:
        stream = container.streams.video[0]
        return stream.frames or round(_length_s(container) * (stream.average_rate or 0)) or None


def read_video(path: Path) -> Iterator[Picture]:
    """Every frame. A file that breaks off raises `UserError` after its last good one."""
    with open_video(path) as container:
        picture = None
        try:
            for picture in decode_pictures(container):
                yield picture
            whole = picture is not None and not _ends_early(path, container, picture.time_s)
        except av.FFmpegError:
            whole = False
        if not whole:
            raise UserError(
                f"{path} is cut off or damaged at {picture.time_s if picture else 0:.1f} s. "
                "Copy it again, or keep the good part with `ffmpeg -i IN -c copy OUT`."
            )


def _length_s(container: InputContainer) -> float:
    return (container.duration or 0) / av.time_base


def _ends_early(path: Path, container: InputContainer, last_s: float) -> bool:
    """The sound may outlast the pictures, and a picture may be held, so any packet counts."""
    length_s = _length_s(container)
    slack_s = min(MISSING_END_S, length_s / 8)
    if last_s >= length_s - slack_s:
        return False
    with open_video(path) as again:
        ends_s = (
            float((packet.pts + (packet.duration or 0)) * packet.time_base)
            for packet in again.demux()
            if packet.pts is not None and packet.time_base
        )
        # Matroska's length counts from zero, others' from the start: zero is the lenient one.
        return max(ends_s, default=length_s) < length_s - slack_s
