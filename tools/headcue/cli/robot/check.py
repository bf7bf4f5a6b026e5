"""`headcue robot check`: four slow moves, compared with the read-back and the robot's camera."""

import math
import time
from collections.abc import Iterator
from typing import Literal, NamedTuple

import cv2
import numpy as np

from headcue.actuator.profile import Joint
from headcue.arrays import Array
from headcue.cli.robot.local_actuator import LocalActuator
from headcue.errors import UserError
from headcue.geometry.camera import Camera
from headcue.media.frames import to_image
from headcue.messages.camera import Frame
from headcue.messages.robot import RobotState
from headcue.robot.joints import Joints

MOVE_DEG = 15.0
SPEED_DEG_S = 15.0
SETTLE_S = 0.6
CONNECT_S = 8.0
TOLERANCE_DEG = 3.0
SMOOTH_S = 0.05
SMALL_PX = 160


class Move(NamedTuple):
    word: str
    joint: Literal["pan", "tilt"]
    side: int
    """Of the home position."""


MOVES = (
    Move("left", "pan", 1),
    Move("right", "pan", -1),
    Move("down", "tilt", 1),
    Move("up", "tilt", -1),
)


class CameraRotation:
    """How far the robot's camera has turned, from the shift between its frames."""

    def __init__(self) -> None:
        self.turn_deg: Array = np.zeros(2)
        self._last: Array | None = None

    def add(self, frame: Frame) -> None:
        grey = cv2.cvtColor(to_image(frame), cv2.COLOR_BGR2GRAY)
        small = cv2.resize(grey, (SMALL_PX, SMALL_PX), interpolation=cv2.INTER_AREA).astype("f4")
        small *= cv2.createHanningWindow(small.shape, cv2.CV_32F)
        if self._last is not None:
            (right, down), _ = cv2.phaseCorrelate(self._last, small)
            focal_px = Camera.with_hfov(frame.width, frame.height, frame.hfov_deg).focal_px
            shift_px = np.array([right * frame.width, -down * frame.height]) / SMALL_PX
            self.turn_deg += np.degrees(np.arctan(shift_px / focal_px))
        self._last = small


def check(actuator: LocalActuator) -> Iterator[str]:
    """Lines for the user, as it goes. The first wrong move raises `UserError`."""
    profile = actuator.profile
    if not any(state.connected for state in actuator.states(CONNECT_S)):
        actuator.command(action="home")  # its refusal says why the robot is out of reach
    yield f"Watch the head of {profile.name}. Left and right are the robot's own."
    start, _ = _look(actuator, profile.home)
    for word, name, side in MOVES:
        joint: Joint = getattr(profile, name)
        angle = f"{name}_deg"
        goal_deg = joint.clamp(joint.home_deg + side * MOVE_DEG)
        asked_deg = side * (goal_deg - joint.home_deg)
        if asked_deg < 2 * TOLERANCE_DEG:
            yield f"Skipping {word}: the profile leaves only {asked_deg:.0f}°."
            continue
        yield f"Turning {word.upper()} by {asked_deg:.0f}°."
        end, seen = _look(actuator, profile.home._replace(**{angle: goal_deg}))
        read_deg = side * (getattr(end, angle) - getattr(start, angle))
        seen_deg = side * getattr(seen, angle)
        yield f"  {_findings(word, read_deg if end.measured else None, seen_deg)}"
        _judge(name, joint, asked_deg, read_deg, seen_deg, actuator.requirement)
        start, _ = _look(actuator, profile.home)
    if actuator.period_s > SMOOTH_S:
        yield f"The driver takes {actuator.period_s:.2f} s for each move, so its steps are coarse."
    agreed = "The read-back agrees." if start.measured else "This robot gives no read-back."
    yield f"{agreed} If you saw the head turn the other way, change that joint's sign."


def _look(actuator: LocalActuator, goal: Joints) -> tuple[RobotState, Joints]:
    state = actuator.command(action="look", speed_deg_s=SPEED_DEG_S, **goal._asdict())
    way_deg = math.dist(goal, (state.pan_deg, state.tilt_deg))
    rotation, arrived_s = CameraRotation(), math.inf
    for message in actuator.messages(4 * way_deg / SPEED_DEG_S + 5):
        if isinstance(message, Frame):
            rotation.add(message)
        elif isinstance(message, RobotState):
            state = message
            commanded = (state.commanded_pan_deg or 0, state.commanded_tilt_deg or 0)
            if math.dist(goal, commanded) < 0.1:
                arrived_s = min(arrived_s, time.monotonic())
            if state.activity != "looking" or time.monotonic() > arrived_s + SETTLE_S:
                break
    if not state.connected:
        raise UserError(f"The check lost the robot. {actuator.trouble}")
    return state, Joints(*rotation.turn_deg.tolist())


def _findings(word: str, read_deg: float | None, seen_deg: float) -> str:
    read = "No read-back." if read_deg is None else f"Read back {read_deg:.1f}° {word}."
    return read + (f" Its camera turned {seen_deg:.0f}° {word}." if abs(seen_deg) > 1 else "")


def _judge(
    name: str, joint: Joint, asked_deg: float, read_deg: float, seen_deg: float, requirement: str
) -> None:
    if read_deg < -TOLERANCE_DEG:
        raise UserError(
            f"The {name} reads back with the wrong sign. Correct the driver or the robot's setup."
        )
    if seen_deg < -asked_deg / 2:
        raise UserError(
            f"The {name} turns the wrong way. Set its sign to {-joint.sign} in the profile, "
            "unless the robot's camera is mirrored."
        )
    if abs(read_deg - asked_deg) > TOLERANCE_DEG:
        raise UserError(
            f"The {name} moved {read_deg:.1f}° of {asked_deg:.0f}°. Check that {requirement}."
        )
