import math

import numpy as np
import pytest

from headcue.bench.robot_rig import EPOCH, best_lag
from support.robot import FakeRobot, Stage, face


def speeds(path):
    return np.abs(np.diff(path, axis=0)).max(axis=1) / 0.02


def test_a_nod_is_returned_promptly_and_ends_where_it_began():
    stage = Stage(mode="nod-back")
    stage.person_nods()
    path = stage.run(1.2)
    assert (np.argmax(path[:, 1] > 1) + 1) * 0.02 <= 0.13
    assert path[:, 1].max() == pytest.approx(10, abs=0.7)
    assert np.abs(path[-1]).max() < 0.1
    assert np.abs(path[:, 0]).max() < 0.1


@pytest.mark.parametrize("mode", ["off", "imitate", "follow"])
def test_other_modes_do_not_nod_back(mode):
    stage = Stage(robot := FakeRobot(), mode=mode)
    stage.person_nods()
    stage.run(1)
    assert not robot.sent


def test_two_people_nodding_together_get_one_nod():
    stage = Stage(mode="nod-back")
    stage.person_nods()
    stage.person_nods()
    assert np.count_nonzero(np.diff(stage.run(2)[:, 1] > 5)) == 2


def test_a_commanded_shake_rides_on_a_look():
    stage = Stage()
    stage.command("look", pan_deg=30, tilt_deg=-10)
    assert stage.run(1.5)[-1] == pytest.approx((30, -10), abs=0.1)
    stage.command("shake", amplitude_deg=16, cycles=3)
    pan = stage.run(3)[:, 0]
    assert (pan.min(), pan.max(), pan[-1]) == pytest.approx((22, 38, 30), abs=0.7)
    assert np.count_nonzero(np.diff(pan > 35)) == 6


def test_a_timed_look_returns_and_home_ends_an_untimed_one():
    stage = Stage(FakeRobot(5, 5))
    stage.command("look", pan_deg=-20, hold_s=1)
    assert stage.run(1.5)[-1] == pytest.approx((-20, 5), abs=0.1)
    assert stage.run(2)[-1] == pytest.approx((5, 5), abs=0.1)
    stage.command("look", tilt_deg=20)
    assert stage.run(10)[-1] == pytest.approx((5, 20), abs=0.1)
    stage.command("home")
    assert stage.run(2)[-1] == pytest.approx((0, 0), abs=0.1)


def test_a_head_at_its_lower_limit_nods_upwards():
    stage = Stage(FakeRobot(0, 60))
    stage.command("nod")
    assert stage.run(1)[:, 1].min() == pytest.approx(50, abs=0.3)


def test_a_slow_robot_nods_slower_but_as_deep():
    stage = Stage(FakeRobot(), robot="meka")
    stage.command("nod", amplitude_deg=30)
    assert stage.run(3)[:, 1].max() == pytest.approx(30, abs=0.3)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, (20, 10)),
        ({"mirror": True}, (-20, 10)),
        ({"gain": 2}, (40, 20)),
        ({"neutral_yaw_deg": 15}, (5, 10)),
    ],
)
def test_the_person_turns_left_and_down_and_so_does_the_robot(settings, expected):
    path = Stage(mode="imitate", **settings).run(3, [face(20, 10)])
    assert path[-1] == pytest.approx(expected, abs=0.1)


def test_imitation_follows_closely():
    def yaw(time_s):
        return 25 * math.sin(1.3 * time_s) + 6 * math.sin(4 * time_s)

    stage = Stage(mode="imitate")
    stage.run(20, lambda time_s: [face(yaw(time_s))])
    pans = [(state.stamp - EPOCH, state.pan_deg) for state in stage.states]
    lag_s, correlation = best_lag([(t, yaw(t)) for t in np.arange(2, 19, 0.03)], pans)
    assert lag_s < 0.16
    assert correlation > 0.99


def test_jitter_within_the_dead_band_does_not_move_the_head():
    noise = np.random.default_rng(0)
    stage = Stage(robot := FakeRobot(), mode="imitate")

    def jittering(_):
        return [face(*(10 + noise.uniform(-0.25, 0.25, 2)))]

    stage.run(4, jittering)
    robot.sent.clear()
    stage.run(10, jittering)
    assert not robot.sent


@pytest.mark.parametrize("mode", ["imitate", "off"])
def test_centre_makes_the_present_pose_neutral(mode):
    stage = Stage(mode=mode)
    stage.command("centre", id="c")
    stage.run(0.5, [face(15, 20)])
    assert stage.states[-1].answers[0].refusal is None
    stage.command("mode", mode="imitate")
    assert stage.run(3, [face(15, 20)])[-1] == pytest.approx((0, 0), abs=0.1)


