"""`headcue mode` and `headcue robot`, with real processes."""

import os
import signal
import subprocess

import pytest

from headcue.actuator.profile import SHIPPED
from headcue.actuator.safety.saved_mode import SavedMode
from headcue.supervisor.catalogue import service_names
from support.command import headcue, refusal, succeeds
from support.robot import actuator_settings
from support.stack import first

pytestmark = pytest.mark.slow
FOLLOWING = {"broker", "grabber", "pose", "actuator"}


def state_where(client, condition):
    return first(client, lambda event: condition(event.message)).message


def test_the_commands_reach_a_running_robot(stack):
    stack.serve("broker")
    stack.serve("actuator")
    states = stack.client("robot.state")
    assert succeeds("mode", "nod-back", env=stack.env) == "nod-back\n"
    succeeds("robot", "look", "--pan", "-20", env=stack.env)
    state_where(states, lambda state: abs(state.pan_deg + 20) < 0.2)
    succeeds("robot", "nod", "--amplitude", "20", env=stack.env)
    state_where(states, lambda state: state.tilt_deg > 12)
    assert "range" in refusal("robot", "look", "--tilt", "80", env=stack.env)
    assert "finite" in refusal("robot", "look", "--tilt", "nan", env=stack.env)
    assert "actuator is running" in refusal("robot", "check", env=stack.env)


def test_the_robot_follows_the_demos_person_without_the_attention_service(stack):
    without = [f"--without={name}" for name in set(service_names()) - FOLLOWING]
    stack.headcue(
        "run", "--source=demo", "--mode=follow", "--set=actuator.camera_left_mm=300", *without
    )
    state = state_where(stack.client("robot.state"), lambda state: state.pan_deg > 15)
    succeeds("robot", "look", "--face", state.face_id, env=stack.env)
    assert "not in view" in refusal("robot", "look", "--face", "99", env=stack.env)
    assert succeeds("mode", "follow-nod-back", env=stack.env) == "follow-nod-back\n"


def test_a_stop_outlasts_a_killed_service(stack):
    stack.serve("broker")
    actuator = stack.serve("actuator")
    succeeds("robot", "stop", env=stack.env)
    actuator.kill()
    actuator.wait()
    stack.serve("actuator")
    assert "release" in refusal("robot", "nod", env=stack.env)
    succeeds("robot", "release", env=stack.env)
    succeeds("robot", "nod", env=stack.env)


def test_a_stop_needs_no_broker(stack):
    stack.serve("actuator", wait=False)
    assert "No actuator answers" in refusal("robot", "stop", env=stack.env)
    stack.serve("broker")
    assert first(stack.client("robot.state")).message.stopped


def test_a_stop_that_may_not_have_reached_the_robot_is_not_claimed(stack, tmp_path):
    broker = stack.serve("broker")
    stack.serve("actuator", f"--set=actuator.state_dir={tmp_path / 'another-user'}")
    broker.send_signal(signal.SIGSTOP)
    stack.callback(broker.send_signal, signal.SIGCONT)
    result = headcue("robot", "stop", env=stack.env)
    assert result.returncode != 0
    assert "NOT confirmed" in result.stderr
    assert "is stopped" not in result.stdout + result.stderr


def run_the_actuator(stack, mode):
    """The supervisor, and its actuator's heartbeat."""
    others = ("grabber", "pose", "tracker", "nod", "panorama", "gateway")
    without = [f"--without={name}" for name in others]
    run = stack.headcue("run", f"--mode={mode}", *without, stdout=subprocess.PIPE)
    assert "Ctrl-C" in run.stdout.readline()
    return run, stack.heartbeat(lambda beat: beat.source == "actuator")


def test_the_mode_outlasts_a_killed_actuator_but_not_an_ended_run(stack):
    run, before = run_the_actuator(stack, "imitate")
    succeeds("mode", "off", env=stack.env)
    states = stack.client("robot.state")
    os.kill(before.pid, signal.SIGKILL)
    assert state_where(states, lambda state: state.run != before.run).mode == "off"
    run.terminate()
    assert run.wait() == 0
    run_the_actuator(stack, "imitate")
    assert succeeds("mode", env=stack.env) == "imitate\n"


def test_a_new_run_inherits_no_moving_mode_from_a_crash(stack):
    SavedMode(actuator_settings().actuator).save("imitate")
    run_the_actuator(stack, "off")
    assert succeeds("mode", env=stack.env) == "off\n"


def test_the_check_passes_a_sound_robot(stack):
    report = succeeds("robot", "check", env=stack.env)
    assert [line.split()[1] for line in report.splitlines() if line.startswith("Turning")] == [
        "LEFT", "RIGHT", "DOWN", "UP",
    ]  # fmt: skip
    assert "read-back agrees" in report


def test_the_check_finds_a_wrong_sign_in_the_robots_pictures(stack, tmp_path):
    profile = tmp_path / "backwards.toml"
    profile.write_text((SHIPPED / "virtual.toml").read_text().replace("sign = 1", "sign = -1", 1))
    assert "pan turns the wrong way" in refusal("robot", "check", profile, env=stack.env)
