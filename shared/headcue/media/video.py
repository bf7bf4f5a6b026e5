"""Video files, as upright pictures at their presentation times."""

import math
import os
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cached_property
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream

from headcue.arrays import Array
from headcue.errors import UserError
from headcue.files.identify import is_text, refuse_other_formats
from headcue.messages.camera import MAX_SIDE_PX
from headcue.urls import may_hold_password

MISSING_END_S = 1.0
"""A file that ends this much sooner than its header says has been cut off."""
CLOCK_RESET_S = 0.5
"""A larger step back is a clock reset, as in joined recordings. A smaller one is a bad time."""
MIN_STEP_S = 0.001
MAX_REORDERED = 4
"""Frames that a decoder may hold back before it gives the first."""
MAX_THREADS = 4
"""Decoding a file runs ahead on these. Each holds frames, and annotating opens a file per core."""
SMALL_PIXELS, SMALL_BATCH = 500_000, 12
"""Frames up to this size are decoded on one thread, this many at a time. Handing them over singly,
as FFmpeg's threads do, costs a quarter as much again."""

_AVI_NO_COUNT = 2**30
"""The count of frames in an AVI file that was written to a pipe."""
_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


class _FrameConverter:
    """Converts a stream's frames to upright BGR. Like a player, it orients all by the first."""

    def __init__(self, stream: VideoStream, first: av.VideoFrame):
        self._aspect = float(stream.sample_aspect_ratio or 1)
        if not 1 <= first.width * self._aspect <= MAX_SIDE_PX:
            self._aspect = 1.0
        self._reformatter = VideoReformatter()
        self._turns, self._mirror = 0, False
        if matrix := first.side_data.get("DISPLAYMATRIX"):  # `rotation` takes a mirror for 180°
            a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
            self._mirror = a * d < b * c
            self._turns = round(math.atan2(c, d) / (math.pi / 2)) % 4

    def __call__(self, frame: av.VideoFrame) -> Array:
        width = max(1, round(frame.width * self._aspect))
        converted = self._reformatter.reformat(frame, width, frame.height, "bgr24", threads=1)
        image = cv2.flip(converted.to_ndarray(), 1) if self._mirror else converted.to_ndarray()
        if self._turns:
            return cv2.rotate(image, _TURNS[self._turns])
        return np.ascontiguousarray(image)


class DecodedFrame:
    """A decoded frame. Converting it to BGR waits for use, since a late one is skipped."""

    def __init__(self, time_s: float, frame: av.VideoFrame, upright: _FrameConverter):
        self.time_s = time_s
        self._frame, self._upright = frame, upright

    @cached_property
    def image(self) -> Array:
        """Upright, with square pixels."""
        return self._upright(self._frame)


def decode_pictures(container: InputContainer) -> Iterator[DecodedFrame]:
    """Times rise strictly, and count from the container's start, as a media player's do."""
    stream = _video_streams(container)[0]
    if max(stream.cctx.width, stream.cctx.height) > MAX_SIDE_PX:
        raise UserError(f"The video is over {MAX_SIDE_PX} pixels across. Scale it down.")
    start_s = (container.start_time or 0) / av.time_base
    tick_s = float(stream.time_base or 0)
    period_s = 1 / float(stream.guessed_rate or 30)
    # AVI stores no presentation times, and FFmpeg's guesses are out of order around B-frames.
    by_decoding_time = container.format.name == "avi"
    upright, last_s = None, -period_s
    for frame in _decode(container, stream):
        ticks = frame.dts if by_decoding_time else frame.pts
        time_s = last_s + period_s if ticks is None else ticks * tick_s - start_s
        if upright is None:
            upright = _FrameConverter(stream, frame)
            if time_s < 0 or (by_decoding_time and time_s <= MAX_REORDERED * period_s):
                start_s, time_s = start_s + time_s, 0.0
        elif time_s < last_s - CLOCK_RESET_S:
            start_s, time_s = start_s + time_s - (last_s + period_s), last_s + period_s
        last_s = max(time_s, last_s + MIN_STEP_S)
        yield DecodedFrame(round(last_s, 6) + 0.0, frame, upright)


