import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from headcue.geometry.angles import head_rotation
from headcue.motion.rotation import off_camera_deg, turn_deg
from support.motion import filmed, frames, times


def face(yaw, pitch, roll=0, **fields):
    return frames(np.zeros(1), yaw, pitch, roll, jitter_deg=0, **fields)[0].faces[0]


@pytest.mark.parametrize("place", [{}, {"x_mm": 200, "y_mm": -100, "z_mm": 600}])
def test_a_turn_is_the_rotation_between_poses_in_the_heads_axes(place):
    rng = np.random.default_rng(0)
    for before in rng.uniform((-80, -60, -180), (80, 60, 180), (20, 3)):
        after = before + rng.normal(0, 2, 3)
        down, left, tilt = turn_deg(face(*before, **place), face(*after, **place))
        turn = Rotation.from_matrix(head_rotation(*before).T @ head_rotation(*after))
        assert (down, -left, -tilt) == pytest.approx(turn.as_rotvec(degrees=True), abs=0.01)


@pytest.mark.parametrize("angles", [(0, 0, 0), (30, 10, 0), (-40, -20, 70)])
def test_a_camera_that_turns_in_place_leaves_no_turn(angles):
    still = frames(times(1, 2), *angles, jitter_deg=0)
    before, after = filmed(still, (0, 2), (0, -3), place_mm=(0, 0, 600))
    assert turn_deg(*before.faces, *after.faces) == pytest.approx((0, 0, 0), abs=0.1)


def test_a_face_at_the_pictures_edge_that_looks_at_the_camera_is_not_off_it():
    (seen,) = filmed(frames(np.zeros(1), jitter_deg=0), [25], [0], place_mm=(0, 0, 600))
    assert abs(seen.faces[0].yaw_deg) == pytest.approx(25)
    assert off_camera_deg(*seen.faces) == pytest.approx((0, 0), abs=1e-6)
    (seen,) = filmed(frames(np.zeros(1), 0, 7, jitter_deg=0), [0], [20], place_mm=(0, 0, 600))
    assert off_camera_deg(*seen.faces) == pytest.approx((0, 7), abs=1e-6)
