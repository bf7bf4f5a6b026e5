"""Reachy Mini, through the WebSockets of its maker's daemon."""

import math
from contextlib import ExitStack
from datetime import datetime
from typing import NamedTuple

from headcue.actuator.driver import Driver, Reading
from headcue.actuator.drivers.wire import JsonSocket, address_of
from headcue.actuator.profile import Profile

PORT = 8000
STATE_PATH = "/api/state/ws/full?frequency=60&with_body_yaw=false&with_antenna_positions=false"
TARGET_PATH = "/api/move/ws/set_target"
MAX_SAG_M, MAX_SAG_RAD = 0.003, 0.03
"""A head this near to its target position and roll is sagging, and the target stays. More allows
a weaker head, and a larger step after another program has moved it."""


class Posture(NamedTuple):
    """The axes that headcue does not drive, but must give in each target. Metres and radians."""

    x: float
    y: float
    z: float
    roll: float

    def is_near(self, other: "Posture") -> bool:
        distance_m = math.hypot(self.x - other.x, self.y - other.y, self.z - other.z)
        return distance_m <= MAX_SAG_M and abs(self.roll - other.roll) <= MAX_SAG_RAD


class ReachyMini(Driver):
    has_feedback = True

    def __init__(self, profile: Profile) -> None:
        self._address = address_of(profile, usual_port=PORT)
        self._open = ExitStack()
        self._posture: Posture | None = None

    def connect(self) -> None:
        self._targets = JsonSocket(self._open, self._address, TARGET_PATH)
        self._states = JsonSocket(self._open, self._address, STATE_PATH)
        self._posture = None

    def move(self, pan_deg: float, tilt_deg: float) -> None:
        assert self._posture, "no target comes before the first reading"
        angles = {"yaw": math.radians(pan_deg), "pitch": math.radians(tilt_deg)}
        self._targets.send({"target_head_pose": self._posture._asdict() | angles})

    def read(self) -> Reading | None:
        for complaint in self._targets.received():
            raise ConnectionError(f"its daemon refused a target: {complaint.get('detail')}")
        states = list(self._states.received())
        if not states:
            return None
        state, pose = states[-1], states[-1]["head_pose"]
        if state["control_mode"] != "enabled":
            raise ConnectionError("its motors are off; `headcue robot reachy-mini` wakes it")
        measured = Posture(*(pose[name] for name in Posture._fields))
        if not (self._posture and self._posture.is_near(measured)):
            self._posture = measured  # another program has moved it: go on from there
        time_s = datetime.fromisoformat(state["timestamp"]).timestamp()
        return Reading(math.degrees(pose["yaw"]), math.degrees(pose["pitch"]), time_s)

    def close(self) -> None:
        self._open.close()


def create(profile: Profile) -> ReachyMini:
    return ReachyMini(profile)
