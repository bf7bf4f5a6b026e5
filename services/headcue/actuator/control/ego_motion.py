"""Ego-motion compensation: what a camera in the robot's head sees, in the robot's axes."""

import math
from collections import deque
from collections.abc import Iterator

from headcue.arrays import Array
from headcue.geometry.angles import head_angles, head_rotation, robot_rotation
from headcue.messages.pose import Face, Poses
from headcue.messages.robot import RobotState
from headcue.motion.rotation import has_position
from headcue.robot.camera_delay import CameraDelay, Mount
from headcue.robot.joints import JointHistory, Joints

MAX_WAIT_S = 0.25
"""How long a pose waits for its joints. Longer suits slow feedback, and delays the poses once when
the actuator dies."""
MAX_WAITING = 64


def position_mm(face: Face) -> tuple[float, float, float]:
    return face.x_mm, face.y_mm, face.z_mm


def bearing(x_mm: float, y_mm: float, z_mm: float) -> Joints:
    """The pan and tilt that would point a camera straight at this point."""
    pan, level_mm = math.atan2(-x_mm, z_mm), math.hypot(x_mm, z_mm)
    return Joints(math.degrees(pan), math.degrees(math.atan2(y_mm, level_mm)))


def turned(face: Face, rotation: Array) -> Face:
    """The face's angles and position in other axes. Its pixels stay those of the picture."""
    angles = head_angles(rotation @ head_rotation(face.yaw_deg, face.pitch_deg, face.roll_deg))
    position = (rotation @ position_mm(face)).tolist()
    names = ("yaw_deg", "pitch_deg", "roll_deg", "x_mm", "y_mm", "z_mm")
    return face.model_copy(update=dict(zip(names, (*angles, *position), strict=True)))


class EgoMotion:
    """Give `push` every `robot.state` and every pose message, and use the poses that it returns.

    They come back in order. Unless the state says that the camera is in the head, they come back
    at once and unchanged. Otherwise each waits for the state that follows its capture, and comes
    back as a camera at zero pan and tilt would have seen it, with the camera's delay taken off its
    stamp. One whose joints are unknown is left out.
    """

    def __init__(self) -> None:
        self._delay = CameraDelay()
        self._history = JointHistory()
        self._waiting: deque[Poses] = deque()
        self._in_head = False
        self._delay_s = 0.0

    @property
    def mount(self) -> Mount:
        return self._delay.mount if self._in_head else "fixed"

    @property
    def camera_moves(self) -> bool:
        """Whether the state says that the camera is in the head, and no pictures disagree."""
        return self.mount != "fixed"

    def push(self, message: Poses | RobotState) -> list[Poses]:
        if isinstance(message, RobotState):
            self._in_head, self._delay_s = message.camera_in_head, message.camera_delay_s
            if self._in_head:
                self._history.add(message)
        elif self._in_head or self._waiting:
            self._waiting.append(message)
        else:
            return [message]
        return list(self._release())

    def _release(self) -> Iterator[Poses]:
        while self._waiting and not self._joints_are_due():
            yield from self._compensated(self._waiting.popleft())

    def _joints_are_due(self) -> bool:
        newest = self._history.newest_stamp
        if not self._in_head or newest is None or len(self._waiting) > MAX_WAITING:
            return False
        delay_s = self._delay_s + min(self._delay.shift_s, 0)
        oldest, latest = (self._waiting[end].stamp - delay_s for end in (0, -1))
        return newest < oldest and latest < newest + MAX_WAIT_S

    def _compensated(self, poses: Poses) -> Iterator[Poses]:
        joints = self._joints_for(poses)
        if not self.camera_moves:
            yield poses
        elif joints:
            faces = [turned(face, robot_rotation(*joints)) for face in poses.faces]
            taken_stamp = poses.stamp - self._delay_s - self._delay.shift_s
            yield poses.model_copy(update={"faces": faces, "stamp": taken_stamp})

    def _joints_for(self, poses: Poses) -> Joints | None:
        stamp, newest = poses.stamp - self._delay_s, self._history.newest_stamp
        if newest is None or self._history.at(stamp) is None:
            return None
        if placed := list(filter(has_position, poses.faces)):
            face = min(placed, key=lambda face: face.face_id)
            self._delay.learn(self._history, stamp, face.face_id, bearing(*position_mm(face)))
        return self._history.at(min(stamp - self._delay.shift_s, newest))
