"""The driver against a mock of the daemon, one step at a time."""

import math

import pytest

from headcue.actuator.drivers import reachy_mini
from headcue.actuator.profile import load_profile
from support.robot import actuator_settings

POSITION = ("x", "y", "z")


class Daemon:
    """Its head goes at once to each target, except while it plays a move of its own."""

    def __init__(self):
        self.pose = dict.fromkeys([*POSITION, "roll", "pitch", "yaw"], 0.0) | {"z": -0.044}
        self.busy, self.sag_m = False, 0.0
        self.steps_m, self.steps_rad = [], []

    def connect(self, _stack, _address, path):
        return _Socket(self, states=path == reachy_mini.STATE_PATH)

    def take(self, target):
        self.steps_m.append(math.dist(*([p[n] for n in POSITION] for p in (self.pose, target))))
        self.steps_rad.append(abs(self.pose["roll"] - target["roll"]))
        if not self.busy:
            self.pose = target | {"z": target["z"] - self.sag_m}


class _Socket:
    def __init__(self, daemon, states):
        self._daemon, self._states = daemon, states

    def send(self, message):
        self._daemon.take(message["target_head_pose"])

    def received(self):
        state = {"control_mode": "enabled", "timestamp": "2026-01-01T00:00:00+00:00"}
        return [state | {"head_pose": self._daemon.pose}] if self._states else []


@pytest.fixture
def daemon(monkeypatch):
    monkeypatch.setattr(reachy_mini, "JsonSocket", (daemon := Daemon()).connect)
    return daemon


@pytest.fixture
def nod(daemon):
    driver = reachy_mini.create(load_profile(actuator_settings(robot="reachy-mini").actuator))
    driver.connect()

    def nod(ticks, meanwhile=lambda: None):
        for tick in range(ticks):
            meanwhile()
            driver.read()
            driver.move(0, 5 * math.sin(tick / 5))

    return nod


@pytest.mark.parametrize(
    ("axis", "shift"), [("x", 0.015), ("y", -0.02), ("z", 0.044), ("roll", 0.3)]
)
@pytest.mark.parametrize("ticks", [1, 40])
def test_a_head_moved_during_a_gesture_does_not_jump_back(daemon, nod, axis, shift, ticks):
    def wake():
        daemon.pose[axis] += shift / ticks

    nod(10)
    before, daemon.busy = daemon.pose[axis], True
    nod(ticks, wake)
    daemon.busy = False
    nod(20)
    assert max(daemon.steps_m) <= 0.003
    assert max(daemon.steps_rad) <= 0.03
    assert daemon.pose[axis] - before == pytest.approx(shift, rel=0.2)


def test_a_head_that_sags_does_not_creep(daemon, nod):
    daemon.sag_m = 0.002
    nod(200)
    assert daemon.pose["z"] == pytest.approx(-0.046)
