import cv2
import numpy as np
import pytest
from scipy.ndimage import map_coordinates
from scipy.spatial.transform import Rotation

from headcue.face.alignment.pyramid import Pyramid
from headcue.face.alignment.solver import (
    POSE,
    Template,
    align,
    extrapolate,
    sample,
    to_parameters,
    to_pose,
)
from headcue.face.average import average_face
from headcue.geometry.angles import angle_between_deg
from headcue.geometry.raster import rasterize
from headcue.synthetic.person import VGA, SyntheticPerson, pose_on_neck

LIT = np.array([0.0, 1.0, 0.0])  # no smile, a gain of one, no bias


def pyramid(image, step=2):
    return Pyramid(image, VGA, VGA.centre_px, 120, step)


def inner_points():
    face = average_face()
    inner = face.triangles[(face.shape_mm[face.triangles, 2] < 25).all(1)]
    return [
        np.ascontiguousarray(v[inner].mean(1).T, np.float32) for v in (face.shape_mm, face.smile_mm)
    ]


@pytest.mark.parametrize("step", [1, 2, 3])
def test_the_pyramid_is_a_box_mean_and_a_blur(step):
    image = np.random.default_rng(0).integers(0, 255, (480, 640, 3), np.uint8)
    level = Pyramid(image, VGA, (60, 60), 60, step)[0]
    plain = image[:120, :120].reshape(120 // step, step, -1, step * 3).mean((1, 3))
    blurred = cv2.GaussianBlur(plain, (3, 3), 0, borderType=cv2.BORDER_REPLICATE)
    assert level.image == pytest.approx(blurred, abs=1e-3)


@pytest.mark.parametrize("index", [0, 1, 2])
def test_sampling_is_bilinear_at_the_projected_points(index):
    image = np.dstack([np.add.outer(np.arange(480) / 4, np.arange(640) / 5)] * 3).round()
    level, pose = pyramid(image.astype(np.uint8))[index], pose_on_neck(10, 5, 3)
    points = inner_points()[0]
    u, v = VGA.project(pose.to_camera(points.T)).T
    grey, along_u, along_v = sample(*level, points, to_parameters(pose, LIT))
    assert grey == pytest.approx(map_coordinates(image[..., 0], (v, u), order=1), abs=0.5)
    assert (along_u.mean(), along_v.mean()) == pytest.approx(
        np.array([1 / 5, 1 / 4]) * 2 ** (index + 1), rel=0.05
    )


def test_alignment_recovers_pose_deformation_and_light(person):
    points, smile = inner_points()
    start = to_parameters(pose_on_neck(), LIT)
    grey, *gradients = sample(*pyramid(person.render())[0], points, start)
    ones = np.ones_like(grey)
    template = Template(
        points, smile[None], np.stack([grey, ones]), np.stack(gradients), 5 * ones, ones
    )
    smiling = SyntheticPerson()
    smiling.vertices_mm = smiling.vertices_mm.copy()
    smiling.vertices_mm[:468] += 0.4 * average_face().smile_mm
    image = (smiling.render(2, -1.5, 1) * 0.9).round().astype(np.uint8)

    found, _, misfit = align(pyramid(image)[0], template, start, start, np.zeros(9), 30)

    assert angle_between_deg(to_pose(found).rotation, pose_on_neck(2, -1.5, 1).rotation) < 0.4
    assert found[POSE : POSE + 2] == pytest.approx((0.4, 0.9), abs=0.05)
    assert misfit < 0.03


def test_extrapolation_repeats_the_last_turn():
    poses = [pose_on_neck(10, 5, 0), pose_on_neck(12, 4, 1)]
    before, last = (Rotation.from_matrix(pose.rotation) for pose in poses)
    ahead = to_pose(extrapolate(*(to_parameters(pose, LIT) for pose in poses), 1.0))
    assert angle_between_deg(ahead.rotation, (last * before.inv() * last).as_matrix()) < 0.01


def test_the_nearer_triangle_owns_a_pixel():
    pixels = np.array([(0, 0), (8, 0), (0, 8)] * 2, float)
    depths, triangles = np.repeat([200.0, 100.0], 3), np.arange(6, dtype=np.int32).reshape(2, 3)
    owner, shares = rasterize(pixels, depths, triangles, 9, 9)
    assert (owner[2, 4], owner[8, 8]) == (1, -1)
    assert shares[2, 4] == pytest.approx((0.25, 0.5, 0.25))
