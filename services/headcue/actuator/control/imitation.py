"""From the person's head pose to a goal for the robot's (Dornaika and Raducanu, section 7)."""

from headcue.actuator.control.field_of_view import FieldOfView
from headcue.actuator.control.pursuit import DeadBand, Pursuit
from headcue.actuator.profile import Profile
from headcue.bus.service import Now
from headcue.config.actuator import ActuatorSettings
from headcue.geometry.angles import head_angles, head_rotation
from headcue.messages.pose import Face, Poses
from headcue.robot.joints import Joints


class Imitation(Pursuit):
    def __init__(self, settings: ActuatorSettings, profile: Profile) -> None:
        super().__init__(profile, settings.hold_s)
        self._settings = settings
        self._neutral = head_rotation(settings.neutral_yaw_deg, settings.neutral_pitch_deg, 0)
        self._bands = DeadBand(settings.dead_band_deg), DeadBand(settings.dead_band_deg)

    def centre(self, face: Face, steady_s: float) -> None:
        # Roll is left out: it would turn the person's nods into pans.
        self._neutral = head_rotation(face.yaw_deg, face.pitch_deg, 0)
        self.ease_in(steady_s)

    def update(
        self, poses: Poses, face_id: int | None, now: Now, view: FieldOfView | None
    ) -> Face | None:
        """`poses` are in the robot's axes. `view` is that of a camera in its head."""
        if face := self.find(poses, face_id, now):
            goal = view.constrain(face, self._goal_for(face)) if view else self._goal_for(face)
            pairs = zip(self._bands, goal, strict=True)
            self.aim(Joints(*(band.filter(now.steady_s, deg) for band, deg in pairs)), poses.time_s)
        return face

    def _goal_for(self, face: Face) -> Joints:
        head_to_camera = head_rotation(face.yaw_deg, face.pitch_deg, face.roll_deg)
        yaw_deg, pitch_deg, _ = head_angles(self._neutral.T @ head_to_camera)
        gain, home = self._settings.gain, self._profile.home
        side = -1 if self._settings.mirror else 1
        return Joints(home.pan_deg + side * gain * yaw_deg, home.tilt_deg + gain * pitch_deg)
