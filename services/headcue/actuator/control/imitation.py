"""From the person's head pose to a goal for the robot's (Dornaika and Raducanu, section 7)."""

import math

from headcue.actuator.control.axis import RateLimits
from headcue.actuator.control.field_of_view import FieldOfView
from headcue.actuator.control.motion import Setpoint
from headcue.actuator.control.person_selector import PersonSelector
from headcue.actuator.profile import Profile
from headcue.bus.service import Now
from headcue.config.actuator import ActuatorSettings
from headcue.geometry.angles import head_angles, head_rotation
from headcue.messages.pose import Face, Poses
from headcue.robot.joints import Joints

EASE = RateLimits(speed_deg_s=40, acceleration_deg_s2=120)
"""For going home, and for the start of catching up with a person."""
EASE_IN_S = 0.5
"""The speed limit doubles this often once a face is found. Shorter is quicker, and startles."""
GAP_S = 0.4
"""With no pose or no face for this long, the head holds. Shorter trips on a slow camera."""
REST_S = 0.4
"""A head that has stayed within half the dead band for this long is at rest."""

SPEED_SMOOTHING_S = 0.05
MAX_LEAD_S, MAX_LEAD_DEG = 0.1, 2.0
"""Between poses the goal is extrapolated at the person's speed, which smooths a slow camera's steps
and cuts the lag. Extrapolating further overshoots when the person stops."""


class Extrapolator:
    """One angle of the goal, extrapolated from the last pose at constant speed."""

    def __init__(self) -> None:
        self._angle_deg, self._time_s, self._speed_deg_s = 0.0, -math.inf, 0.0

    def add(self, angle_deg: float, time_s: float) -> None:
        step_s = time_s - self._time_s
        if 0 < step_s < GAP_S:
            change = angle_deg - self._angle_deg - self._speed_deg_s * step_s
            self._speed_deg_s += change / (step_s + SPEED_SMOOTHING_S)
        if not 0 < step_s < GAP_S or angle_deg == self._angle_deg:
            self._speed_deg_s = 0.0
        self._angle_deg, self._time_s = angle_deg, time_s

    def after(self, age_s: float) -> float:
        lead_deg = self._speed_deg_s * min(age_s, MAX_LEAD_S)
        return self._angle_deg + min(max(lead_deg, -MAX_LEAD_DEG), MAX_LEAD_DEG)


class DeadBand:
    """Passes motion unchanged, so that it adds no lag, and freezes the angle of a head at rest."""

    def __init__(self, band_deg: float) -> None:
        self._band_deg = band_deg
        self._anchor_deg = self._angle_deg = math.inf
        self._moved_s = -math.inf

    def filter(self, angle_deg: float, steady_s: float) -> float:
        moving = steady_s - self._moved_s < REST_S
        if abs(angle_deg - self._anchor_deg) >= self._band_deg / (2 if moving else 1):
            self._anchor_deg, self._moved_s, moving = angle_deg, steady_s, True
        if moving:
            self._angle_deg = angle_deg
        return self._angle_deg


class Imitation:
    def __init__(self, settings: ActuatorSettings, profile: Profile) -> None:
        self._settings, self._profile = settings, profile
        self.person = PersonSelector(settings.hold_s)
        self._neutral = head_rotation(settings.neutral_yaw_deg, settings.neutral_pitch_deg, 0)
        self._bands = DeadBand(settings.dead_band_deg), DeadBand(settings.dead_band_deg)
        self._extrapolators = Extrapolator(), Extrapolator()
        self._received_s = self._absent_since_s = self._found_s = self._captured_s = -math.inf

    def centre(self, face: Face, steady_s: float) -> None:
        # Roll is left out: it would turn the person's nods into pans.
        self._neutral = head_rotation(face.yaw_deg, face.pitch_deg, 0)
        self.ease_in(steady_s)

    def ease_in(self, steady_s: float) -> None:
        self._found_s = steady_s

    def update(self, poses: Poses, now: Now, view: FieldOfView | None) -> Face | None:
        """`poses` are in the robot's axes. `view` is that of a camera in its head."""
        before, seen_s, steady_s = self.person.face, self.person.seen_s, now.steady_s
        if steady_s - self._received_s > GAP_S:
            self._absent_since_s = steady_s  # a silence says nothing about the person
        self._received_s = steady_s
        face = self.person.select(poses, steady_s)
        if face is None:
            return None
        if steady_s - seen_s > GAP_S or before is None or before.face_id != face.face_id:
            self.ease_in(steady_s)
        self._absent_since_s, self._captured_s = steady_s, steady_s - (now.stamp - poses.stamp)
        goal = self._goal_for(face)
        if view:
            goal = view.constrain(face, goal)
        for band, extrapolator, angle_deg in zip(
            self._bands, self._extrapolators, goal, strict=True
        ):
            extrapolator.add(band.filter(angle_deg, steady_s), poses.time_s)
        return face

    def setpoint(self, steady_s: float) -> Setpoint:
        if steady_s - self.person.seen_s <= GAP_S:
            growth = 2 ** min((steady_s - self._found_s) / EASE_IN_S, 10)
            limits = RateLimits(EASE.speed_deg_s * growth, EASE.acceleration_deg_s2 * growth**2)
            age_s = max(steady_s - self._captured_s, 0)
            pairs = zip(self._profile.joints, self._extrapolators, strict=True)
            return Setpoint(
                Joints(*(joint.clamp(extrapolator.after(age_s)) for joint, extrapolator in pairs)),
                limits,
                "following",
            )
        if (
            steady_s - self._received_s > GAP_S
            or steady_s - self._absent_since_s < self._settings.hold_s
        ):
            return Setpoint(None, EASE, "holding")
        return Setpoint(self._profile.home, EASE, "resting")

    def _goal_for(self, face: Face) -> Joints:
        head_to_camera = head_rotation(face.yaw_deg, face.pitch_deg, face.roll_deg)
        yaw_deg, pitch_deg, _ = head_angles(self._neutral.T @ head_to_camera)
        gain, home = self._settings.gain, self._profile.home
        side = -1 if self._settings.mirror else 1
        return Joints(home.pan_deg + side * gain * yaw_deg, home.tilt_deg + gain * pitch_deg)
