"""Recorded or rendered pictures, played in real time."""

import functools
import itertools
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from headcue.arrays import Array
from headcue.grabber.capture import Capture, FrameSource
from headcue.media.photos import list_photos, read_photo
from headcue.media.video import read_video

Timeline = Iterator[tuple[float, Callable[[], Array]]]
"""Each picture's time, and a way to get it, so that a skipped one costs little."""

MAX_LATE_S = 0.1
"""A picture this far behind its time is skipped, to keep to real time."""
MAX_SKIPPING_S = 0.5
"""If skipping for this long does not catch up, decoding is too slow: play on from there."""


def video_timeline(path: Path) -> Timeline:
    for picture in read_video(path):
        yield picture.time_s, functools.partial(getattr, picture, "image")


def folder_timeline(folder: Path, fps: float) -> Timeline:
    for index, photo in enumerate(list_photos(folder)):
        yield index / fps, functools.partial(read_photo, photo)


def steady_timeline(picture_at: Callable[[float], Array], fps: float) -> Timeline:
    for index in itertools.count():
        yield index / fps, functools.partial(picture_at, index / fps)


class Playback(FrameSource):
    def __init__(self, new_timeline: Callable[[], Timeline], loop: bool):
        self._new_timeline, self._loop = new_timeline, loop
        self._timeline = new_timeline()
        self._next = next(self._timeline)  # a bad file is refused at the start
        self._used = False
        self._zero_s: float | None = None
        self._period_s = 0.0

    def next_frame(self, wait_s: float) -> Capture | None:
        began_s = time.monotonic()
        while not self._used or self._advance():
            time_s, picture = self._next
            now_s = time.monotonic()
            if self._zero_s is None or now_s - began_s > MAX_SKIPPING_S:
                self._zero_s = now_s - time_s
            early_s = self._zero_s + time_s - now_s
            if early_s > wait_s:
                time.sleep(wait_s)
                return None
            self._used = True
            if early_s > -MAX_LATE_S:
                image = picture()
                time.sleep(max(0.0, self._zero_s + time_s - time.monotonic()))
                return Capture(time.time(), time_s, image)
            self.skipped += 1
        self.finished = True
        return None

    def pause(self) -> None:
        self._zero_s = None

    def _advance(self) -> bool:
        last_s = self._next[0]
        if following := next(self._timeline, None):
            self._period_s = following[0] - last_s
        elif self._loop:
            self._timeline = self._new_timeline()
            following = next(self._timeline)
            if self._zero_s is not None:
                self._zero_s += last_s + (self._period_s or MAX_LATE_S) - following[0]
        else:
            return False
        self._next, self._used = following, False
        return True
