"""The follow modes, and a look at a face."""

import math

import numpy as np
import pytest

from support.robot import FakeRobot, Stage, face, face_at, seen_from


def through_the_head(stage, person, delay_s=0.1):
    """What a camera in the head sees, late by a delay that the profile does not state."""
    noise = np.random.default_rng(0)

    def faces(time_s):
        seen = seen_from(stage.true_joints(time_s - delay_s), person(time_s - delay_s))
        seen.x_mm, seen.y_mm = noise.normal((seen.x_mm, seen.y_mm), 1).tolist()
        return [seen]

    return faces


@pytest.mark.parametrize("step_s", [0.001, 0.3, 0.8])
@pytest.mark.parametrize("side", [1, -1])
def test_a_head_camera_is_on_a_person_a_second_after_they_step_aside(step_s, side):
    stage = Stage(mode="follow", camera_in_head=True)
    faces = through_the_head(stage, lambda t: face_at(side * 25 * np.clip((t - 2) / step_s, 0, 1)))
    stage.run(2, faces)
    pan = side * stage.run(5, faces)[:, 0]
    assert pan[49:].min() > 22
    assert pan.max() < 27
    assert np.ptp(pan[125:]) < 0.5


def stepping(aside_deg, step_s):
    """Someone who steps aside smoothly after a second."""
    return lambda t: face_at(
        aside_deg * math.sin(math.pi / 2 * np.clip((t - 1) / step_s, 0, 1)) ** 2
    )


@pytest.mark.parametrize(("servo_s", "camera_s"), [(0.1, 0), (0.1, 0.1), (0.02, 0.2)])
def test_the_first_quick_step_is_not_overshot_wherever_the_delay_is(servo_s, camera_s):
    stage = Stage(mode="follow", camera_in_head=True)
    head = stage.actuator.link.head
    head.options = head.options.model_copy(update={"delay_s": servo_s})
    pan = stage.run(3, through_the_head(stage, stepping(25, 0.3), camera_s))[:, 0]
    assert 22 < pan[99:].min() <= pan.max() < 27


@pytest.mark.parametrize(("aside_deg", "step_s"), [(25, 0.3), (25, 1), (-12, 0.5)])
def test_a_step_before_a_misdeclared_desk_camera_does_not_send_the_head_away(aside_deg, step_s):
    stage, person = Stage(mode="follow", camera_in_head=True), stepping(aside_deg, step_s)
    pan = stage.run(5, lambda t: [person(t - 0.1)])[:, 0]
    assert np.abs(pan).max() < 40
    assert pan[-1] == pytest.approx(aside_deg, abs=1)
    assert "camera_in_head" in stage.actuator.trouble


@pytest.mark.parametrize("speed_deg_s", [8, 30])
def test_a_head_camera_follows_a_walker_further_than_a_desk_camera_sees(speed_deg_s):
    stage = Stage(mode="follow", camera_in_head=True)
    faces = through_the_head(stage, lambda t: face_at(min(speed_deg_s * t, 60)))
    pan = stage.run(60 / speed_deg_s + 0.5, faces)[:, 0]
    assert pan[-1] == pytest.approx(60, abs=2)
    assert np.diff(pan[pan < 58]).min() > -0.2


@pytest.mark.parametrize(("sway_deg", "rate_rad_s"), [(4, 2), (15, 1.5), (10, 4)])
def test_steady_swaying_does_not_make_a_head_camera_seem_fixed(sway_deg, rate_rad_s):
    stage = Stage(mode="follow", camera_in_head=True)
    faces = through_the_head(stage, lambda t: face_at(sway_deg * math.sin(rate_rad_s * t)))
    for _ in range(60):
        stage.run(0.1, faces)
        assert stage.actuator.trouble is None


def test_a_walking_person_who_stays_in_the_middle_does_not_make_the_camera_seem_fixed():
    stage = Stage(mode="follow", camera_in_head=True)
    path = stage.run(7, through_the_head(stage, lambda t: face_at(8 * t)))
    assert np.abs(path[50:, 0] - 8 * 0.02 * np.arange(50, 350)).max() < 4


def test_a_desk_camera_that_is_said_to_be_in_the_head_does_not_send_it_spinning():
    stage = Stage(mode="follow", camera_in_head=True)
    pan = stage.run(4, [face_at(20)])[:, 0]
    assert (pan.max(), pan[-1]) == pytest.approx((20, 20), abs=3)
    assert "camera_in_head" in stage.actuator.trouble


