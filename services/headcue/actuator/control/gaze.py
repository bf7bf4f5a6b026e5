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


class Gaze(Pursuit):
    def __init__(
        self, settings: ActuatorSettings, profile: Profile, limits: RateLimits = GAZE
    ) -> None:
        super().__init__(profile, settings.hold_s, limits)
        self._desk_to_robot = robot_rotation(settings.camera_pan_deg, settings.camera_tilt_deg)
        self._desk_mm = -settings.camera_left_mm, -settings.camera_up_mm, settings.camera_ahead_mm
        self._bands = DeadBand(DEAD_BAND_DEG), DeadBand(DEAD_BAND_DEG)
        self._bearings_deg, self._time_s = np.zeros((2, 2)), -math.inf

    def update(self, poses: Poses, face_id: int | None, now: Now, *, on_desk: bool) -> None:
        """`poses` are in the robot's axes, unless the camera is `on_desk`."""
        face = self.find(poses, face_id, now)
        if face is None:
            return
        behind_mm = head_rotation(face.yaw_deg, face.pitch_deg, face.roll_deg) @ PIVOT_MM
        points_mm = np.add(position_mm(face), [np.zeros(3), behind_mm])
        if on_desk:
            points_mm = points_mm @ self._desk_to_robot.T + self._desk_mm
        share = 1 - math.exp(-abs(poses.time_s - self._time_s) / SMOOTHING_S)
        self._bearings_deg += share * ([bearing(*p) for p in points_mm] - self._bearings_deg)
        self._time_s = poses.time_s
        pairs = zip(self._bands, self._bearings_deg.T.tolist(), strict=True)
        self.aim(Joints(*(band.filter(now.steady_s, *deg) for band, deg in pairs)), poses.time_s)
