"""A change of the picture's size keeps each face's id, and any gesture that is under way."""

import functools
import importlib.util

import cv2
import numpy as np
import pytest

from headcue.config.pose import PoseSettings
from headcue.config.settings import Settings
from headcue.geometry.camera import Camera
from headcue.media.video import read_video
from headcue.messages.pose import Poses
from headcue.offline.gestures import detect_gestures
from headcue.offline.overlay import with_overlay
from headcue.offline.poses import create_engine, estimate_poses
from headcue.synthetic.person import SyntheticPerson
from support.films import angles_at
from support.needs import need

TIMES_S = np.arange(20, 85) / 25
"""The person nods from 1.5 s to 2.7 s."""


def scaled(image, *size):
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


CHANGES = {
    "halved": lambda image: scaled(image, 320, 240),
    "top and bottom cropped": lambda image: scaled(image[60:420], 480, 270),
    "sides cropped": lambda image: scaled(image[:, 100:540], 660, 720),
    "stretched": lambda image: scaled(image, 640, 360),
}
CASES = [
    *((name, change) for name in ("mesh", "tracker") for change in CHANGES),
    pytest.param("dlib", "sides cropped", marks=pytest.mark.slow),
]


@functools.cache
def film():
    person = SyntheticPerson()
    return [person.render(*angles_at(t), place_mm=(-110, 40, 550)) for t in TIMES_S]


def engine_named(name):
    if name == "dlib":
        installed = importlib.util.find_spec("dlib") and PoseSettings().dlib_predictor.exists()
        need(bool(installed), "dlib and its predictor")
        return create_engine(Settings(pose=PoseSettings(engine="dlib")))
    return create_engine(Settings(), tracker=name == "tracker")


def follow(engine, frames):
    poses = []
    for image, time_s in zip(frames, TIMES_S.tolist(), strict=False):
        faces = engine.process(image, time_s, Camera.with_hfov(*image.shape[1::-1], 65))
        poses.append(Poses(stamp=time_s, time_s=time_s, faces=faces))
    assert [[face.face_id for face in p.faces] for p in poses] == [[0]] * len(frames)
    return poses


@pytest.mark.parametrize(("name", "change"), CASES)
def test_a_nod_stays_one_nod_of_one_face(name, change):
    frames = [CHANGES[change](f) if 2 < t < 3 else f for f, t in zip(film(), TIMES_S, strict=True)]
    gestures = list(detect_gestures(follow(engine_named(name), frames), Settings()))
    assert [gesture.kind for gesture in gestures] == ["nod"]
    assert gestures[0].start_s < 2 < 2.4 < gestures[0].end_s


@pytest.mark.parametrize(("name", "change"), CASES)
def test_a_size_that_keeps_changing_is_no_gesture(name, change):
    still = film()[0]
    frames = [CHANGES[change](still) if index // 6 % 2 else still for index in range(42)]
    assert not list(detect_gestures(follow(engine_named(name), frames), Settings()))


def test_an_overlay_keeps_the_shape_of_a_picture_whose_aspect_ratio_changes(tmp_path):
    for index, width in enumerate((160, 80)):
        cv2.imwrite(str(tmp_path / f"{index}.png"), np.full((120, width, 3), 200, np.uint8))
    engine, path = engine_named("mesh"), tmp_path / "overlay.mp4"
    list(with_overlay(estimate_poses(tmp_path, Settings(), engine), engine, path))
    lit = [int((frame.image[60, :, 1] > 100).sum()) for frame in read_video(path)]
    assert lit == [160, 80]
