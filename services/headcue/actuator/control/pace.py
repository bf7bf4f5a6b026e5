"""How often the driver takes a target, which tells a slow driver from a stall."""

from collections import deque
from statistics import median_high

MAX_TICK_S = 0.08
"""A longer gap between the service's own ticks is a stall."""
MAX_WAIT_S = 0.16
"""A wait for the driver that is this short is never a stall, so its first move counts too."""
MOVES_KEPT = 8


class Pace:
    """A slow driver's head is on its way between targets, so the motion keeps to the clock. After
    a stall the head has been standing, and making up the time would be a jump."""

    def __init__(self) -> None:
        self._periods_s: deque[float] = deque([0.0], maxlen=MOVES_KEPT)
        self._sent = self._waited = False

    @property
    def period_s(self) -> float:
        """The usual time from one target to the next."""
        return median_high(self._periods_s)

    def sent(self) -> None:
        self._sent = True

    def waited(self) -> None:
        self._waited = True

    def is_stall(self, elapsed_s: float) -> bool:
        """Call it once for each step of the motion, with the time since the last."""
        limit_s = max(MAX_WAIT_S, 2 * self.period_s) if self._waited else MAX_TICK_S
        if self._sent:
            self._periods_s.append(elapsed_s if self._waited else 0.0)
        self._sent = self._waited = False
        return elapsed_s > limit_s
