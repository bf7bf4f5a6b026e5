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
TOLD_DEG, MOVED_DEG = 3.0, 1.0
"""A joint whose targets span the first, while its readings do not span the second, is motionless.
The tolerance would never notice that in a small gesture."""

Verdict = Literal["ok", "displaced", "following error"]


class _Sent(NamedTuple):
    steady_s: float
    target: Joints


class _Response:
    """One joint's targets since it was last seen to move."""

    def __init__(self, measured_deg: float, target_deg: float) -> None:
        self.measured_deg, self._low_deg, self._high_deg = measured_deg, target_deg, target_deg
        self.due_s = math.inf

    def add_target(self, target_deg: float, steady_s: float) -> None:
        self._low_deg = min(self._low_deg, target_deg)
        self._high_deg = max(self._high_deg, target_deg)
        if self._high_deg - self._low_deg >= TOLD_DEG:
            self.due_s = min(self.due_s, steady_s + LAG_S)


class FollowingErrorMonitor:
    def __init__(self, start: Joints, tolerance_deg: float) -> None:
        self._tolerance_deg = tolerance_deg
        self._sent = deque([_Sent(-math.inf, start)])
        self._settled: Joints | None = start
        self._responses = [_Response(angle_deg, angle_deg) for angle_deg in start]
        self.motionless = False

    def add_target(self, target: Joints, steady_s: float) -> None:
        self._sent.append(_Sent(steady_s, target))
        self._settled = None
        for response, target_deg in zip(self._responses, target, strict=True):
            response.add_target(target_deg, steady_s)

    def check(self, measured: Joints, steady_s: float) -> Verdict:
        for joint, response in enumerate(self._responses):
            if abs(measured[joint] - response.measured_deg) >= MOVED_DEG:
                self._responses[joint] = _Response(measured[joint], self._sent[-1].target[joint])
        self.motionless = any(steady_s > response.due_s for response in self._responses)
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
