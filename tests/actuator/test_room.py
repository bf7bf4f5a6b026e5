import cv2
import numpy as np
import pytest

from headcue.errors import UserError
from headcue.geometry.angles import robot_rotation
from headcue.geometry.camera import Camera
from headcue.media.frames import to_image
from headcue.messages.topics import ROBOT_FRAME, ROBOT_STATE
from headcue.synthetic.room import Room
from support.robot import Stage


def marked_sphere(pan_deg, tilt_deg):
    photo = np.zeros((1800, 3600, 3), np.uint8)
    column, row = (1800 - 10 * pan_deg) % 3600, 900 + 10 * tilt_deg
    photo[row - 3 : row + 3, np.arange(column - 3, column + 3) % 3600] = 255
    return photo


def brightest(image):
    moments = cv2.moments(image[..., 0])
    return moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]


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


def test_the_virtual_head_films_its_photo_only_for_a_viewer(tmp_path, monkeypatch):
    cv2.imwrite(str(tmp_path / "room.png"), marked_sphere(30, 10))
    stage, said = Stage(room=tmp_path / "room.png"), []
    tick = stage.actuator.tick
    monkeypatch.setattr(stage.actuator, "tick", lambda now: said.extend(out := tick(now)) or out)
    stage.command("look", pan_deg=30, tilt_deg=10)
    stage.run(2)
    assert {topic for topic, _ in said} == {ROBOT_STATE}
    stage.actuator.wanted = {ROBOT_FRAME.name}
    stage.run(1)
    frames = [message for topic, message in said if topic == ROBOT_FRAME]
    assert len(frames) in (10, 11)
    assert brightest(to_image(frames[-1])) == pytest.approx((319.5, 239.5), abs=0.3)


def test_a_photo_that_is_no_sphere_is_refused_at_the_start(tmp_path):
    cv2.imwrite(str(tmp_path / "flat.png"), np.zeros((480, 640, 3), np.uint8))
    with pytest.raises(UserError, match="equirectangular"):
        Stage(room=tmp_path / "flat.png")
