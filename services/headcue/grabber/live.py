"""Cameras and streams: read as fast as they give, keep the newest, and come back after a loss."""

import threading
import time
from collections.abc import Callable, Generator
from contextlib import closing

from headcue.arrays import Array
from headcue.errors import UserError
from headcue.grabber.source import Shot, Source

Feed = Generator[tuple[float | None, Callable[[], Array]], None, None]
"""Each picture's own time, if it has one, and a way to get it. Failure raises `UserError`."""

FIRST_RETRY_S = 0.1
LAST_RETRY_S = 1.0
MAX_CLOCK_ERROR_S = 0.5
"""A stream's times smooth out the network's jitter. Further than this from arrival, they lie."""


class Live(Source):
    def __init__(self, open_feed: Callable[[], Feed], must_open: bool):
        """With `must_open`, failing to get a first picture is an error, not a reason to retry."""
        self._open_feed = open_feed
        self._changed = threading.Condition()
        self._newest: tuple[float, float, Callable[[], Array]] | None = None
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._read, daemon=True)
        self._thread.start()
        if must_open:
            with self._changed:
                self._changed.wait_for(lambda: self._newest or self.trouble)
            if failure := self.trouble:
                self.close()
                raise UserError(failure)

    def next_shot(self, wait_s: float) -> Shot | None:
        with self._changed:
            self._changed.wait_for(lambda: self._newest, wait_s)
            newest, self._newest = self._newest, None
        return Shot(newest[0], newest[1], newest[2]()) if newest else None

    def pause(self) -> None:
        self._newest = None

    def close(self) -> None:
        self._closed.set()
        self._thread.join(LAST_RETRY_S)

    def _read(self) -> None:
        retry_s, last_s = FIRST_RETRY_S, 0.0
        while not self._closed.is_set():
            offset_s = float("inf")
            try:
                with closing(self._open_feed()) as feed:
                    for own_s, picture in feed:
                        if self._closed.is_set():
                            return
                        time_s = time.monotonic()
                        if own_s is not None:
                            if abs(own_s + offset_s - time_s) > MAX_CLOCK_ERROR_S:
                                offset_s = time_s - own_s
                            time_s = own_s + offset_s
                        last_s = max(time_s, last_s + 0.001)
                        self._offer(last_s, picture)
                        retry_s = FIRST_RETRY_S
            except UserError as error:
                with self._changed:
                    self.trouble = str(error)
                    self._changed.notify()
            self._closed.wait(retry_s)
            retry_s = min(2 * retry_s, LAST_RETRY_S)

    def _offer(self, time_s: float, picture: Callable[[], Array]) -> None:
        with self._changed:
            self.skipped += self._newest is not None
            self._newest, self.trouble = (time.time(), time_s, picture), None
            self._changed.notify()
