"""What the head wants to do: the mode, a commanded look, and gestures on top of either."""

import math
from dataclasses import dataclass

from headcue.actuator import gestures
from headcue.actuator.axis import Pace
from headcue.actuator.imitation import EASE, Imitation
from headcue.actuator.motion import Motion
from headcue.actuator.profile import Profile
from headcue.config.actuator import ActuatorSettings
from headcue.errors import UserError
from headcue.messages.robot import COMMAND_LIFE_S, Activity, Mode, RobotCommand
from headcue.robot.joints import Joints

LOOK = Pace(speed_deg_s=60, acceleration_deg_s2=240)
ARRIVED_DEG = 0.1
NOD_DEG, SHAKE_DEG = 10.0, 20.0
HEAD_CAMERA_SHARE = 0.6
"""A head with the camera in it gestures this much less, which keeps the face sharp and in view."""


@dataclass
class Look:
    goal: Joints
    pace: Pace
    hold_s: float


class Behaviour:
    """Commands that it cannot carry out raise `UserError`."""

    def __init__(self, settings: ActuatorSettings, profile: Profile) -> None:
        self._profile = profile
        self.mode: Mode = settings.mode
        self.activity: Activity = "resting"
        self.imitation = Imitation(settings, profile)
        self.motion = Motion(profile, profile.home)
        self._rest: Joints | None = None  # where to go when nothing leads; None is to stay
        self._look: Look | None = None
        share = HEAD_CAMERA_SHARE if profile.camera_in_head else 1
        self._nod_deg = settings.nod_deg or share * NOD_DEG
        self._shake_deg = settings.shake_deg or share * SHAKE_DEG

    def restart(self, joints: Joints, steady_s: float) -> None:
        """Go on from where the head really is."""
        self.motion = Motion(self._profile, joints)
        self.hold(steady_s)

    def hold(self, steady_s: float) -> None:
        """Forget everything that was under way."""
        self._rest = self._look = None
        self.motion.drop_gestures()
        self.imitation.ease_in(steady_s)
        self.activity = "holding"

    def set_mode(self, mode: Mode, steady_s: float) -> None:
        self._look = None
        self._rest = self._profile.home if mode == "nod-back" else None
        if mode != self.mode or self.activity != "following":
            self.imitation.ease_in(steady_s)
        self.mode = mode

    def go_home(self) -> None:
        self._rest, self._look = self._profile.home, None

    def look(self, command: RobotCommand) -> None:
        here = self.motion.base
        goal = list(self._look.goal if self._look else here)
        for index, name in enumerate(("pan", "tilt")):
            angle_deg, joint = getattr(command, f"{name}_deg"), self._profile.joints[index]
            if angle_deg is None:
                continue
            if joint.clamp(angle_deg) != angle_deg:
                raise UserError(
                    f"A {name} of {angle_deg:g}° is out of this robot's range. "
                    f"Keep it from {joint.min_deg:g}° to {joint.max_deg:g}°."
                )
            goal[index] = angle_deg
        pace = LOOK._replace(speed_deg_s=command.speed_deg_s or LOOK.speed_deg_s)
        hold_s = math.inf if command.hold_s is None else command.hold_s
        self._look, self._rest = Look(Joints(*goal), pace, hold_s), self._rest or here

    def gesture(self, command: RobotCommand) -> None:
        nodding = command.action == "nod"
        joint_motion = self.motion.tilt if nodding else self.motion.pan
        if sum(swing.left_s for swing in joint_motion.swings) > COMMAND_LIFE_S:
            raise UserError(f"The head is busy with an earlier {command.action}. Wait for its end.")
        make, joint, usual_deg, usual_cycles = (
            (gestures.nod, self._profile.tilt, self._nod_deg, 1)
            if nodding
            else (gestures.shake, self._profile.pan, self._shake_deg, 2)
        )
        size = command.amplitude_deg or usual_deg, command.cycles or usual_cycles
        joint_motion.swings.append(make(joint, joint_motion.base.angle_deg, *size))

    def nod_back(self) -> None:
        """Two people who nod together get one answer."""
        tilt = self.motion.tilt
        if self.mode == "nod-back" and not tilt.swings:
            swing = gestures.nod(self._profile.tilt, tilt.base.angle_deg, self._nod_deg, 1)
            tilt.swings.append(swing)

    def brake(self, tick_s: float, steady_s: float) -> Joints:
        self.hold(steady_s)
        return self.motion.advance(None, EASE, tick_s)

    def advance(self, tick_s: float, steady_s: float) -> Joints:
        if self._look:
            goal: Joints | None = self._look.goal
            pace, self.activity = self._look.pace, "looking"
            self.imitation.ease_in(steady_s)
            if math.dist(self._look.goal, self.motion.base) < ARRIVED_DEG:
                self._look.hold_s -= tick_s
                if self._look.hold_s < 0:
                    self._look = None
        elif self.mode == "imitate":
            goal, pace, self.activity = self.imitation.wish(steady_s)
            if goal:
                self._rest = None
            goal = goal or self._rest
        else:
            goal, pace, self.activity = self._rest, EASE, "resting"
        if self.motion.tilt.swings or self.motion.pan.swings:
            self.activity = "nodding" if self.motion.tilt.swings else "shaking"
        return self.motion.advance(goal, pace, tick_s)
