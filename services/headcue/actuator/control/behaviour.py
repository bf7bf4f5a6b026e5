"""Arbitrates between the mode and a commanded look, and adds gestures to either."""

import math
from dataclasses import dataclass

from headcue.actuator.control import gestures
from headcue.actuator.control.axis import RateLimits
from headcue.actuator.control.gaze import Gaze
from headcue.actuator.control.imitation import Imitation
from headcue.actuator.control.motion import MotionGenerator, Setpoint
from headcue.actuator.control.pursuit import EASE, Pursuit
from headcue.actuator.profile import Joint, Profile
from headcue.bus.service import Now
from headcue.config.actuator import ActuatorSettings
from headcue.errors import UserError
from headcue.messages.pose import Poses
from headcue.messages.robot import COMMAND_LIFE_S, Activity, Mode, RobotCommand
from headcue.robot.camera_delay import Mount
from headcue.robot.joints import Joints

LOOK = RateLimits(speed_deg_s=60, acceleration_deg_s2=240)
ARRIVED_DEG, ON_FACE_DEG = 0.1, 3.0
"""A look's time counts from when the head is this near to its angles, or to a face."""
NOD_DEG, SHAKE_DEG = 10.0, 20.0
HEAD_CAMERA_SHARE = 0.6
"""A head with the camera in it gestures this much less, which keeps the face sharp and in view."""


@dataclass
class Look:
    goal: Joints
    limits: RateLimits
    hold_s: float
    arrived: bool = False


@dataclass
class FaceLook:
    face_id: int
    gaze: Gaze
    hold_s: float
    arrived: bool = False


