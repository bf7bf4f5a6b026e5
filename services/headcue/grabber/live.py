"""Cameras and streams: read every frame, keep the newest, and reconnect after a failure."""

import logging
import threading
import time
import traceback
from collections.abc import Callable, Generator
from contextlib import closing
from typing import NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.errors import UserError
from headcue.grabber.capture import Capture, FrameSource

FIRST_RETRY_S = 0.1
LAST_RETRY_S = 1.0
MAX_CLOCK_ERROR_S = 0.5
"""A stream's timestamps smooth out network jitter. They are resynchronised when they are further
than this from the time of arrival."""
FROZEN_S = 3.0
"""Sensor noise changes every real frame, so a camera whose image stays identical for this long
has frozen. An encoder may repeat a still scene until its next key frame, usually within 2 s."""

log = logging.getLogger(__name__)


class FeedFrame(NamedTuple):
    time_s: float | None
    """The stream's own timestamp, if it has one."""
    read: Callable[[], Array]
    """Converts it to BGR, which a skipped frame is spared."""
    recorded: bool = False
    """Whether it comes from a file, which may hold a still image for any length of time."""
    monotonic: bool = False
    """Whether `time_s` is on this machine's monotonic clock already."""
    stamp: float | None = None
    """Its capture time in UTC, if that is known. Otherwise its arrival counts."""
    hfov_deg: float | None = None


Feed = Generator[FeedFrame, None, None]
"""One connection's frames. An expected failure raises `UserError`."""


class _Arrival(NamedTuple):
    stamp: float
    time_s: float
    frame: FeedFrame


class FreezeDetector:
    def __init__(self) -> None:
        self.frozen = False
        self._image: Array | None = None
        self._changed_s = 0.0

    def update(self, image: Array, time_s: float) -> None:
        last = self._image
        # A few rows tell most frames apart, at a fraction of the cost.
        same = last is not None and all(np.array_equal(image[::n], last[::n]) for n in (64, 1))
        if not same:
            self._image, self._changed_s = image, time_s
        self.frozen = time_s - self._changed_s > FROZEN_S


class LiveSource(FrameSource):
    def __init__(self, open_feed: Callable[[], Feed], must_open: bool, timeout_s: float):
        """With `must_open`, failing to get a first frame is an error, not a reason to retry.

        A feed that gives neither a frame nor an error for `timeout_s` is reported.
        """
        self._open_feed, self._timeout_s = open_feed, timeout_s
        self._changed = threading.Condition()
        self._newest: _Arrival | None = None
        self._arrived_s = time.monotonic()
        self._failure: str | None = None
        self._logged: set[str] = set()
        self._freeze = FreezeDetector()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._read, daemon=True)
        self._thread.start()
        if must_open:
            with self._changed:
                self._changed.wait_for(lambda: self._newest or self._failure, timeout_s)
            if failure := self._failure:
                self.close()
                raise UserError(failure)

    @property
    def trouble(self) -> str | None:
        if self._failure:
            return self._failure
        if time.monotonic() - self._arrived_s > self._timeout_s:
            return "The camera gives no pictures that can be decoded. Restart it."
        if self._freeze.frozen:
            return (
                "The camera is frozen: it repeats one identical picture. "
                "Open its shutter, or restart it."
            )
        return None

    def next_frame(self, wait_s: float) -> Capture | None:
        """A frozen camera's frames are withheld: they would pass for a person who keeps still."""
        with self._changed:
            self._changed.wait_for(lambda: self._newest, wait_s)
            newest, self._newest = self._newest, None
        if newest is None:
            return None
        try:
            image = newest.frame.read()
        except Exception as error:
            self._fail(error)
            return None
        if not newest.frame.recorded:
            self._freeze.update(image, newest.time_s)
        if self._freeze.frozen:
            return None
        return Capture(newest.stamp, newest.time_s, image, newest.frame.hfov_deg)

    def pause(self) -> None:
        self._newest, self._freeze = None, FreezeDetector()

    def close(self) -> None:
        self._closed.set()
        self._thread.join(LAST_RETRY_S)

    def _read(self) -> None:
        retry_s, last_s = FIRST_RETRY_S, 0.0
        while not self._closed.is_set():
            offset_s = float("inf")
            try:
                with closing(self._open_feed()) as feed:
                    for frame in feed:
                        if self._closed.is_set():
                            return
                        time_s = time.monotonic()
                        if frame.time_s is not None:
                            if frame.monotonic:
                                offset_s = 0.0
                            elif abs(frame.time_s + offset_s - time_s) > MAX_CLOCK_ERROR_S:
                                offset_s = time_s - frame.time_s
                            time_s = frame.time_s + offset_s
                        last_s = max(time_s, last_s + 0.001)
                        self._offer(_Arrival(frame.stamp or time.time(), last_s, frame))
                        retry_s = FIRST_RETRY_S
            except Exception as error:
                self._fail(error)
            self._closed.wait(retry_s)
            retry_s = min(2 * retry_s, LAST_RETRY_S)

    def _offer(self, arrival: _Arrival) -> None:
        with self._changed:
            self.skipped += self._newest is not None
            self._newest, self._arrived_s, self._failure = arrival, time.monotonic(), None
            self._changed.notify()

    def _fail(self, error: Exception) -> None:
        failure = str(error)
        if not isinstance(error, UserError):
            # A library's message may quote the URL, so only the type and the stack are shown.
            name = type(error).__name__
            failure = f"Reading the camera failed with {name}. Check it, and see the log."
            if name not in self._logged:
                self._logged.add(name)
                log.error("%s in:\n%s", name, "".join(traceback.format_tb(error.__traceback__)))
        with self._changed:
            self._failure = failure
            self._changed.notify()
