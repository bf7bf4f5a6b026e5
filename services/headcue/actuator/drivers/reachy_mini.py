"""Reachy Mini, through the WebSockets of its maker's daemon."""

import math
import time
from contextlib import ExitStack
from datetime import datetime

from headcue.actuator.driver import Driver, Reading
from headcue.actuator.drivers.wire import JsonSocket, address_of
from headcue.actuator.profile import Profile

STATE_PATH = "/api/state/ws/full?frequency=60&with_body_yaw=false&with_antenna_positions=false"
TARGET_PATH = "/api/move/ws/set_target"
SHIFTS = {"x": 0.003, "y": 0.003, "z": 0.003, "roll": 0.03}
"""The head's other freedoms stay as they were found. A change by more than this (metres, radians)
while it rests is another program's doing, and is kept. A smaller one is sag, and is not."""
RESTING_S = 1.0


class ReachyMini(Driver):
    has_feedback = True

    def __init__(self, profile: Profile) -> None:
        self._address = address_of(profile, usual_port=8000)
        self._open = ExitStack()
        self._posture: dict[str, float] = {}
        self._settled: dict[str, float] | None = None
        self._moved_s = -math.inf

    def connect(self) -> None:
        self._targets = JsonSocket(self._open, self._address, TARGET_PATH)
        self._states = JsonSocket(self._open, self._address, STATE_PATH)
        self._posture = {}

    def move(self, pan_deg: float, tilt_deg: float) -> None:
        angles = {"yaw": math.radians(pan_deg), "pitch": math.radians(tilt_deg)}
        self._targets.send({"target_head_pose": self._posture | angles})
        self._moved_s, self._settled = time.monotonic(), None

    def read(self) -> Reading | None:
        for complaint in self._targets.received():
            raise ConnectionError(f"its daemon refused a target: {complaint.get('detail')}")
        states = list(self._states.received())
        if not states:
            return None
        state, pose = states[-1], states[-1]["head_pose"]
        if state["control_mode"] != "enabled":
            raise ConnectionError("its motors are off; wake it up")
        self._keep_posture({name: pose[name] for name in SHIFTS})
        time_s = datetime.fromisoformat(state["timestamp"]).timestamp()
        return Reading(math.degrees(pose["yaw"]), math.degrees(pose["pitch"]), time_s)

    def close(self) -> None:
        self._open.close()

    def _keep_posture(self, found: dict[str, float]) -> None:
        if time.monotonic() - self._moved_s > RESTING_S:
            self._settled = self._settled or found
        settled = self._settled or found
        if not self._posture or any(abs(found[n] - settled[n]) > SHIFTS[n] for n in SHIFTS):
            self._posture = self._settled = found


def create(profile: Profile) -> ReachyMini:
    return ReachyMini(profile)