class Behaviour:
    """Commands that it cannot carry out raise `UserError`."""

    def __init__(self, settings: ActuatorSettings, profile: Profile) -> None:
        self._settings, self._profile = settings, profile
        self.mode: Mode = settings.mode
        self.activity: Activity = "resting"
        self.imitation, self._gaze = Imitation(settings, profile), Gaze(settings, profile)
        self.motion = MotionGenerator(profile, profile.home)
        self._rest: Joints | None = None  # where to go with no other goal; None is to stay
        self._look: Look | FaceLook | None = None
        share = HEAD_CAMERA_SHARE if profile.camera_in_head else 1
        self._nod_deg = settings.nod_deg or share * NOD_DEG
        self._shake_deg = settings.shake_deg or share * SHAKE_DEG

    @property
    def nods_back(self) -> bool:
        return self.mode in ("nod-back", "follow-nod-back")

    @property
    def gazes(self) -> bool:
        """Whether the head is to point at a face."""
        return self._pursuit is self._gaze or isinstance(self._look, FaceLook)

    @property
    def face_id(self) -> int | None:
        """Whom the head follows, imitates or looks at."""
        if isinstance(self._look, FaceLook):
            return self._look.face_id
        return self._pursuit.face_id if self._pursuit else None

    @property
    def _pursuit(self) -> Pursuit | None:
        if self.mode in ("follow", "follow-nod-back"):
            return self._gaze
        return self.imitation if self.mode == "imitate" else None

    def gaze_at(self, poses: Poses, attended: int | None, now: Now, mount: Mount) -> None:
        self._gaze.update(poses, attended, now, mount)
        if isinstance(self._look, FaceLook):
            self._look.gaze.update(poses, self._look.face_id, now, mount)

    def restart(self, joints: Joints, steady_s: float) -> None:
        """Go on from where the head really is."""
        self.motion = MotionGenerator(self._profile, joints)
        self.hold(steady_s)

    def hold(self, steady_s: float) -> None:
        """Forget everything that was under way."""
        self._rest = self._look = None
        self.motion.drop_gestures()
        self._ease_in(steady_s)
        self.activity = "holding"

    def set_mode(self, mode: Mode, steady_s: float) -> None:
        self._look = None
        self._rest = self._profile.home if mode == "nod-back" else None
        if mode != self.mode or self.activity != "following":
            self._ease_in(steady_s)
        self.mode = mode

    def go_home(self) -> None:
        self._rest, self._look = self._profile.home, None

    def look(self, command: RobotCommand) -> None:
        here = self.motion.base
        limits = LOOK._replace(speed_deg_s=command.speed_deg_s or LOOK.speed_deg_s)
        hold_s = math.inf if command.hold_s is None else command.hold_s
        if command.face_id is None:
            goal = self._look.goal if isinstance(self._look, Look) else here
            goal = Joints(
                _checked("pan", self._profile.pan, command.pan_deg, goal.pan_deg),
                _checked("tilt", self._profile.tilt, command.tilt_deg, goal.tilt_deg),
            )
            self._look = Look(goal, limits, hold_s)
        else:
            gaze = Gaze(self._settings, self._profile, limits)
            self._look = FaceLook(command.face_id, gaze, hold_s)
        self._rest = self._rest or here

    def gesture(self, command: RobotCommand) -> None:
        nodding = command.action == "nod"
        joint_motion = self.motion.tilt if nodding else self.motion.pan
        if sum(gesture.left_s for gesture in joint_motion.gestures) > COMMAND_LIFE_S:
            raise UserError(f"The head is busy with an earlier {command.action}. Wait for its end.")
        make, joint, usual_deg, usual_cycles = (
            (gestures.nod, self._profile.tilt, self._nod_deg, 1)
            if nodding
            else (gestures.shake, self._profile.pan, self._shake_deg, 2)
        )
        size = command.amplitude_deg or usual_deg, command.cycles or usual_cycles
        joint_motion.gestures.append(make(joint, joint_motion.base.angle_deg, *size))

    def nod_back(self) -> None:
        """A nod that comes during the robot's own gets no second one."""
        tilt = self.motion.tilt
        if self.nods_back and not tilt.gestures:
            nod = gestures.nod(self._profile.tilt, tilt.base.angle_deg, self._nod_deg, 1)
            tilt.gestures.append(nod)

    def brake(self, tick_s: float) -> Joints:
        return self.motion.advance(None, EASE, tick_s)

    def advance(self, tick_s: float, steady_s: float) -> Joints:
        goal, limits, self.activity = (
            self._look_setpoint(self._look, tick_s, steady_s)
            if self._look
            else self._mode_setpoint(steady_s)
        )
        if self.motion.tilt.gestures or self.motion.pan.gestures:
            self.activity = "nodding" if self.motion.tilt.gestures else "shaking"
        return self.motion.advance(goal, limits, tick_s)

    def _ease_in(self, steady_s: float) -> None:
        self.imitation.ease_in(steady_s)
        self._gaze.ease_in(steady_s)

    def _look_setpoint(self, look: Look | FaceLook, tick_s: float, steady_s: float) -> Setpoint:
        self._ease_in(steady_s)
        goal: Joints | None
        if isinstance(look, Look):
            goal, limits, lost = look.goal, look.limits, False
        else:
            goal, limits, activity = look.gaze.setpoint(steady_s)
            lost = activity == "resting"
        near_deg = ARRIVED_DEG if isinstance(look, Look) else ON_FACE_DEG
        look.arrived |= goal is not None and math.dist(goal, self.motion.base) < near_deg
        if look.arrived:
            look.hold_s -= tick_s
        if lost or look.hold_s < 0:
            self._look = None
        return Setpoint(goal, limits, "looking")

    def _mode_setpoint(self, steady_s: float) -> Setpoint:
        if self._pursuit is None:
            return Setpoint(self._rest, EASE, "resting")
        setpoint = self._pursuit.setpoint(steady_s)
        if setpoint.goal:
            self._rest = None
        return setpoint._replace(goal=setpoint.goal or self._rest)


def _checked(name: str, joint: Joint, angle_deg: float | None, default_deg: float) -> float:
    if angle_deg is None:
        return default_deg
    if joint.clamp(angle_deg) != angle_deg:
        raise UserError(
            f"A {name} of {angle_deg:g}° is out of this robot's range. "
            f"Keep it from {joint.min_deg:g}° to {joint.max_deg:g}°."
        )
    return angle_deg
