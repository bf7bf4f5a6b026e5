from typing import get_args

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from headcue.actuator.control.pace import MAX_TICK_S
from headcue.messages.robot import Mode
from headcue.messages.status import Heartbeat
from headcue.messages.topics import HEARTBEAT, ROBOT_COMMAND
from headcue.messages.wire import MalformedMessageError, validate
from support.robot import FakeRobot, Stage, face

ANGLE = st.floats(-200, 200) | st.floats(allow_nan=False, allow_infinity=False)
GESTURE = {"amplitude_deg": st.floats(1, 45), "cycles": st.integers(1, 10)}
LOOK = {"pan_deg": st.floats(-90, 90), "tilt_deg": st.floats(-60, 60)}
EVENT = st.one_of(
    st.tuples(st.just("pose"), st.tuples(ANGLE, ANGLE, st.integers(1, 2))),
    st.tuples(st.just("pose"), st.tuples(*[st.sampled_from([-85, 85])] * 2, st.just(1))),
    st.tuples(st.sampled_from(["nobody", "silence", "person nods"]), st.none()),
    st.tuples(st.sampled_from(["nod", "shake"]), st.fixed_dictionaries(GESTURE)),
    st.tuples(st.just("look"), st.fixed_dictionaries(LOOK | {"speed_deg_s": st.floats(1, 1000)})),
    st.tuples(st.just("mode"), st.sampled_from([{"mode": m} for m in get_args(Mode)])),
    st.tuples(st.sampled_from(["stop", "release", "home", "centre"]), st.just({})),
)
TICK_S = st.just(0.02) | st.floats(0.001, 0.3) | st.floats(0.3, 5)


@settings(max_examples=120, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    profile=st.sampled_from(["virtual", "tiago", "meka", "aibo", "reachy-mini"]),
    start=st.tuples(st.floats(-100, 100), st.floats(-70, 70)),
    script=st.lists(st.tuples(EVENT, TICK_S, st.integers(0, 40)), min_size=5, max_size=25),
)
def test_no_limit_is_ever_exceeded(profile, start, script):
    stage = Stage(robot := FakeRobot(*start), robot=profile, mode="imitate", gain=3)
    stage.command("release")
    rows = [(stage.time_s, *robot.joints)]
    for (kind, details), first_tick_s, ticks in script:
        if kind == "person nods":
            stage.person_nods()
        elif isinstance(details, dict):
            stage.command(kind, **details)
        for tick_s in [first_tick_s, *[0.02] * ticks]:
            if kind in ("pose", "nobody"):
                stage.show([face(*details)] if details else [], stage.time_s)
            stage.tick(tick_s)
            rows.append((stage.time_s, *robot.joints))
    times, *paths = np.transpose(rows)
    for joint, path in zip(stage.actuator.profile.joints, paths, strict=True):
        beyond = np.abs(path - path.clip(joint.min_deg, joint.max_deg))
        assert np.diff(beyond).max() <= 1e-9  # zero, unless it started there
        speeds = np.diff(path) / np.diff(times)
        assert np.abs(speeds).max() <= joint.speed_deg_s + 1e-6
        accelerations = np.diff(speeds) / ((times[2:] - times[:-2]) / 2)
        assert np.abs(accelerations).max() <= joint.acceleration_deg_s2 + 1e-3
        assert np.abs(np.diff(path)).max() <= joint.speed_deg_s * 1.2 * MAX_TICK_S


def test_motion_starts_from_the_measured_pose():
    stage = Stage(robot := FakeRobot(40, -20), mode="imitate")
    stage.run(1)
    assert not robot.sent
    assert stage.run(4, [face()])[-1] == pytest.approx((0, 0), abs=0.1)
    assert robot.sent[0][1:] == pytest.approx((40, -20), abs=0.1)


def test_the_head_holds_still_when_poses_stop():
    stage = Stage(mode="imitate")
    stage.run(3, [face(30)])
    assert stage.run(10)[:, 0] == pytest.approx(30, abs=0.1)


def test_the_head_holds_still_when_the_broker_stops():
    stage = Stage(robot := FakeRobot())
    stage.actuator.handle(HEARTBEAT, Heartbeat(stamp=stage.stamp, pid=1, inputs={}, outputs={}))
    stage.command("look", pan_deg=100, speed_deg_s=10)
    stage.run(5)
    assert 10 < robot.joints.pan_deg < 17


def test_after_an_outage_nothing_old_is_played_and_the_head_eases_in():
    stage = Stage(robot := FakeRobot(), mode="imitate")
    stage.command("shake", cycles=10)
    stage.run(0.5, [face(10)])
    robot.reachable, robot.sent = False, []
    assert stage.refusal("nod") == "The cable is out."
    stage.run(1, [face(10)])
    assert not robot.sent
    assert not stage.states[-1].connected
    assert not stage.states[-1].measured
    robot.reachable, robot.joints = True, robot.joints._replace(pan_deg=-30)
    path = stage.run(4, [face(10)])
    assert robot.sent[0][1] == pytest.approx(-30, abs=0.1)
    assert np.diff(path[:, 0]).min() > -0.01
    assert np.abs(path[:, 1]).max() < 0.01
    assert path[-1, 0] == pytest.approx(10, abs=0.1)


