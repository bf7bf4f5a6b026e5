"""Leader election: of two copies of one service, one works and the other stands by.

The leader holds a subscription that names its job. The broker shows every subscription to
every sender, and withdraws it when its process dies, so the claim costs no traffic and cannot go
stale. It is on the frames lane, which a listen-only key cannot reach.
"""

import math
import time

import zmq

from headcue.bus.sockets import Context, connect, follow_subscriptions
from headcue.config.bus import BusSettings

CLAIM = b"claim "
SETTLE_S = 0.03
"""After connecting, the broker's list of subscriptions has arrived by then."""
TAKE_OVER_S = 1.0
"""A rival must be gone this long. After a broker's restart, it may merely be slower to return."""


class LeaderElection:
    def __init__(self, context: Context, bus: BusSettings, job: str | None, run: str):
        """Any number of copies may work if `job` is None."""
        self.socket = connect(context, zmq.XPUB, "frames", bus)
        self._claimant = connect(context, zmq.SUB, "frames", bus)
        self._claimant.subscribe(CLAIM)  # so that a connected XPUB always sees a subscription
        self._job = CLAIM + f"{job or run} ".encode()
        self._claim = self._job + f"{time.time():020.6f} {run}".encode()
        self._seen: set[bytes] = set()
        self.leading = False
        self.contested = False
        """It stands by for another copy."""
        self.due_s = math.inf
        """When `update` must be called, even if the socket has nothing to read."""

    @property
    def connected(self) -> bool:
        return bool(self._seen)

    def update(self, steady_s: float) -> None:
        follow_subscriptions(self.socket, self._seen)
        rivals = [c for c in self._seen if c.startswith(self._job) and c != self._claim]
        if self.leading:
            if not any(rival < self._claim for rival in rivals):
                return
            self.leading = False  # both claimed at once: the one that started first stays
            self._claimant.unsubscribe(self._claim)
        if rivals:
            self.contested, self.due_s = True, math.inf
        elif not self.connected:
            self.due_s = math.inf
        elif self.due_s == math.inf:
            self.due_s = steady_s + (TAKE_OVER_S if self.contested else SETTLE_S)
        elif steady_s >= self.due_s:
            self.leading, self.contested, self.due_s = True, False, math.inf
            self._claimant.subscribe(self._claim)

    def close(self) -> None:
        self.socket.close()
        self._claimant.close()
