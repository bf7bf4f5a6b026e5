import pytest

from headcue.messages.topics import ROBOT_COMMAND
from headcue.messages.wire import validate
from support.robot import FakeRobot, Stage, face


def test_a_stop_holds_across_a_restart_until_it_is_released():
    stage = Stage(robot := FakeRobot(), mode="imitate")
    stage.run(0.5, [face(60)])
    stage.command("stop", stamp=0)  # a stop never expires
    stage.run(0.1, [face(60)])
    robot.sent.clear()
    stage.run(1, [face(60)])
    restarted = Stage(robot, mode="imitate")
    restarted.run(1, [face(60)])
    assert "release" in restarted.refusal("nod")
    assert restarted.states[-1].stopped
    assert not robot.sent
    restarted.command("release")
    assert restarted.run(3, [face(60)])[-1, 0] == pytest.approx(60, abs=0.1)


def test_a_stop_that_cannot_be_saved_still_stops_and_says_so(tmp_path):
    (tmp_path / "file").touch()
    stage = Stage(FakeRobot(), state_dir=tmp_path / "file")
    assert "restart" in stage.refusal("stop")
    assert stage.tick().stopped
    assert stage.refusal("release") is None
    assert not stage.tick().stopped


def test_the_first_releases_stop_file_still_stops(tmp_path):
    (tmp_path / "robot-stopped.json").write_text('{"version": 1, "stamp": 1799075603.8562584}')
    stage = Stage(state_dir=tmp_path, mode="imitate")
    assert abs(stage.run(1, [face(40)])).max() < 0.2
    assert stage.refusal("release") is None
    assert stage.run(3, [face(40)])[-1, 0] == pytest.approx(40, abs=0.1)


def test_a_release_that_a_later_stop_overtook_is_refused():
    stage = Stage(FakeRobot())
    stage.command("stop")
    assert "before the last stop" in stage.refusal("release", stamp=stage.stamp - 0.3)
    assert stage.states[-1].stopped


@pytest.mark.parametrize("more", [{"pan_deg": float("nan")}, {"mode": "x"}, {"id": 7}, {"a": 1}])
def test_a_stop_on_the_bus_acts_whatever_its_options(more):
    fields = {"v": 1, "source": "test", "run": "a", "seq": 0, "stamp": 0, "action": "stop"}
    stage = Stage(FakeRobot())
    stage.actuator.handle(ROBOT_COMMAND, validate(ROBOT_COMMAND, fields | more))
    assert stage.tick().stopped
