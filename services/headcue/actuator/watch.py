"""Whether the head is where it was sent."""

from collections import deque
from typing import Literal

from headcue.robot.joints import Joints

LAG_S = 1.0
"""How far a head may trail its targets. Longer suits a slow robot, and notices a jam later."""
SETTLING_S = 0.3
MOVED_DEG = 1.5
"""A resting head that shifts this far has been moved by a hand, or by another program."""


class Watch:
    def __init__(self, start: Joints, tolerance_deg: float) -> None:
        self._tolerance_deg = tolerance_deg
        self._targets = deque([(-float("inf"), start)])
        self._settled: Joints | None = start

    def sent(self, target: Joints, steady_s: float) -> None:
        self._targets.append((steady_s, target))
        self._settled = None

    def judge(self, measured: Joints, steady_s: float) -> Literal["fine", "moved", "astray"]:
        while len(self._targets) > 1 and self._targets[1][0] < steady_s - LAG_S:
            self._targets.popleft()
        if self._settled:
            # Against where it came to rest, not its target: a head that sags must not creep.
            shift_deg = max(abs(a - b) for a, b in zip(measured, self._settled, strict=True))
            return "moved" if shift_deg > MOVED_DEG else "fine"
        paths = zip(*(target for _, target in self._targets), strict=True)
        for angle_deg, path in zip(measured, paths, strict=True):
            if not min(path) - self._tolerance_deg <= angle_deg <= max(path) + self._tolerance_deg:
                return "astray"
        if steady_s - self._targets[-1][0] > LAG_S + SETTLING_S:
            self._settled = measured
        return "fine"
