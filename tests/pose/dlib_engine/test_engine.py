import csv
import sys

import cv2
import numpy as np
import pytest

from headcue.bench.figures import Bench
from headcue.bench.suites import dlib as suite
from headcue.config.pose import PoseSettings
from headcue.errors import UserError
from headcue.pose import PoseEstimator
from headcue.pose.dlib_engine.svr import PoseSvr
from headcue.synthetic.person import VGA, backdrop, pose_on_neck
from support.command import refusal, succeeds

LEFT, RIGHT = (-170, 0, 650), (170, 0, 560)


def estimator(**settings):
    return PoseEstimator(PoseSettings(engine="dlib", **settings))


@pytest.fixture(scope="module")
def still():
    return estimator().process_still


def angles(face):
    return np.array([face.yaw_deg, face.pitch_deg, face.roll_deg])


def scene(person, *places):
    canvas = backdrop(VGA)
    for place in places:
        person.draw(canvas, VGA, pose_on_neck(place_mm=place))
    return canvas


@pytest.mark.parametrize(
    "pose", [(25, 0, 0), (-25, 0, 0), (0, 15, 0), (0, -15, 0), (0, 0, 20), (20, 10, -40)]
)
def test_angles_have_the_documented_signs_and_sizes(still, person, pose):
    (face,) = still(person.render(*pose))
    assert angles(face) == pytest.approx(pose, abs=7)


@pytest.mark.parametrize("place", [(230, 0, 600), (-230, 0, 600), (0, 170, 650), (0, 0, 1100)])
def test_a_face_beside_the_axis_is_placed_there_and_is_not_turned(still, person, place):
    (face,) = still(person.render(place_mm=place))
    assert angles(face) == pytest.approx((0, 0, 0), abs=7)
    assert (face.x_mm, face.y_mm, face.z_mm) == pytest.approx(place, abs=0.08 * place[2])
    assert (face.u_px, face.v_px) == pytest.approx(VGA.project(np.array(place)), abs=6)


def test_a_photo_lists_the_largest_face_first(still, person):
    assert [face.x_mm > 0 for face in still(scene(person, LEFT, RIGHT))] == [True, False]


@pytest.mark.parametrize("shape", [(480, 640, 3), (1, 1, 3), (2, 3000, 3)])
def test_noise_holds_no_face(still, shape):
    assert still(np.random.default_rng(0).integers(0, 255, shape, np.uint8)) == []


def test_ids_survive_a_newcomer_and_a_moment_out_of_sight(person):
    poses = estimator()

    def sides(time_s, *places):
        return {f.face_id: f.x_mm > 0 for f in poses.process(scene(person, *places), time_s)}

    assert sides(0.0, LEFT) == {0: False}
    assert sides(1.1, LEFT, RIGHT) == {0: False, 1: True}
    assert {i: points.shape for i, points in poses.landmarks().items()} == {0: (68, 2), 1: (68, 2)}
    assert sides(1.2, RIGHT) == {1: True}
    assert sides(1.3, LEFT, RIGHT) == {0: False, 1: True}
    assert sides(0.0, LEFT, RIGHT) == {0: False, 1: True}
    assert sides(0.1, RIGHT) == {1: True}
    assert sides(5.0, LEFT, RIGHT) == {1: True, 2: False}


def test_max_faces_keeps_the_nearest(person):
    (face,) = estimator(max_faces=1).process(scene(person, LEFT, RIGHT), 0.0)
    assert face.x_mm > 0


def test_a_small_nod_shows_in_the_pitch(person):
    poses = estimator()
    truth = 4 * np.sin(np.linspace(0, 4 * np.pi, 30))
    found = [poses.process(person.render(0, p), i / 30)[0].pitch_deg for i, p in enumerate(truth)]
    assert np.corrcoef(truth, found)[0, 1] > 0.9
    assert 0.6 < np.polyfit(truth, found, 1)[0] < 1.4


def test_the_pose_command_takes_the_engine(person, tmp_path):
    cv2.imwrite(str(tmp_path / "turned.png"), person.render(20))
    succeeds("pose", tmp_path, "--stills", "--engine", "dlib", "-o", tmp_path / "out.csv")
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert float(row["yaw_deg"]) == pytest.approx(20, abs=7)


@pytest.mark.parametrize(("content", "cause"), [(None, "is not at"), (b"BZh91AY", "is damaged")])
def test_a_bad_predictor_is_refused_with_the_remedy(person, tmp_path, content, cause):
    cv2.imwrite(str(tmp_path / "face.png"), person.render())
    predictor = tmp_path / "predictor.dat"
    if content:
        predictor.write_bytes(content)
    options = ("--engine", "dlib", "--set", f"pose.dlib_predictor={predictor}")
    line = refusal("pose", tmp_path / "face.png", *options, "-o", tmp_path / "out.csv")
    assert cause in line
    assert "libdlib-data" in line


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "dlib", None)
    with pytest.raises(UserError, match=r"headcue\[dlib\]"):
        estimator()


def test_a_model_of_the_wrong_shape_is_refused(tmp_path):
    PoseSvr(np.zeros((3, 10)), np.zeros(3)).save(tmp_path / "svr.npz")
    with pytest.raises(UserError, match="is damaged: weights"):
        estimator(svr_model=tmp_path / "svr.npz")


@pytest.mark.slow
def test_the_error_on_unseen_people_is_within_the_papers(data, tmp_path):
    figures = [f for f in suite.run(Bench(data, tmp_path, None)) if f.at_most is not None]
    assert len(figures) == 6
    assert [f for f in figures if not f.value <= f.at_most] == []
