"""One joint's trajectory, which keeps its limits whatever it is asked for."""

import math
from typing import NamedTuple

from headcue.actuator.profile import Joint

BRAKING_SHARE = 0.7
"""The share of the acceleration that an approach plans to brake with. The rest absorbs errors."""
ARRIVED_DEG = 0.005


class Pace(NamedTuple):
    speed_deg_s: float
    acceleration_deg_s2: float


FULL_PACE = Pace(math.inf, math.inf)


class Axis:
    """The acceleration is constant within a step and never above the limit, so the limits hold
    between any samples of the position. A joint that starts out of range only moves back in."""

    def __init__(self, joint: Joint, angle_deg: float, speed_deg_s: float = 0.0) -> None:
        self._joint = joint
        self.angle_deg = angle_deg
        self.speed_deg_s = speed_deg_s

    def approach_deg_s(self, goal_deg: float, lag_s: float, pace: Pace = FULL_PACE) -> float:
        """The speed that closes in on a goal with the time constant `lag_s`, and no overshoot."""
        gap = abs(goal_deg - self.angle_deg)
        braking = BRAKING_SHARE * min(pace.acceleration_deg_s2, self._joint.acceleration_deg_s2)
        knee = braking * lag_s  # the speed at which the exponential takes over from braking
        speed = gap / lag_s if gap < knee * lag_s else math.sqrt(2 * braking * gap - knee**2)
        return math.copysign(min(speed, pace.speed_deg_s), goal_deg - self.angle_deg)

    def settle(self, goal_deg: float, step_s: float) -> bool:
        """End an approach that is all but over, since an exponential never would."""
        slack = self._joint.acceleration_deg_s2 * step_s / 20
        if abs(goal_deg - self.angle_deg) < ARRIVED_DEG and abs(self.speed_deg_s) < slack:
            self.step(0.0, step_s)
            return True
        return False

    def step(self, wish_deg_s: float, step_s: float, pace: Pace = FULL_PACE) -> None:
        """Move on by `step_s`, ending as near to the wished speed as the limits allow."""
        joint, speed = self._joint, self.speed_deg_s
        side = math.copysign(1, speed or wish_deg_s)
        speed, wish = side * speed, side * wish_deg_s
        hardest = joint.acceleration_deg_s2
        gentlest = min(hardest, pace.acceleration_deg_s2)
        limit_deg = joint.max_deg if side > 0 else joint.min_deg
        room = max(side * (limit_deg - self.angle_deg), 0.0)
        # The fastest end to this step that still leaves room to brake.
        half = hardest * step_s / 2
        safe = math.sqrt(max(half**2 + 2 * hardest * room - 2 * half * speed, 0.0)) - half
        end = min(wish, safe, joint.speed_deg_s, speed + gentlest * step_s)
        end = max(end, speed - hardest * step_s)
        if end > 0:
            travel = (speed + end) / 2 * step_s
        else:  # it comes to rest within the step; turning round is for the next one
            end, travel = 0.0, speed**2 / (2 * hardest)
        self.angle_deg += side * min(travel, room)
        self.speed_deg_s = side * end
