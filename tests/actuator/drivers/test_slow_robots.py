"""Drivers that block, and ROS 2's trajectory controller, in simulated time."""

import numpy as np
import pytest

from headcue.actuator.drivers.trajectory import TrajectoryOptions
from headcue.actuator.profile import load_profile
from headcue.bench.robot_links import ControllerLink, SlowLink
from support.robot import Stage, actuator_settings, face

DUE_S = [ns / 1e9 for ns in TrajectoryOptions(command_topic="/head").due_ns(ros_version=2)]


def slow(move_s, **settings):
    link = SlowLink(load_profile(actuator_settings().actuator), move_s)
    return Stage(link, **settings), link


@pytest.mark.parametrize(("move_s", "least_deg"), [(0.05, 9.5), (0.1, 9), (0.2, 8)])
def test_a_nod_through_a_slow_driver_keeps_its_time_and_depth(move_s, least_deg):
    stage, _ = slow(move_s)
    stage.command("nod")
    tilt = stage.run(3)[:, 1]
    assert tilt.max() > least_deg
    assert np.flatnonzero(np.abs(tilt) > 0.2)[-1] * 0.02 < 0.6 + 3 * move_s
    assert stage.actuator.trouble is None


@pytest.mark.parametrize("move_s", [0.05, 0.1, 0.2, 0.35])
def test_a_look_through_a_slow_driver_keeps_its_time(move_s):
    stage, _ = slow(move_s)
    stage.command("look", pan_deg=30)
    assert stage.run(1 + 2 * move_s)[-1, 0] == pytest.approx(30, abs=0.3)


def test_coarse_steps_keep_the_limits_even_if_the_drivers_pace_varies():
    (stage, link), noise = slow(0.1, mode="imitate", gain=3), np.random.default_rng(0)
    for _ in range(150):
        link.move_s = noise.choice([0.01, 0.05, 0.1, 0.15, 0.45])
        stage.run(0.2, [face(*noise.uniform(-30, 30, 2))])
    times_s, *paths = np.transpose(link.sent)
    for joint, path in zip(stage.actuator.profile.joints, paths, strict=True):
        speeds = np.diff(path) / np.diff(times_s)
        accelerations = np.diff(speeds) / ((times_s[2:] - times_s[:-2]) / 2)
        assert joint.min_deg <= path.min() < path.max() <= joint.max_deg
        assert 100 < np.abs(speeds).max() <= joint.speed_deg_s + 1e-6
        assert np.abs(accelerations).max() <= joint.acceleration_deg_s2 + 1e-3


def test_a_slow_driver_that_stalls_gets_no_larger_step_than_usual():
    stage, link = slow(0.1)
    stage.command("look", pan_deg=150)
    stage.run(1)
    link.move_s = 0.45
    stage.run(0.12)
    link.move_s = 0.1
    assert stage.run(3)[-1, 0] == pytest.approx(150, abs=0.1)
    assert np.diff(link.sent, axis=0)[:, 0].max() > 0.45
    assert np.diff(link.sent, axis=0)[:, 1].max() <= 60 * 0.12 + 1e-6


def test_a_driver_that_is_too_slow_for_a_nod_is_named():
    stage, _ = slow(0.35)
    stage.command("look", pan_deg=60)
    stage.run(3)
    assert "driver takes 0.36 s" in stage.actuator.trouble


def nod_share(distribution, due_s):
    stage = Stage(ControllerLink(distribution, due_s), robot="tiago")
    stage.command("nod")
    return stage.run(2)[:, 1].max() / 6


@pytest.mark.parametrize("distribution", ["humble", "jazzy"])
def test_a_nod_reaches_its_depth_through_the_trajectory_controller(distribution):
    assert 0.85 < nod_share(distribution, DUE_S) <= 1
    assert nod_share(distribution, [0.06]) < 0.7  # the model does show the controller's fault
