"""Rate, age and losses on one topic."""

import time
from collections import deque

from headcue.messages.base import Message, Origin
from headcue.messages.status import Flow

WINDOW_S = 2.0
"""Rates and ages are means over this long."""
MAX_SENDERS = 16
MAX_GAP = 10**6
"""Another program's `seq` may jump by any amount, and the sum must fit in a heartbeat."""


class Meter:
    def __init__(self) -> None:
        self.count = 0
        self.dropped = 0
        self._recent: deque[tuple[float, float]] = deque(maxlen=1000)
        self._last_seq: dict[str, int] = {}
        self._run: str | None = None
        self._origin: Origin | None = None

    def note(self, message: Message, steady_s: float) -> None:
        """Messages that are read together have the same `steady_s`."""
        self.count += 1
        self._run, self._origin = message.run, message.origin
        self._recent.append((steady_s, time.time() - message.stamp))
        gap = message.seq - 1 - self._last_seq.pop(message.run, message.seq)
        self.dropped += max(0, min(gap, MAX_GAP))
        self._last_seq[message.run] = message.seq
        if len(self._last_seq) > MAX_SENDERS:
            del self._last_seq[next(iter(self._last_seq))]

    def pause(self) -> None:
        """Messages that pass while unsubscribed do not count as dropped."""
        self._last_seq.clear()

    def flow(self) -> Flow:
        now_s = time.monotonic()
        recent = [entry for entry in self._recent if now_s - entry[0] < WINDOW_S]
        while len(self._recent) > max(len(recent), 1):
            self._recent.popleft()
        span_s = recent[-1][0] - recent[0][0] if recent else 0.0
        later = sum(at_s > recent[0][0] for at_s, _ in recent)
        # A stamp may be any float, and the mean of absurd ones must still be finite.
        ages_s = [max(-1e9, min(age_s, 1e9)) for _, age_s in recent]
        return Flow(
            count=self.count,
            rate_hz=later / span_s if span_s > WINDOW_S / 4 else len(recent) / WINDOW_S,
            idle_s=now_s - self._recent[-1][0] if self._recent else None,
            age_ms=1000 * sum(ages_s) / len(ages_s) if recent else None,
            dropped=self.dropped,
            run=self._run,
            origin=self._origin,
        )
