import cv2
import numpy as np
import pytest

from headcue.geometry.angles import robot_rotation
from headcue.geometry.camera import Camera
from headcue.synthetic.room import Room
from support.room import brightest, marked_sphere


@pytest.mark.parametrize(
    ("mark", "angles"),
    [((10, -5), (0, 0, 0)), ((180, 20), (-170, 12, 25)), ((60, -75), (400, -80, 0))],
)
def test_a_mark_appears_where_the_angles_put_it(mark, angles):
    camera = Camera.with_hfov(641, 479, 60)
    expected = camera.project(robot_rotation(*angles).T @ robot_rotation(*mark)[:, 2])
    view = Room(marked_sphere(*mark)).view(camera, *angles)
    assert view.shape == (479, 641, 3)
    assert brightest(view) == pytest.approx(expected, abs=0.1)


def test_a_generated_room_is_repeatable_and_has_texture_all_round():
    room = Room.generated(seed=3, width_px=1024)
    assert np.array_equal(room.photo, Room.generated(seed=3, width_px=1024).photo)
    for pan_deg in range(0, 360, 45):
        view = room.view(Camera.with_hfov(200, 150, 60), pan_deg, 0)
        assert len(cv2.goodFeaturesToTrack(view[..., 1], 200, 0.05, 3)) > 50