def test_the_head_does_not_jump_after_its_driver_has_stalled():
    stage = Stage(robot := FakeRobot())
    stage.command("look", pan_deg=90)
    stage.run(0.5)
    robot.accepting = False
    stage.run(0.4)
    robot.accepting = True
    assert stage.run(3)[-1, 0] == pytest.approx(90, abs=0.1)
    assert np.diff(np.array(robot.sent)[:, 1]).max() < 1.3


@pytest.mark.parametrize("age_s", [1.5, -1.5])
def test_stale_messages_move_nothing(age_s):
    stage = Stage(robot := FakeRobot(), mode="nod-back")
    stage.person_nods(stamp=stage.stamp - age_s)
    assert "clock" in stage.refusal("nod", stamp=stage.stamp - age_s)
    stage.command("mode", mode="imitate")
    stage.run(0.4, [face(30)], stamp=stage.stamp - age_s)
    assert not robot.sent
    assert "clock" in stage.actuator.trouble


def test_a_few_late_poses_are_dropped_without_blaming_the_clocks():
    stage = Stage(robot := FakeRobot(), mode="imitate")
    stage.run(0.1, [face(30)], stamp=stage.stamp - 2)
    assert not robot.sent
    assert stage.actuator.trouble is None


def test_a_look_out_of_range_is_refused_whole():
    stage = Stage(robot := FakeRobot(), robot="tiago")
    assert "-40° to 55°" in stage.refusal("look", pan_deg=10, tilt_deg=-41)
    stage.run(1)
    assert not robot.sent


@pytest.mark.parametrize(
    "fields",
    [
        {"action": "look", "pan_deg": float("nan")},
        {"action": "look", "tilt_deg": float("inf")},
        {"action": "look"},
        {"action": "look", "pan_deg": 5, "face_id": 1},
        {"action": "nod", "amplitude_deg": 90},
        {"action": "mode"},
        {"action": "dance"},
    ],
)
def test_a_senseless_command_is_malformed(fields):
    envelope = {"v": 1, "source": "test", "run": "a", "seq": 0, "stamp": 0}
    assert validate(ROBOT_COMMAND, envelope | {"action": "nod"})
    with pytest.raises(MalformedMessageError):
        validate(ROBOT_COMMAND, envelope | fields)


def test_gestures_do_not_pile_up():
    stage = Stage(robot := FakeRobot())
    for _ in range(50):
        stage.command("nod")
    stage.run(10)
    assert robot.sent[-1][0] < 2


@pytest.mark.parametrize("origin", ["demo", "replay"])
@pytest.mark.parametrize("allowed", ["demo", "replay"])
@pytest.mark.parametrize("mode", ["nod-back", "imitate", "follow"])
def test_demo_and_replay_move_a_real_robot_only_when_asked_to(origin, allowed, mode):
    robot = FakeRobot(10, 10)
    stage = Stage(robot, mode=mode, **{f"let_{allowed}_move_real_robot": True})
    stage.person_nods(origin=origin)
    stage.command("shake", origin=origin)
    stage.run(3, [face(30)], origin=origin)
    assert bool(robot.sent) == (origin == allowed)
    assert (f"let_{origin}" in (stage.actuator.trouble or "")) == (origin != allowed)


def test_the_demo_moves_the_virtual_robot():
    assert Stage(mode="imitate").run(3, [face(30)], origin="demo")[-1, 0] > 29


def test_a_head_that_does_not_follow_is_held_until_released():
    stage = Stage(robot := FakeRobot(), mode="imitate")
    robot.powered = False
    stage.run(3, [face(40)])
    assert "did not follow" in stage.actuator.trouble
    robot.powered, robot.sent = True, []
    stage.run(1, [face(40)])
    assert not robot.sent
    stage.command("release")
    stage.run(1, [face(40)])
    assert robot.sent[0][1] == pytest.approx(0, abs=0.1)


@pytest.mark.parametrize("action", ["nod", "shake"])
def test_a_head_that_never_moves_is_noticed_in_a_small_gesture_until_it_does(action):
    stage = Stage(robot := FakeRobot(), robot="meka")
    robot.powered = False
    stage.command(action)
    stage.run(10)
    assert "does not move" in stage.actuator.trouble
    robot.powered = True
    stage.command(action)
    stage.run(3)
    assert stage.actuator.trouble is None


def test_a_resting_head_that_was_moved_goes_on_from_there():
    stage = Stage(robot := FakeRobot())
    robot.joints = robot.joints._replace(pan_deg=25)
    stage.run(0.1)
    stage.command("nod")
    assert stage.run(1)[:, 0] == pytest.approx(25)


def test_a_head_that_sags_does_not_creep():
    stage = Stage(robot := FakeRobot())
    robot.sag_deg = 3
    for _ in range(5):
        stage.command("nod")
        stage.run(3)
    assert robot.joints.tilt_deg == pytest.approx(3, abs=0.1)
