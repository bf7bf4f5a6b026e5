import csv

import cv2
import numpy as np
import pytest

from headcue.bench.labelled_photos import HALVES, half_occluded, rendered
from headcue.bench.scan import ScanHead
from headcue.geometry.angles import angle_between_deg, head_rotation
from headcue.geometry.camera import Camera
from headcue.synthetic.person import VGA, backdrop, pose_on_neck
from headcue.tracker import likelihood
from headcue.tracker.evolution import evolve
from headcue.tracker.face_crop import MIDDLE_PX, PX_PER_MM, SIDE_PX, rotation_of, warp
from headcue.tracker.mesh import load_mesh
from headcue.tracker.texture import load_texture
from support.command import succeeds


def angles(face):
    return face.yaw_deg, face.pitch_deg, face.roll_deg


def apart_deg(face, other_angles):
    return angle_between_deg(head_rotation(*angles(face)), head_rotation(*other_angles))


def test_each_angle_and_position_has_its_sign(person, tmp_path):
    truth = [(25, 0, 0), (-25, 0, 0), (0, 20, 0), (0, -20, 0), (0, 0, 20), (0, 0, -20)]
    for index, each in enumerate(truth):
        cv2.imwrite(tmp_path / f"{index}.png", person.render(*each, place_mm=(90, -60, 600)))
    cv2.imwrite(tmp_path / "9.png", backdrop(VGA))
    succeeds("pose", tmp_path, "--stills", "--engine", "tracker", "-o", tmp_path / "out.csv")
    *rows, nobody = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert nobody["yaw_deg"] == ""
    for row, each in zip(rows, truth, strict=True):
        found = [
            float(row[n]) for n in ("yaw_deg", "pitch_deg", "roll_deg", "x_mm", "y_mm", "z_mm")
        ]
        position_mm = pose_on_neck(*each, place_mm=(90, -60, 600)).position_mm
        assert found[:3] == pytest.approx(each, abs=6)
        assert found[3:] == pytest.approx(position_mm, rel=0.1, abs=6)


def test_an_unseen_head_is_fitted_over_forty_degrees(engine, data):
    scan = ScanHead(data / "models3d/lee_perry_smith")
    for truth in [(40, 0, 0), (-40, 20, 10), (0, 40, 0), (20, -40, -10), (0, 0, 35)]:
        (face,) = engine.process_still(scan.render(*truth), VGA)
        assert apart_deg(face, truth) < 10


def test_the_shape_units_are_recovered(engine, person):
    pairs = [
        ([*engine.process_still(shot.image, VGA)[0].shape.values()], shape)
        for shot, _, shape in rendered(person, 8, reshaping=0.5)
    ]
    found, truth = np.array(pairs).transpose(1, 0, 2)
    assert np.corrcoef(found.ravel(), truth.ravel())[0, 1] > 0.45


@pytest.mark.parametrize("half", HALVES)
def test_half_of_the_face_may_be_occluded(engine, person, half):
    picture = person.render(10, -5, 5)
    (bare,) = engine.process_still(picture, VGA)
    (face,) = engine.process_still(half_occluded(picture, bare, half, choice=1), VGA)
    assert apart_deg(face, angles(bare)) < 8


@pytest.mark.parametrize("roll_deg", [-90, 60, 180])
def test_a_photo_may_be_any_way_up(engine, person, roll_deg):
    (face,) = engine.process_still(person.render(0, 0, roll_deg, (0, -50, 550)), VGA)
    assert apart_deg(face, (0, 0, roll_deg)) < 8


def test_real_portraits_upside_down_are_not_taken_for_upright(engine, data):
    for path in sorted((data / "faces/london/neutral_front").glob("*.jpg"))[:4]:
        photo = cv2.flip(cv2.imread(path), -1)
        (face,) = engine.process_still(photo, Camera.with_hfov(*photo.shape[1::-1], 65))
        assert abs(face.roll_deg) > 165


def test_the_same_photo_gives_the_same_fit_whatever_came_before(engine, person):
    first, _, again = (engine.process_still(person.render(yaw), VGA) for yaw in (15, -30, 15))
    assert first == again != []


def test_several_faces_come_largest_first(engine, person):
    picture = person.render(20, place_mm=(-200, 0, 800))
    person.draw(picture, VGA, pose_on_neck(-20, place_mm=(130, 0, 520)))
    assert [round(face.yaw_deg / 20) for face in engine.process_still(picture, VGA)] == [-1, 1]


def test_evolution_finds_each_islands_minimum_among_false_ones():
    def rastrigin(members):
        return (members**2 + 10 * (1 - np.cos(2 * np.pi * members))).sum(2)

    lower, upper = np.array([[-5, -5], [1.6, -5]]), np.array([[5, 5], [5, 5]])
    winners, costs = evolve(rastrigin, lower, upper, 60, 60, np.random.default_rng(0))
    assert winners == pytest.approx(np.array([[0, 0], [2, 0]]), abs=0.02)
    assert costs == pytest.approx([0, 4], abs=0.05)


def test_the_warp_samples_the_picture_where_the_mesh_projects():
    rng = np.random.default_rng(0)
    image = cv2.GaussianBlur(rng.uniform(0, 255, (SIDE_PX, SIDE_PX)), (0, 0), 2).astype(np.float32)
    points, shapes, _ = load_mesh().surface(likelihood.PATCH_POINTS_MM)
    state = np.array([0.3, -0.5, 0.2, 6, -4, 0.1, *rng.uniform(-0.5, 0.5, 6)])
    turned = rotation_of(state) @ (points + np.tensordot(state[6:], shapes, 1))
    at = (np.exp(state[5]) * turned[:2] + state[3:5, None]) * PX_PER_MM + MIDDLE_PX
    expected = cv2.remap(image, *at[:, None].astype(np.float32), cv2.INTER_LINEAR)
    assert warp(image, points, shapes, state[None]) == pytest.approx(expected, abs=0.5)


def test_the_negative_log_likelihood_is_equation_four_with_a_robust_residual():
    spaces = load_texture().subspaces
    patch = np.random.default_rng(0).normal(size=len(likelihood.PATCH_POINTS_MM)).astype(np.float32)
    mean, axes, variances, rest = (part[4] for part in spaces)
    amounts = axes @ (patch - mean)
    squares, tail = (patch - mean - amounts @ axes) ** 2 / rest, likelihood.TAIL
    expected = (amounts**2 / variances).sum() + (tail + 1) * np.log1p(squares / tail).sum()
    expected += np.log(variances).sum() + (len(patch) - len(axes)) * np.log(rest)
    found = likelihood.negative_log_likelihood(patch[None], np.array([4]), *spaces)
    assert found == pytest.approx([expected], rel=1e-3)
