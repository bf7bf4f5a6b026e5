"""How far a camera in the head can turn before the face leaves its picture."""

import math

from headcue.actuator.control.ego_motion import bearing, position_mm
from headcue.config.camera import CameraSettings
from headcue.messages.pose import Face
from headcue.robot.joints import Joints

HALF_FACE_MM = (85.0, 115.0)
"""Half a head's width and height."""
MARGIN_DEG = 4.0
"""Room for the person to sway. More loses the face less often, and imitates less."""


class FieldOfView:
    def __init__(self, camera: CameraSettings) -> None:
        self._half_width = math.tan(math.radians(camera.hfov_deg) / 2)  # at a depth of 1
        self._half_height = self._half_width * camera.height / camera.width

    def estimate_aspect(self, face: Face) -> None:
        """Update the image's aspect ratio from where a face, in camera axes, projects."""
        if face.z_mm <= 0:
            return
        from_left = self._half_width + face.x_mm / face.z_mm
        if from_left > self._half_width / 2 and face.u_px > 0:
            focal_px = face.u_px / from_left
            half_height = face.v_px / focal_px - face.y_mm / face.z_mm if focal_px else 0
            if 0.4 < half_height / self._half_width < 2.5:
                self._half_height += 0.1 * (half_height - self._half_height)

    def constrain(self, face: Face, goal: Joints) -> Joints:
        """The nearest angles to `goal` that show all of a face given in the robot's axes."""
        distance_mm = math.hypot(*position_mm(face))
        halves = (self._half_width, self._half_height)
        kept = []
        for goal_deg, bearing_deg, half, size in zip(
            goal, bearing(*position_mm(face)), halves, HALF_FACE_MM, strict=True
        ):
            spare = math.degrees(math.atan(half) - math.atan2(size, distance_mm)) - MARGIN_DEG
            kept.append(
                min(max(goal_deg, bearing_deg - max(spare, 0)), bearing_deg + max(spare, 0))
            )
        return Joints(*kept)
