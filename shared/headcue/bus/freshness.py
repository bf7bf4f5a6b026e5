"""Telling a frame that waited in a queue from one whose sender's clock is merely different."""

import math

MAX_WAIT_S = 0.25
"""A frame this much later than the quickest so far is stale."""
CLOCK_STEP_S = 0.5
"""A queue empties at once. Frames that stay late for this long mean that a clock has stepped."""


class Freshness:
    def __init__(self) -> None:
        self._usual_lag_s = math.inf
        self._late_since_s: float | None = None

    def is_fresh(self, lag_s: float, steady_s: float, backlog: bool = False) -> bool:
        """`lag_s` is this machine's UTC time less the frame's stamp.

        With a `backlog`, frames have waited here, so even the first may be late.
        """
        if backlog and self._usual_lag_s == math.inf:
            self._usual_lag_s = 0.0
        self._usual_lag_s = min(self._usual_lag_s, lag_s)
        if lag_s > self._usual_lag_s + MAX_WAIT_S:
            if self._late_since_s is None:
                self._late_since_s = steady_s
            if steady_s - self._late_since_s < CLOCK_STEP_S:
                return False
            self._usual_lag_s = lag_s
        self._late_since_s = None
        return True
