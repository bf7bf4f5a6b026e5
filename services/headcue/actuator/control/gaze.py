"""From a face's position to the angles that point the robot's head at it."""

import math

import numpy as np

from headcue.actuator.control.axis import RateLimits
from headcue.actuator.control.ego_motion import bearing, position_mm
from headcue.actuator.control.pursuit import DeadBand, Pursuit
from headcue.actuator.profile import Profile
from headcue.bus.service import Now
from headcue.config.actuator import ActuatorSettings
from headcue.geometry.angles import head_rotation, robot_rotation
from headcue.messages.pose import Poses
from headcue.robot.camera_delay import Mount
from headcue.robot.joints import Joints

GAZE = RateLimits(speed_deg_s=60, acceleration_deg_s2=450)
"""Faster catches up sooner. With a camera in the head it also blurs, and overshoots."""
DEAD_BAND_DEG = 2.0
"""How far a person at rest may sway. More is calmer, and looks further past them."""
SMOOTHING_S = 0.04
"""Takes the poses' jitter out of the goal. More lags."""
PIVOT_MM = (0.0, 0.0, 200.0)
"""The furthest point behind the face that a head turns about, in the head's axes. A nod or a
shake moves the face one way and this point the other, or not at all. A step moves both alike."""
REACH_DEG, REACH_STEP_DEG, REACH_WAIT_S = 30.0, 3.0, 0.3
"""The first is about as far aside as a fixed camera sees."""


class Reach:
    """Bounds the goal until the pictures confirm that the camera is in the head.

    With a fixed camera, the goal would run ahead of the head for ever. The stop at the bound shows
    which it is. If it does not, the bound widens by a step, which is another trial.
    """

    def __init__(self) -> None:
        self._reach_deg: float | None = None
        self._within_s = -math.inf

    def constrain(self, goal: Joints, steady_s: float) -> Joints:
        furthest_deg = max(map(abs, goal))
        reach_deg = self._reach_deg or max(REACH_DEG, furthest_deg)
        if furthest_deg <= reach_deg:
            self._within_s = steady_s
        elif steady_s - self._within_s > REACH_WAIT_S:
            reach_deg, self._within_s = reach_deg + REACH_STEP_DEG, steady_s
        self._reach_deg = reach_deg
        return Joints(*(min(max(deg, -reach_deg), reach_deg) for deg in goal))


class Gaze(Pursuit):
    def __init__(
        self, settings: ActuatorSettings, profile: Profile, limits: RateLimits = GAZE
    ) -> None:
        super().__init__(profile, settings.hold_s, limits)
        self._desk_to_robot = robot_rotation(settings.camera_pan_deg, settings.camera_tilt_deg)
        self._desk_mm = -settings.camera_left_mm, -settings.camera_up_mm, settings.camera_ahead_mm
        self._bands = DeadBand(DEAD_BAND_DEG), DeadBand(DEAD_BAND_DEG)
        self._reach = Reach()
        self._bearings_deg, self._time_s = np.zeros((2, 2)), -math.inf

    def update(self, poses: Poses, face_id: int | None, now: Now, mount: Mount) -> None:
        """`poses` are in the robot's axes, unless the camera is fixed."""
        if self.face_id is None:
            self._reach = Reach()
        face = self.find(poses, face_id, now)
        if face is None:
            return
        behind_mm = head_rotation(face.yaw_deg, face.pitch_deg, face.roll_deg) @ PIVOT_MM
        points_mm = np.add(position_mm(face), [np.zeros(3), behind_mm])
        if mount == "fixed":
            points_mm = points_mm @ self._desk_to_robot.T + self._desk_mm
        share = 1 - math.exp(-abs(poses.time_s - self._time_s) / SMOOTHING_S)
        self._bearings_deg += share * ([bearing(*p) for p in points_mm] - self._bearings_deg)
        self._time_s = poses.time_s
        pairs = zip(self._bands, self._bearings_deg.T.tolist(), strict=True)
        goal = Joints(*(band.filter(now.steady_s, *deg) for band, deg in pairs))
        if mount == "unconfirmed":
            goal = self._reach.constrain(goal, now.steady_s)
        self.aim(goal, poses.time_s)
