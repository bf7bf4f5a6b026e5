"""One joint's online trajectory, within its position, speed and acceleration limits."""

import math
from typing import NamedTuple

from headcue.actuator.profile import Joint

BRAKING_SHARE = 0.7
"""The share of the acceleration that an approach plans to brake with. The rest absorbs errors."""
ARRIVED_DEG = 0.005


class RateLimits(NamedTuple):
    """Limits for one move. The joint's own still hold."""

    speed_deg_s: float
    acceleration_deg_s2: float


UNLIMITED = RateLimits(math.inf, math.inf)


class Axis:
    """The acceleration is constant within a step and never above the limit, so the limits hold
    between any samples of the position. A joint that starts out of range only moves back in."""

    def __init__(self, joint: Joint, angle_deg: float, speed_deg_s: float = 0.0) -> None:
        self._joint = joint
        self.angle_deg = angle_deg
        self.speed_deg_s = speed_deg_s

    def approach_deg_s(
        self, goal_deg: float, lag_s: float, limits: RateLimits = UNLIMITED
    ) -> float:
        """The speed that closes in on a goal with the time constant `lag_s`, and no overshoot."""
        gap = abs(goal_deg - self.angle_deg)
        braking = BRAKING_SHARE * min(limits.acceleration_deg_s2, self._joint.acceleration_deg_s2)
        knee = braking * lag_s  # the speed at which the exponential takes over from braking
        speed = gap / lag_s if gap < knee * lag_s else math.sqrt(2 * braking * gap - knee**2)
        return math.copysign(min(speed, limits.speed_deg_s), goal_deg - self.angle_deg)

    def settle(self, goal_deg: float, step_s: float) -> bool:
        """Stop if the goal is all but reached, since an exponential approach never ends."""
        negligible_deg_s = self._joint.acceleration_deg_s2 * step_s / 20
        if (
            abs(goal_deg - self.angle_deg) < ARRIVED_DEG
            and abs(self.speed_deg_s) < negligible_deg_s
        ):
            self.step(0.0, step_s)
            return True
        return False

    def step(self, demand_deg_s: float, step_s: float, limits: RateLimits = UNLIMITED) -> None:
        """Move on by `step_s`, ending as near to the demanded speed as the limits allow."""
        joint, speed = self._joint, self.speed_deg_s
        side = math.copysign(1, speed or demand_deg_s)
        speed, demand = side * speed, side * demand_deg_s
        max_deg_s2 = joint.acceleration_deg_s2
        speed_up_deg_s2 = min(max_deg_s2, limits.acceleration_deg_s2)
        limit_deg = joint.max_deg if side > 0 else joint.min_deg
        margin_deg = max(side * (limit_deg - self.angle_deg), 0.0)
        # The fastest end to this step that still leaves room to brake.
        half = max_deg_s2 * step_s / 2
        safe = math.sqrt(max(half**2 + 2 * max_deg_s2 * margin_deg - 2 * half * speed, 0.0)) - half
        end = min(demand, safe, joint.speed_deg_s, speed + speed_up_deg_s2 * step_s)
        end = max(end, speed - max_deg_s2 * step_s)
        if end > 0:
            travel = (speed + end) / 2 * step_s
        else:  # it comes to rest within the step; turning round is for the next one
            end, travel = 0.0, speed**2 / (2 * max_deg_s2)
        self.angle_deg += side * min(travel, margin_deg)
        self.speed_deg_s = side * end
