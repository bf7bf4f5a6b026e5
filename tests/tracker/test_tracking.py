import copy
import csv
import math

import numpy as np
import pytest

from headcue.bench import scenes
from headcue.bench.accuracy import Clip, errors_deg, load_biwi, run_engine
from headcue.bench.figures import Bench
from headcue.config.settings import Settings
from headcue.config.tracker import TrackerSettings
from headcue.geometry.angles import angle_between_deg
from headcue.geometry.camera import Camera
from headcue.synthetic.person import VGA, backdrop
from headcue.tracker.engine import create_engine
from headcue.tracker.mesh import ACTION_UNITS, SHAPE_UNITS, load_mesh
from support.command import succeeds
from support.films import write_video


def follow(engine, frames, start_s=0.0):
    return [engine.process(frame, start_s + n / 30, VGA) for n, frame in enumerate(frames)]


def test_each_angle_has_its_sign_in_a_video(person, tmp_path):
    frames = [person.render(n, -0.6 * n, 0.5 * n) for n in range(25)]
    video = write_video(tmp_path / "turn.mp4", frames)
    overlay = ("--overlay", tmp_path / "mesh.mp4")
    succeeds("pose", video, "--engine", "tracker", "-o", tmp_path / "out.csv", *overlay)
    first, *_, last = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    turn = [float(last[n]) - float(first[n]) for n in ("yaw_deg", "pitch_deg", "roll_deg")]
    assert turn == pytest.approx([24, -14.4, 12], abs=4)
    assert (tmp_path / "mesh.mp4").stat().st_size > 1000


@pytest.mark.parametrize("with_candide", [False, True])
def test_real_turns_are_followed_with_either_mesh(data, candide, tmp_path, with_candide):
    settings = Settings(tracker=TrackerSettings(mesh=candide if with_candide else None))
    clip, truth = load_biwi(Bench(data, tmp_path, None))
    assert (
        errors_deg(run_engine(create_engine(settings), clip).rotations, truth) < 10
    ).mean() > 0.9


def test_a_small_nod_keeps_its_size(engine, person):
    clip, _ = scenes.acted(person, scenes.nodding(2, 3), seconds=2)
    pitch_deg = run_engine(engine, clip).angles_deg[:, 1]
    gain, lag_ms = scenes.gain_and_lag_ms(pitch_deg, clip.times_s, 2, 3)
    assert gain == pytest.approx(1, abs=0.15)
    assert abs(lag_ms) < 15


@pytest.mark.parametrize(
    ("action", "amount"), [("jaw_drop", 0.4), ("outer_brow_raiser", 0.5), ("lip_stretcher", 0.7)]
)
def test_a_facial_action_is_tracked_and_is_not_a_nod(engine, person, action, amount):
    moves = load_mesh().surface(person.vertices_mm[:, :2]).actions_mm[[*ACTION_UNITS].index(action)]
    actor, frames = copy.copy(person), []
    for share in [0] * 8 + [*np.linspace(0, 1, 8)] + [1] * 4:
        actor.vertices_mm = person.vertices_mm + share * amount * moves.T
        frames.append(actor.render())
    seen = follow(engine, frames)
    (before,), (after,) = seen[7], seen[-1]
    assert list(after.shape) == list(SHAPE_UNITS)
    assert after.actions[action] - before.actions[action] == pytest.approx(amount, rel=0.5)
    assert abs(after.pitch_deg - before.pitch_deg) < 1.5


def test_it_knows_when_it_is_lost_and_starts_again(engine, person):
    here, there = person.render(), person.render(-25, place_mm=(60, 0, 600))
    seen = follow(engine, [here] * 5 + [backdrop(VGA)] * 25 + [there] * 25)
    assert all(seen[:5])
    assert not any(seen[8:30])
    assert all(seen[-5:])
    assert seen[-1][0].yaw_deg == pytest.approx(-25, abs=5)
    assert seen[-1][0].face_id == seen[0][0].face_id


def test_a_cut_to_another_place_is_not_followed_as_motion(engine, person):
    there = person.render(30, place_mm=(-170, 40, 600))
    (face,) = follow(engine, [person.render()] * 5 + [there] * 15)[-1]
    assert (face.yaw_deg, face.x_mm) == pytest.approx((30, -135), rel=0.2)


def test_clutter_is_no_face(engine):
    rng = np.random.default_rng(0)
    blocks = [rng.integers(0, 255, (30, 40, 3), np.uint8) for _ in range(20)]
    assert not any(follow(engine, [block.repeat(16, 0).repeat(16, 1) for block in blocks]))


def test_the_light_may_change(engine, person):
    picture, ramp = person.render(), np.linspace(-1, 1, VGA.width)[:, None]
    frames = [(picture * (1 - 0.6 * s) * (1 + s * ramp)).astype(np.uint8) for s in np.r_[0:1:30j]]
    tracked = run_engine(engine, scenes.noisy(frames))
    assert tracked.found_share == 1
    assert tracked.max_deviation_deg < 1.5


def test_time_and_size_may_jump(engine, person):
    small = Camera.with_hfov(320, 240, 65)
    for time_s, camera in [(5, VGA), (5, VGA), (0, VGA), (0.03, small), (1e6, VGA)]:
        assert len(engine.process(person.render(camera=camera), time_s, camera)) == 1
    assert engine.process(np.zeros((1, 1, 3), np.uint8), 2e6, Camera.with_hfov(1, 1, 65)) == []


def test_a_face_may_leave_by_the_edge(engine, person):
    seen = follow(engine, [person.render(place_mm=(x, 0, 550)) for x in range(150, 560, 12)])
    assert all(seen[:12])
    assert not any(seen[-4:])


@pytest.mark.slow
def test_ten_minutes_of_turning_leave_no_drift(engine, person):
    def turning(time_s):
        return 35 * math.sin(math.pi * time_s / 2), 15 * math.sin(math.pi * time_s), 0

    frames = scenes.acted(person, turning, seconds=4)[0].frames * 150
    rotations = run_engine(engine, Clip(frames, [n / 30 for n in range(len(frames))])).rotations
    assert np.mean([*map(angle_between_deg, rotations[120:240], rotations[-120:])]) < 1
