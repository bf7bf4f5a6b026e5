import numpy as np
import pytest

from headcue.geometry.camera import Camera, VirtualCamera

TARGET, RIGHT = np.array([300.0, -120.0, 500.0]), np.array([0.8, 0.6, 0.0])
VIRTUAL = VirtualCamera.aimed_at(TARGET.tolist(), RIGHT.tolist())


def test_it_is_a_rotation_that_centres_the_target_and_levels_the_given_direction():
    assert VIRTUAL.to_camera @ VIRTUAL.to_camera.T == pytest.approx(np.eye(3))
    assert np.linalg.det(VIRTUAL.to_camera) == pytest.approx(1)
    centre, beside = VIRTUAL.project(np.array([TARGET, TARGET + 50 * RIGHT]))
    assert [*centre, beside[1]] == pytest.approx([0, 0, 0], abs=1e-12)
    assert beside[0] > 0


def test_its_jacobian_matches_a_finite_difference():
    camera, step = Camera.with_hfov(640, 480, 65), 1e-6
    rays = np.array([(0, 0, 1), (step, 0, 1), (0, step, 1)]) @ VIRTUAL.to_camera.T
    pixels = camera.project(rays)
    expected = (pixels[1:] - pixels[0]).T / step
    assert VIRTUAL.jacobian_px(camera.focal_px) == pytest.approx(expected, abs=0.01)