def test_centre_with_nobody_in_view_is_refused():
    stage = Stage()
    stage.command("centre", id="c")
    stage.run(2.2, [])
    assert "No face" in stage.states[-1].answers[0].refusal


def test_a_lost_face_is_waited_for_then_the_head_eases_home_and_eases_back():
    stage = Stage(FakeRobot(), mode="imitate")
    stage.run(3, [face(50)])
    assert stage.run(1.4, [])[:, 0] == pytest.approx(50, abs=0.1)
    home = stage.run(3, [])
    assert home[-1, 0] == pytest.approx(0, abs=0.1)
    assert speeds(home).max() <= 41
    back = stage.run(3, [face(-40, face_id=2)])
    assert speeds(back[:10]).max() < 45
    assert back[-1, 0] == pytest.approx(-40, abs=0.1)


def test_imitation_keeps_to_the_addressee():
    first, other = face(20, face_id=1), face(-25, face_id=2, x_mm=300, z_mm=650)
    stage = Stage(mode="imitate")
    stage.run(2, [first])
    assert stage.run(2, [other, first])[:, 0].min() > 19
    assert stage.run(1, [other])[:, 0].min() > 19
    assert stage.run(1, [other, first])[:, 0].min() > 19
    assert stage.run(5, [other])[-1, 0] == pytest.approx(-25, abs=0.1)
    assert stage.states[-1].face_id == 2


def test_a_nearer_bystander_who_looks_elsewhere_is_not_imitated():
    people = [face(-70, face_id=2, x_mm=-200, z_mm=620), face(15)]
    assert Stage(mode="imitate").run(3, people)[-1, 0] == pytest.approx(15, abs=0.1)


def test_a_bystander_who_is_left_alone_is_not_imitated_but_a_turned_face_under_a_new_id_is():
    stage, bystander = Stage(mode="imitate"), face(-70, face_id=2, x_mm=-200)
    stage.run(1, [face(), bystander])
    stage.run(0.1, [])
    assert stage.run(4, [bystander])[:, 0].min() > -0.1
    assert stage.run(3, [face(55, face_id=3)])[-1, 0] == pytest.approx(55, abs=0.1)


def test_an_addressee_who_turns_far_away_is_still_imitated():
    stage, behind = Stage(mode="imitate"), face(face_id=2, x_mm=400, z_mm=2000)
    stage.run(1, [face(), behind])
    assert stage.run(5, [face(60), behind])[-1, 0] == pytest.approx(60, abs=0.1)


@pytest.mark.parametrize("mode", ["nod-back", "follow-nod-back"])
@pytest.mark.parametrize(("face_id", "answered"), [(1, True), (2, False)])
def test_only_the_addressees_nod_is_returned(mode, face_id, answered):
    stage, people = Stage(mode=mode), [face(), face(face_id=2, x_mm=400, z_mm=1500)]
    stage.run(1, people)
    stage.person_nods(face_id=face_id)
    assert (stage.run(1, people)[:, 1].max() > 5) == answered


def test_anyones_nod_is_returned_once_the_poses_have_stopped():
    stage = Stage(mode="nod-back")
    stage.run(1, [face()])
    stage.run(1.5)
    stage.person_nods(face_id=2)
    assert stage.run(1)[:, 1].max() > 5


def test_the_same_person_under_a_new_id_is_followed_at_once():
    stage = Stage(mode="imitate")
    stage.run(2, [face(20, face_id=1)])
    assert stage.run(1, [face(10, face_id=7, x_mm=20)])[-1, 0] == pytest.approx(10, abs=0.2)


def test_an_idle_head_reports_less_often_but_30_times_a_second():
    stage = Stage()
    stage.run(0.1)
    idle_s = stage.actuator.tick_s
    stage.command("nod")
    stage.tick()
    assert stage.actuator.tick_s < idle_s < 1 / 30


@pytest.mark.parametrize(
    ("mode", "needed"),
    [("nod-back", None), ("follow", "pose.landmarks"), ("imitate", "pose.tracker")],
)
def test_the_tracker_is_asked_for_poses_only_in_imitation(mode, needed):
    actuator = Stage(mode=mode, input="pose.tracker").actuator
    assert (None if actuator.resting() else actuator.needs[0].name) == needed
    unsubscribed = [topic.name for topic in actuator.unsubscribed()]
    assert unsubscribed == ([] if mode == "imitate" else ["pose.tracker"])
