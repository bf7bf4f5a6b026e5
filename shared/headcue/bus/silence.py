"""Noticing, from a service's ticks, that its input has stopped."""

from headcue.bus.service import Now

SILENCE_S = 1.0
"""Open gestures end when no pose has come for this long. Shorter cuts them off at a hiccup."""


class Silence:
    def __init__(self) -> None:
        self._since_s: float | None = None

    def interrupt(self) -> None:
        """Call it for every input."""
        self._since_s = None

    def has_lasted(self, now: Now) -> bool:
        """Call it at every tick."""
        if self._since_s is None:
            self._since_s = now.steady_s
        return now.steady_s - self._since_s >= SILENCE_S
