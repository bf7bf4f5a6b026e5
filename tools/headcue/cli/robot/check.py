"""`headcue robot check`: four slow moves, compared with the read-back and the robot's camera."""

import math
import time
from collections.abc import Iterator

import cv2
import numpy as np

from headcue.actuator import service
from headcue.actuator.profile import Joint, Profile
from headcue.arrays import Array
from headcue.bus.service import Now
from headcue.cli.robot.remote import Remote
from headcue.client import Client
from headcue.config.settings import Settings
from headcue.errors import UserError
from headcue.geometry.camera import Camera
from headcue.media.frames import to_image
from headcue.messages.base import Message
from headcue.messages.camera import Frame
from headcue.messages.robot import RobotCommand, RobotState
from headcue.messages.topics import ROBOT_COMMAND
from headcue.robot.joints import Joints

MOVE_DEG = 15.0
SPEED_DEG_S = 15.0
SETTLE_S = 0.6
CONNECT_S = 8.0
TOLERANCE_DEG = 3.0
MOVES = (("left", 0, 1), ("right", 0, -1), ("down", 1, 1), ("up", 1, -1))
"""Each with its axis, and its side of zero."""
SMALL_PX = 160


class OwnActuator(Remote):
    """An actuator inside this process, so that the check needs nothing else to be running."""

    def __init__(self, client: Client, settings: Settings) -> None:
        super().__init__(client)
        off = settings.actuator.model_copy(update={"mode": "off"})
        self.actuator = service.create(settings.model_copy(update={"actuator": off}))

    def messages(self, seconds: float) -> Iterator[Message]:
        end_s = time.monotonic() + seconds
        while time.monotonic() < end_s:
            yield from (m for m in super().messages(self.actuator.tick_s) if isinstance(m, Frame))
            yield from (m for _, m in self.actuator.tick(Now(time.time(), time.monotonic())))

    def send(self, command: RobotCommand, patience_s: float) -> None:
        self.actuator.handle(ROBOT_COMMAND, command)


class PictureTurn:
    """How far the robot's camera has turned, from the shift between its pictures."""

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


def check(remote: Remote, profile: Profile) -> Iterator[str]:
    """Lines for the user, as it goes. The first wrong move raises `UserError`."""
    if not any(state.connected for state in remote.states(CONNECT_S)):
        remote.command(action="home")  # its refusal says why the robot is out of reach
    yield f"Watch the head of {profile.name}. Left and right are the robot's own."
    start, _ = _look(remote, profile.home)
    for word, axis, side in MOVES:
        joint, goal = profile.joints[axis], list(profile.home)
        goal[axis] = joint.clamp(goal[axis] + side * MOVE_DEG)
        asked_deg = side * (goal[axis] - profile.home[axis])
        if asked_deg < 2 * TOLERANCE_DEG:
            yield f"Skipping {word}: the profile leaves only {asked_deg:.0f}°."
            continue
        yield f"Turning {word.upper()} by {asked_deg:.0f}°."
        end, seen = _look(remote, Joints(*goal))
        read_deg = side * (end.pan_deg - start.pan_deg, end.tilt_deg - start.tilt_deg)[axis]
        seen_deg = side * float(seen[axis])
        yield f"  {_findings(word, read_deg if end.measured else None, seen_deg)}"
        _judge(("pan", "tilt")[axis], joint, asked_deg, read_deg, seen_deg)
        start, _ = _look(remote, profile.home)
    agreed = "The read-back agrees." if start.measured else "This robot gives no read-back."
    yield f"{agreed} If you saw the head turn the other way, change that joint's sign."


def _look(remote: Remote, goal: Joints) -> tuple[RobotState, Array]:
    state = remote.command(action="look", speed_deg_s=SPEED_DEG_S, **goal._asdict())
    way_deg = math.dist(goal, (state.pan_deg, state.tilt_deg))
    pictures, arrived_s = PictureTurn(), math.inf
    for message in remote.messages(4 * way_deg / SPEED_DEG_S + 5):
        if isinstance(message, Frame):
            pictures.add(message)
        elif isinstance(message, RobotState):
            state = message
            commanded = (state.commanded_pan_deg or 0, state.commanded_tilt_deg or 0)
            if math.dist(goal, commanded) < 0.1:
                arrived_s = min(arrived_s, time.monotonic())
            if state.activity != "looking" or time.monotonic() > arrived_s + SETTLE_S:
                break
    if not state.connected:
        raise UserError("The robot went out of reach during the check. Check its connection.")
    return state, pictures.turn_deg


def _findings(word: str, read_deg: float | None, seen_deg: float) -> str:
    read = "No read-back." if read_deg is None else f"Read back {read_deg:.1f}° {word}."
    return read + (f" Its camera turned {seen_deg:.0f}° {word}." if abs(seen_deg) > 1 else "")


def _judge(name: str, joint: Joint, asked_deg: float, read_deg: float, seen_deg: float) -> None:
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
            f"The {name} moved {read_deg:.1f}° of {asked_deg:.0f}°. Check that the motors are on, "
            "and the profile's joint names and topics."
        )
