"""Pursuit of a goal that comes with each pose: eases in, holds through a loss, and eases home."""

import math

from headcue.actuator.control.axis import UNLIMITED, RateLimits
from headcue.actuator.control.motion import Setpoint
from headcue.actuator.profile import Profile
from headcue.bus.service import Now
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
        self._anchors_deg: tuple[float, ...] = ()
        self._angle_deg, self._moved_s = 0.0, -math.inf

    def filter(self, steady_s: float, angle_deg: float, *witnesses_deg: float) -> float:
        """Only the motion that the angle shares with every witness counts (their minmod)."""
        moving, angles_deg = steady_s - self._moved_s < REST_S, (angle_deg, *witnesses_deg)
        shifts_deg = [a - b for a, b in zip(angles_deg, self._anchors_deg, strict=False)]
        shared_deg = max(min(shifts_deg), -max(shifts_deg)) if shifts_deg else math.inf
        if shared_deg >= self._band_deg / (2 if moving else 1):
            self._anchors_deg, self._moved_s, moving = angles_deg, steady_s, True
        if moving:
            self._angle_deg = angle_deg
        return self._angle_deg


class Pursuit:
    """For each pose message, call `find`, and then `aim` if it gives a face."""

    def __init__(self, profile: Profile, hold_s: float, limits: RateLimits = UNLIMITED) -> None:
        self._profile, self._hold_s, self._limits = profile, hold_s, limits
        self.face_id: int | None = None
        """Whom it last saw, until it gives them up."""
        self._extrapolators = Extrapolator(), Extrapolator()
        self._received_s = self._seen_s = self._absent_since_s = -math.inf
        self._found_s = self._captured_s = -math.inf

    def ease_in(self, steady_s: float) -> None:
        self._found_s = steady_s

    def find(self, poses: Poses, face_id: int | None, now: Now) -> Face | None:
        steady_s = now.steady_s
        if steady_s - self._received_s > GAP_S:
            self._absent_since_s = steady_s  # a silence says nothing about the person
        self._received_s = steady_s
        face = next((face for face in poses.faces if face.face_id == face_id), None)
        if face:
            if steady_s - self._seen_s > GAP_S or face_id != self.face_id:
                self.ease_in(steady_s)
            self.face_id, self._seen_s, self._absent_since_s = face_id, steady_s, steady_s
            self._captured_s = steady_s - (now.stamp - poses.stamp)
        elif steady_s - self._absent_since_s >= self._hold_s:
            self.face_id = None
        return face

    def aim(self, goal: Joints, time_s: float) -> None:
        for extrapolator, angle_deg in zip(self._extrapolators, goal, strict=True):
            extrapolator.add(angle_deg, time_s)

    def setpoint(self, steady_s: float) -> Setpoint:
        if steady_s - self._seen_s <= GAP_S:
            growth = 2 ** min((steady_s - self._found_s) / EASE_IN_S, 10)
            limits = RateLimits(
                min(EASE.speed_deg_s * growth, self._limits.speed_deg_s),
                min(EASE.acceleration_deg_s2 * growth**2, self._limits.acceleration_deg_s2),
            )
            age_s = max(steady_s - self._captured_s, 0)
            pairs = zip(self._profile.joints, self._extrapolators, strict=True)
            return Setpoint(
                Joints(*(joint.clamp(extrapolator.after(age_s)) for joint, extrapolator in pairs)),
                limits,
                "following",
            )
        if steady_s - self._received_s > GAP_S or steady_s - self._absent_since_s < self._hold_s:
            return Setpoint(None, EASE, "holding")
        return Setpoint(self._profile.home, EASE, "resting")