@pytest.mark.parametrize(
    ("camera", "expected"),
    [
        ({}, (0, -45)),
        ({"camera_up_mm": -700}, (0, 0)),
        ({"camera_up_mm": -700, "camera_left_mm": 1000, "camera_ahead_mm": 300}, (45, 0)),
        ({"camera_pan_deg": -30, "camera_tilt_deg": 35}, (-30, -10)),
    ],
)
def test_a_desk_camera_is_where_the_robot_is_unless_the_settings_say(camera, expected):
    path = Stage(mode="follow", **camera).run(3, [face(pitch=45, y_mm=-700)])
    assert path[-1] == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("neck_mm", [0, 100, 170])
def test_the_head_rests_while_the_person_nods_shakes_and_sways(neck_mm):
    def gesturing(time_s):
        yaw, pitch = 20 * math.sin(7 * time_s), 14 * math.sin(11 * time_s)
        x_mm, y_mm = (neck_mm * math.sin(math.radians(angle)) for angle in (yaw, pitch))
        return [face(yaw, pitch, x_mm=x_mm + 8 * math.sin(time_s), y_mm=y_mm, z_mm=550)]

    stage = Stage(robot := FakeRobot(), mode="follow")
    stage.run(2, [face(z_mm=550)])
    stage.run(6, gesturing)
    assert not robot.sent


def test_following_waits_through_a_short_loss_and_then_eases_home():
    stage = Stage(FakeRobot(), mode="follow")
    stage.run(2, [face_at(25)])
    assert stage.run(1.4, [])[:, 0] == pytest.approx(25, abs=0.1)
    home = stage.run(3, [])[:, 0]
    assert home[-1] == pytest.approx(0, abs=0.1)
    assert np.abs(np.diff(home)).max() / 0.02 <= 41
    assert stage.states[-1].face_id is None


def test_a_bystander_is_not_followed_even_when_the_addressee_leaves():
    stage, bystander = Stage(mode="follow"), face(80, face_id=2, x_mm=300, z_mm=800)
    assert stage.run(2, [bystander, face_at(15)])[-1, 0] == pytest.approx(15, abs=0.1)
    assert stage.run(9, [bystander])[:, 0].min() > -0.1


def test_the_head_follows_and_nods_back_at_once():
    stage = Stage(mode="follow-nod-back", camera_in_head=True)
    faces = through_the_head(stage, lambda t: face_at(10 * min(t, 2.5)))
    stage.run(1, faces)
    stage.person_nods()
    path = stage.run(4, faces)
    assert path[:, 1].max() == pytest.approx(6, abs=1)
    assert path[-1] == pytest.approx((25, 0), abs=1)


def test_a_stopped_robot_does_not_follow():
    stage = Stage(robot := FakeRobot(), mode="follow")
    stage.command("stop")
    stage.run(1, [face_at(25)])
    assert not robot.sent
    stage.command("release")
    assert stage.run(2, [face_at(25)])[-1, 0] == pytest.approx(25, abs=0.1)


@pytest.mark.parametrize(("mode", "back_deg"), [("off", 0), ("follow", 10), ("imitate", 10)])
def test_a_look_stays_on_its_face_for_its_time(mode, back_deg):
    def people(other_deg):
        return [face_at(10), face_at(other_deg, face_id=2, distance_mm=1500)]

    stage = Stage(mode=mode)
    stage.run(1, people(-20))
    assert stage.refusal("look", face_id=2, hold_s=3) is None
    assert stage.run(1.5, people(-20))[-1, 0] == pytest.approx(-20, abs=0.1)
    assert stage.run(1.5, people(-28))[-1, 0] == pytest.approx(-28, abs=0.1)
    assert stage.states[-1].face_id == 2
    assert stage.run(4, people(-28))[-1, 0] == pytest.approx(back_deg, abs=0.1)


def test_a_look_ends_when_its_face_is_lost():
    stage = Stage()
    stage.run(0.2, [face_at(20)])
    stage.command("look", face_id=1)
    assert stage.run(2, [face_at(20)])[-1, 0] == pytest.approx(20, abs=0.1)
    assert stage.run(4, [])[-1, 0] == pytest.approx(0, abs=0.1)
    assert stage.states[-1].activity == "resting"


def test_a_look_at_a_face_that_is_not_in_view_is_refused():
    stage = Stage()
    stage.run(0.2, [face(face_id=4)])
    assert stage.refusal("look", face_id=1) == "Face 1 is not in view. Choose from 4."


def test_poses_with_no_position_are_named_as_the_reason_for_not_following():
    stage = Stage(robot := FakeRobot(), mode="follow")
    stage.run(1, [face().model_copy(update={"z_mm": 0})])
    assert not robot.sent
    assert "z_mm" in stage.actuator.trouble
