"""The following-error monitor: compares the measured joints with the recent targets."""

import math
from collections import deque
from typing import Literal, NamedTuple

from headcue.robot.joints import Joints

LAG_S = 1.0
"""How far a head may trail its targets. Longer suits a slow robot, and notices a jam later."""
SETTLING_S = 0.3
DISPLACED_DEG = 1.5
"""A resting head that shifts this far has been moved by a hand, or by another program."""

Verdict = Literal["ok", "displaced", "following error"]


class _Sent(NamedTuple):
    steady_s: float
    target: Joints


class FollowingErrorMonitor:
    def __init__(self, start: Joints, tolerance_deg: float) -> None:
        self._tolerance_deg = tolerance_deg
        self._sent = deque([_Sent(-math.inf, start)])
        self._settled: Joints | None = start

    def add_target(self, target: Joints, steady_s: float) -> None:
        self._sent.append(_Sent(steady_s, target))
        self._settled = None

    def check(self, measured: Joints, steady_s: float) -> Verdict:
        while len(self._sent) > 1 and self._sent[1].steady_s < steady_s - LAG_S:
            self._sent.popleft()
        if self._settled:
            # Against where it came to rest, not its target: a head that sags must not creep.
            shift_deg = max(abs(a - b) for a, b in zip(measured, self._settled, strict=True))
            return "displaced" if shift_deg > DISPLACED_DEG else "ok"
        paths = zip(*(sent.target for sent in self._sent), strict=True)
        for angle_deg, path in zip(measured, paths, strict=True):
            if not min(path) - self._tolerance_deg <= angle_deg <= max(path) + self._tolerance_deg:
                return "following error"
        if steady_s - self._sent[-1].steady_s > LAG_S + SETTLING_S:
            self._settled = measured
        return "ok"
