import cv2
import numpy as np
import pytest

from headcue.errors import UserError
from headcue.media.frames import to_image
from headcue.messages.topics import ROBOT_FRAME, ROBOT_STATE
from support.robot import Stage
from support.room import brightest, marked_sphere


def test_the_virtual_head_films_its_photo_only_for_a_viewer(tmp_path, monkeypatch):
    cv2.imwrite(str(tmp_path / "room.png"), marked_sphere(30, 10))
    stage, published = Stage(room=tmp_path / "room.png"), []
    tick = stage.actuator.tick
    monkeypatch.setattr(
        stage.actuator, "tick", lambda now: published.extend(out := tick(now)) or out
    )
    stage.command("look", pan_deg=30, tilt_deg=10)
    stage.run(2)
    assert {topic for topic, _ in published} == {ROBOT_STATE}
    stage.actuator.wanted = {ROBOT_FRAME.name}
    stage.run(1)
    frames = [message for topic, message in published if topic == ROBOT_FRAME]
    assert len(frames) in (10, 11)
    assert brightest(to_image(frames[-1])) == pytest.approx((319.5, 239.5), abs=0.3)


def test_a_photo_that_is_no_sphere_is_refused_at_the_start(tmp_path):
    cv2.imwrite(str(tmp_path / "flat.png"), np.zeros((480, 640, 3), np.uint8))
    with pytest.raises(UserError, match="equirectangular"):
        Stage(room=tmp_path / "flat.png")
