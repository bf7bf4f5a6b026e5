"""Taking the robot's own motion out of what a camera in its head sees."""

import math
from collections import deque
from collections.abc import Iterator

import numpy as np

from headcue.arrays import Array
from headcue.geometry.angles import head_angles, head_rotation, robot_rotation
from headcue.messages.pose import Face, Poses
from headcue.messages.robot import RobotState
from headcue.robot.camera_delay import MOVING_DEG, CameraDelay
from headcue.robot.joints import JointHistory, Joints
from headcue.robot.slack import RECENT_S, Slack

MAX_WAIT_S = 0.25
"""How long a pose waits for its joints. Longer suits slow feedback, and delays gestures once when
the actuator dies."""
MAX_WAITING = 64


def bearing(face: Face) -> Joints:
    """The pan and tilt that would point a camera straight at the face."""
    pan, level_mm = math.atan2(-face.x_mm, face.z_mm), math.hypot(face.x_mm, face.z_mm)
    return Joints(math.degrees(pan), math.degrees(math.atan2(face.y_mm, level_mm)))


def turned(face: Face, rotation: Array) -> Face:
    """The face's angles and position in other axes. Its pixels stay those of the picture."""
    angles = head_angles(rotation @ head_rotation(face.yaw_deg, face.pitch_deg, face.roll_deg))
    position = (rotation @ (face.x_mm, face.y_mm, face.z_mm)).tolist()
    names = ("yaw_deg", "pitch_deg", "roll_deg", "x_mm", "y_mm", "z_mm")
    return face.model_copy(update=dict(zip(names, (*angles, *position), strict=True)))


class OwnMotion:
    """Give `push` every `robot.state` and every pose message, and use the poses that it returns.

    They come back in order, as a camera that never moved would have seen them. Unless the state
    says that the camera is in the head, they come back at once and unchanged. Otherwise each waits
    for the state that follows its capture.

    That still camera is wherever the real one was at first, so that the poses never jump, and
    the angles get some slack while the robot moves: that suits a gesture detector. With
    `robot_axes` it is at zero pan and tilt, there is no slack, and a pose whose joints are unknown
    is left out.
    """

    def __init__(self, *, robot_axes: bool = False) -> None:
        self._robot_axes = robot_axes
        self._delay = CameraDelay()
        self._slack = Slack()
        self._history = JointHistory()
        self._waiting: deque[Poses] = deque()
        self._in_head = False
        self._delay_s = 0.0
        self._camera_to_still: Array = np.eye(3)
        self._robot_to_still: Array | None = None
        self._last_joints: Joints | None = None
        self._hidden_deg: Array = np.zeros(2)

    @property
    def camera_moves(self) -> bool:
        """Whether the state says that the camera is in the head, and the pictures agree."""
        return self._in_head and self._delay.camera_moves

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

    def flush(self) -> list[Poses]:
        """The poses that are still waiting, at the end of the input."""
        poses = [steadied for poses in self._waiting for steadied in self._steadied(poses)]
        self._waiting.clear()
        return poses

    def _release(self) -> Iterator[Poses]:
        while self._waiting and not self._joints_are_due():
            yield from self._steadied(self._waiting.popleft())

    def _joints_are_due(self) -> bool:
        newest = self._history.newest_stamp
        if not self._in_head or newest is None or len(self._waiting) > MAX_WAITING:
            return False
        delay_s = self._delay_s + min(self._delay.shift_s, 0)
        oldest, latest = (self._waiting[end].stamp - delay_s for end in (0, -1))
        return newest < oldest and latest < newest + MAX_WAIT_S

    def _steadied(self, poses: Poses) -> Iterator[Poses]:
        joints = self._joints_for(poses)
        if self._robot_axes:
            if not self.camera_moves:
                yield poses
            if not self.camera_moves or joints is None:
                return
            self._camera_to_still = robot_rotation(*joints)
        elif joints is None or not self.camera_moves:
            self._robot_to_still = None  # a robot that nobody commands holds still
        else:
            camera_to_robot = robot_rotation(*self._as_seen(joints))
            if self._robot_to_still is None:
                self._robot_to_still = self._camera_to_still @ camera_to_robot.T
            self._camera_to_still = self._robot_to_still @ camera_to_robot
        faces = [turned(face, self._camera_to_still) for face in poses.faces]
        poses = poses.model_copy(update={"faces": faces})
        if not self._robot_axes:
            poses = self._slack.filter(poses, self._swing_deg(poses) if joints else 0.0)
        yield poses

    def _as_seen(self, joints: Joints) -> Array:
        """Less what a wide lens hides, which is summed by steps so that a new gain is no jump."""
        self._hidden_deg += (1 - self._delay.gain) * np.subtract(
            joints, self._last_joints or joints
        )
        self._last_joints = joints
        return np.asarray(np.subtract(joints, self._hidden_deg))

    def _swing_deg(self, poses: Poses) -> float:
        """How far the camera has lately turned, beyond the joints' noise."""
        since = poses.stamp - self._delay_s - self._delay.shift_s - RECENT_S
        swing_deg = float(np.ptp(self._history.since(since)[1], axis=0).max())
        return swing_deg if self.camera_moves and swing_deg > MOVING_DEG else 0.0

    def _joints_for(self, poses: Poses) -> Joints | None:
        stamp, newest = poses.stamp - self._delay_s, self._history.newest_stamp
        if newest is None or self._history.at(stamp) is None:
            return None
        if poses.faces:
            face = min(poses.faces, key=lambda face: face.face_id)
            self._delay.learn(self._history, stamp, face.face_id, bearing(face))
        return self._history.at(min(stamp - self._delay.shift_s, newest))
