import math

import numpy as np
import pytest

from headcue.actuator.control.ego_motion import EgoMotion
from headcue.geometry.camera import Camera
from headcue.messages.pose import Poses
from headcue.messages.robot import RobotState
from headcue.robot.joints import JointHistory
from support.robot import CAMERA, Stage, face, seen_from


def state(stamp, pan_deg=0.0, tilt_deg=0.0, **fields):
    return RobotState(stamp=stamp, pan_deg=pan_deg, tilt_deg=tilt_deg, mode="off", **fields)


def poses(stamp, *faces):
    return Poses(stamp=stamp, time_s=stamp, faces=faces)


def steadied_pitch(person, delay_s=0.0, in_head=True, mode="off"):
    """Time and pitch as imitation gets them, while the robot nods and shakes."""
    stage, own, noise = Stage(camera_in_head=True, mode=mode), EgoMotion(), np.random.default_rng(1)
    out, frame_s = [], 0.0
    for tick in range(600):
        if tick % 60 == 25:
            stage.command("shake" if tick % 240 > 180 else "nod")
        out += own.push(stage.tick())
        if frame_s < stage.time_s:
            joints = stage.true_joints(frame_s - delay_s) if in_head else (0, 0)
            seen = person(frame_s).model_copy(update={"y_mm": noise.normal(0, 0.2)})
            out += own.push(stage.show([seen_from(joints, seen)], frame_s))
            frame_s += 1 / 30
    return np.transpose([(poses.time_s, poses.faces[0].pitch_deg) for poses in out]), stage


@pytest.mark.parametrize("delay_s", [0, 0.04, 0.15])
def test_the_robots_own_nods_vanish_whatever_the_cameras_delay(delay_s):
    (_, pitch), _ = steadied_pitch(lambda _: face(5, 3), delay_s)
    assert len(pitch) > 350
    assert np.ptp(pitch) < 0.5


def test_the_persons_nods_survive_the_robots():
    (times, pitch), _ = steadied_pitch(lambda t: face(0, 4 * math.sin(11 * t)), delay_s=0.08)
    cycles = (11 * times // math.tau).astype(int)
    swings_deg = [np.ptp(pitch[cycles == cycle]) for cycle in range(cycles[-1])]
    assert np.median(swings_deg) > 5
    assert 3 < min(swings_deg) <= max(swings_deg) < 8.5


def test_a_camera_that_is_not_in_the_head_after_all_sees_no_false_motion():
    (_, pitch), stage = steadied_pitch(lambda _: face(), in_head=False, mode="imitate")
    assert np.ptp(pitch) < 1
    assert "camera_in_head" in stage.actuator.trouble


@pytest.mark.parametrize(("in_head", "answered"), [(True, False), (False, True)])
def test_a_nod_that_began_in_the_robots_own_starts_no_chain(in_head, answered):
    stage = Stage(mode="nod-back", camera_in_head=in_head)
    stage.person_nods()
    stage.run(0.9)
    stage.person_nods(start_s=0.3, detected_s=0.9)
    assert (stage.run(1.5)[:, 1].max() > 3) == answered
    stage.person_nods(start_s=2, detected_s=2.4)
    assert stage.run(1)[:, 1].max() > 3


def test_poses_pass_at_once_when_the_camera_is_fixed():
    own, message = EgoMotion(), poses(1.0, face(5))
    assert own.push(message) == [message]
    own.push(state(1.0, 30, 10))
    assert own.push(message) == [message]


def test_imitation_through_a_head_camera_settles_without_overshoot():
    stage = Stage(mode="imitate", camera_in_head=True)
    path = stage.run(6, lambda t: [seen_from(stage.true_joints(t - 0.08), face(12, 5))])
    assert path[:, 0].max() < 12.7
    assert path[-50:] == pytest.approx(np.tile((12, 5), (50, 1)), abs=0.4)


@pytest.mark.parametrize("camera", [CAMERA, Camera.with_hfov(1280, 720, 65)])
@pytest.mark.parametrize("side", [1, -1])
def test_imitation_stops_turning_before_the_face_leaves_the_picture(camera, side):
    stage, seen = Stage(mode="imitate", camera_in_head=True), []

    def turning_away(time_s):
        person = face(60 * side, 40 * side, x_mm=80, y_mm=-40)
        seen.append(seen_from(stage.true_joints(time_s), person, camera))
        return seen[-1:]

    assert side * stage.run(5, turning_away)[-1, 0] > 10
    half_px = np.array([75, 105]) * camera.focal_px / 700
    centres = np.array([(one.u_px, one.v_px) for one in seen])
    assert (centres - half_px > 0).all()
    assert (centres + half_px < (camera.width, camera.height)).all()


def test_joints_are_interpolated_but_not_across_a_gap_or_beyond_the_ends():
    history = JointHistory(span_s=3)
    for stamp, pan_deg in [(0, 9), (10, 0), (10.1, 10), (10.1, 99), (12, 20)]:
        history.add(state(stamp, pan_deg, -pan_deg))
    history.add(state(12.1, connected=False))
    assert history.at(10.025) == pytest.approx((2.5, -2.5))
    assert [history.at(stamp) for stamp in (0, 9.9, 11, 12.05)] == [None] * 4
    history.add(state(5, 1))
    assert history.newest_stamp == 5