def open_video(path: Path) -> InputContainer:
    refuse_other_formats(path)
    try:
        # A playlist with a video's suffix may name other files, but nothing on the network.
        container = av.open(f"file:{path}", options={"protocol_whitelist": "file"})
    except OSError as error:
        if may_hold_password(str(path)) and not os.access(path, os.F_OK):
            raise UserError("There is no such file. A URL works only as camera.source.") from None
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except av.FFmpegError:
        raise _no_video(
            path, "is cut off, damaged or not a video. Copy or export it again"
        ) from None
    if not _video_streams(container) or container.format.name == "tty":
        container.close()
        raise _no_video(path, "holds no video that can be decoded. Give a video file")
    return container


def _no_video(path: Path, cause: str) -> UserError:
    if is_text(path):
        cause = "is a text file, not a video. A pose table goes to `headcue detect`, as NAME.csv"
    return UserError(f"{path} {cause}.")


def frame_count(path: Path) -> int | None:
    """About how many frames there are, for a progress bar."""
    with open_video(path) as container:
        stream = _video_streams(container)[0]
        estimate = round(_length_s(container) * (stream.average_rate or 0))
        return stream.frames % _AVI_NO_COUNT or estimate or None


def read_video(path: Path) -> Iterator[DecodedFrame]:
    """Every frame. A file that breaks off raises `UserError` after its last good one."""
    with open_video(path) as container:
        stream, picture = _video_streams(container)[0], None
        small = stream.cctx.width * stream.cctx.height <= SMALL_PIXELS
        stream.cctx.thread_type = "AUTO"
        stream.cctx.thread_count = 1 if small else min(MAX_THREADS, os.cpu_count() or 1)
        try:
            with closing(
                _prefetched(decode_pictures(container), SMALL_BATCH if small else 1)
            ) as ahead:
                for picture in ahead:
                    yield picture
            whole = picture is not None and not _ends_early(path, container, picture.time_s)
        except av.FFmpegError:
            whole = False
        if not whole:
            raise UserError(
                f"{path} is cut off or damaged at {picture.time_s if picture else 0:.1f} s. "
                "Copy it again, or save what is left with `ffmpeg -i IN OUT.mp4`."
            )


def _prefetched(
    pictures: Iterator[DecodedFrame], count: int
) -> Generator[DecodedFrame, None, None]:
    """A thread decodes the next `count` while these are used. An error comes in its turn."""
    coming: list[DecodedFrame] = []
    with ThreadPoolExecutor(1) as thread:
        decoding = thread.submit(coming.extend, islice(pictures, count))
        while not decoding.exception() and coming:
            ready, coming = coming[::-1], []
            decoding = thread.submit(coming.extend, islice(pictures, count))
            while ready:  # let go one by one, so that each image's memory serves the next
                yield ready.pop()
        yield from coming
        decoding.result()


def _video_streams(container: InputContainer) -> list[VideoStream]:
    """Those that can be decoded, without cover art. The default one, as players show, is first."""
    flags = av.stream.Disposition
    streams = [
        s for s in container.streams.video if s.cctx and not s.disposition & flags.attached_pic
    ]
    return sorted(streams, key=lambda stream: not stream.disposition & flags.default)


def _decode(container: InputContainer, stream: VideoStream) -> Iterator[av.VideoFrame]:
    """A recording may begin between key frames, with packets that mean nothing yet."""
    begun = False
    for packet in container.demux(stream):
        try:
            frames = stream.decode(packet)
        except av.InvalidDataError:
            if begun:
                raise
        else:
            begun = begun or bool(frames)
            yield from frames


def _length_s(container: InputContainer) -> float:
    if container.format.name == "avi":  # FFmpeg shortens a cut file's duration, but not its count
        stream = _video_streams(container)[0]
        return float(stream.frames % _AVI_NO_COUNT * (stream.time_base or 0))
    return (container.duration or 0) / av.time_base


def _ends_early(path: Path, container: InputContainer, last_s: float) -> bool:
    """The sound may outlast the pictures, and a picture may be held, so any packet counts."""
    length_s = _length_s(container)
    slack_s = min(MISSING_END_S, length_s / 8)
    if last_s >= length_s - slack_s:
        return False
    with open_video(path) as again:
        ends_s = (
            float((ticks + (packet.duration or 0)) * packet.time_base)
            for packet in again.demux()
            for ticks in (packet.pts, packet.dts)
            if ticks is not None and packet.time_base
        )
        # Matroska's length counts from zero, others' from the start: zero is the lenient one.
        return max(ends_s, default=length_s) < length_s - slack_s
