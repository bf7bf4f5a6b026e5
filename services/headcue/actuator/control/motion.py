"""The motion generator: adds gestures to the approach to a goal, within the joints' limits."""

import math
from collections import deque
from typing import NamedTuple

from headcue.actuator.control.axis import ARRIVED_DEG, Axis, RateLimits
from headcue.actuator.control.gestures import GestureTrajectory
from headcue.actuator.profile import Joint, Profile
from headcue.messages.robot import Activity
from headcue.robot.joints import Joints

STEP_S = 0.005
GOAL_LAG_S = 0.04
"""Smooths the steps between poses. More is calmer, and imitates later."""
MIX_LAG_S = 0.03
"""How quickly the head regains its path after a limit held it back."""


class Setpoint(NamedTuple):
    """What a behaviour asks of the motion generator for one tick."""

    goal: Joints | None
    """None is to brake and stay."""
    limits: RateLimits
    activity: Activity


class JointMotion:
    """`base` goes to the goal. `output` follows it, with the gesture added."""

    def __init__(self, joint: Joint, angle_deg: float) -> None:
        self._joint = joint
        self.base, self.output = Axis(joint, angle_deg), Axis(joint, angle_deg)
        self.gestures: deque[GestureTrajectory] = deque()
        self._offset_deg = 0.0

    def drop_gestures(self) -> None:
        self.gestures.clear()
        self._offset_deg = 0.0
        self.base = Axis(self._joint, self.output.angle_deg, self.output.speed_deg_s)

    def advance(self, goal_deg: float | None, limits: RateLimits, tick_s: float) -> None:
        """With no goal, the base brakes."""
        if self._at_rest(goal_deg):
            return
        steps = math.ceil(tick_s / STEP_S)
        for _ in range(steps):
            self._step(goal_deg, limits, tick_s / steps)

    def _at_rest(self, goal_deg: float | None) -> bool:
        base, output = self.base, self.output
        if self.gestures or base.speed_deg_s or output.speed_deg_s:
            return False
        others_deg = (output.angle_deg, base.angle_deg if goal_deg is None else goal_deg)
        return all(abs(angle_deg - base.angle_deg) < ARRIVED_DEG for angle_deg in others_deg)

    def _step(self, goal_deg: float | None, limits: RateLimits, step_s: float) -> None:
        base, output = self.base, self.output
        path_deg = base.angle_deg + self._offset_deg
        if goal_deg is None:
            base.step(0.0, step_s)
        elif not base.settle(goal_deg, step_s):
            base.step(base.approach_deg_s(goal_deg, GOAL_LAG_S, limits), step_s, limits)
        path_deg_s = base.speed_deg_s
        if self.gestures:
            self._offset_deg, gesture_deg_s = self.gestures[0].advance(step_s)
            path_deg_s += gesture_deg_s
            if self.gestures[0].left_s <= 0:
                self.gestures.popleft()
        if path_deg_s or not output.settle(path_deg, step_s):
            output.step(path_deg_s + output.approach_deg_s(path_deg, MIX_LAG_S), step_s)

    def stall(self, stall_s: float) -> None:
        if self._at_rest(None):
            return
        if abs(self.output.speed_deg_s) <= self._joint.acceleration_deg_s2 * stall_s / 2:
            self.output.speed_deg_s = 0.0
        else:  # too fast to count as having stopped
            self.output.step(0.0, stall_s)
        self.base.speed_deg_s = 0.0
        if not self.gestures:
            self.drop_gestures()


class MotionGenerator:
    def __init__(self, profile: Profile, start: Joints) -> None:
        self.pan = JointMotion(profile.pan, start.pan_deg)
        self.tilt = JointMotion(profile.tilt, start.tilt_deg)

    @property
    def target(self) -> Joints:
        return Joints(self.pan.output.angle_deg, self.tilt.output.angle_deg)

    @property
    def base(self) -> Joints:
        """Where the head would be without its gestures."""
        return Joints(self.pan.base.angle_deg, self.tilt.base.angle_deg)

    def drop_gestures(self) -> None:
        self.pan.drop_gestures()
        self.tilt.drop_gestures()

    def stall(self, stall_s: float) -> Joints:
        """The head has had no target for this long. It goes on from rest."""
        self.pan.stall(stall_s)
        self.tilt.stall(stall_s)
        return self.target

    def advance(self, goal: Joints | None, limits: RateLimits, tick_s: float) -> Joints:
        self.pan.advance(goal.pan_deg if goal else None, limits, tick_s)
        self.tilt.advance(goal.tilt_deg if goal else None, limits, tick_s)
        return self.target
