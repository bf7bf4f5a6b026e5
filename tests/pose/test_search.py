"""Which faces are found and followed, and what the search costs where nothing changes."""

import math

import cv2
import numpy as np
import pytest

from headcue.bench import scenes
from headcue.bench.accuracy import load_clip, run_default_engine
from headcue.bench.crowds import masked
from headcue.config.pose import PoseSettings
from headcue.config.settings import Settings
from headcue.face.average import average_face
from headcue.face.networks.detector import FaceDetector
from headcue.geometry.camera import Camera
from headcue.offline.inputs import read_poses
from headcue.offline.summary import PoseSummary
from headcue.pose import PoseEstimator
from headcue.synthetic.person import VGA, backdrop, pose_on_neck
from support.films import write_video


def crowd(person, faces, size=(640, 480)):
    """`faces` are (u_px, v_px, width_px). The lens is long, so that they all face the camera."""
    camera, canvas = Camera.with_hfov(*size, 20), cv2.resize(backdrop(VGA), size)
    for u_px, v_px, width_px in faces:
        z_mm = average_face().width_mm * camera.focal_px / width_px
        place_mm = camera.rays(np.array([u_px, v_px])) * z_mm
        person.draw(canvas, camera, pose_on_neck(place_mm=tuple(place_mm)))
    return canvas


def watch(estimator, image, from_s, to_s):
    return [estimator.process(image, n / 10) for n in range(round(from_s * 10), round(to_s * 10))]


def are_at(faces, places):
    return len(faces) == len(places) and all(
        any(math.dist((face.u_px, face.v_px), (u, v)) < width / 2 for face in faces)
        for u, v, width in places
    )


@pytest.mark.parametrize("size", [(640, 480), (1920, 1080), (3840, 2160)])
def test_faces_of_30_pixels_are_found_in_the_first_frame_or_within_two_seconds(person, size):
    width, height = size
    places = [(30, 35, 30), (width - 30, height - 35, 30), (width / 2, 208, 30), (200, 400, 75)]
    image, estimator = crowd(person, places, size), PoseEstimator()
    assert are_at(PoseEstimator().process(image, 0), places)
    assert are_at(PoseEstimator().process_still(image), places)
    watch(estimator, crowd(person, [], size), 0, 0.5)
    assert are_at(watch(estimator, image, 0.5, 2.5)[-1], places)


def test_a_small_face_is_found_just_beside_a_large_one(person):
    estimator, near, far = PoseEstimator(), (500, 360, 240), (700, 300, 30)
    watch(estimator, crowd(person, [near], (1280, 720)), 0, 0.5)
    faces = watch(estimator, crowd(person, [far, near], (1280, 720)), 0.5, 2.5)[-1]
    assert are_at(faces, [near, far])


def test_an_unchanging_room_is_searched_once_in_several_seconds(monkeypatch, data):
    room = cv2.resize(cv2.imread(str(data / "rooms/lebombo.jpg")), (1920, 1080))
    estimator, frames = PoseEstimator(), scenes.noisy([room] * 3).frames
    estimator.process(frames[0], 0)
    calls, find = [], FaceDetector.find
    monkeypatch.setattr(FaceDetector, "find", lambda *args: calls.append(1) or find(*args))
    assert not any(estimator.process(frames[n % 3], n / 10) for n in range(1, 100))
    assert 0 < len(calls) <= 3


def test_the_twelve_nearest_are_followed_and_the_rest_are_counted(person):
    places = [(130 + 250 * (n % 5), 120 + 240 * (n // 5), 40 if n < 2 else 70) for n in range(14)]
    estimator = PoseEstimator()
    for faces in watch(estimator, crowd(person, places, (1280, 720)), 0, 2):
        assert are_at(faces, places[2:])
    assert estimator.left_out == 2
    faces = watch(estimator, crowd(person, places[:-2], (1280, 720)), 2, 4)[-1]
    assert are_at(faces, places[:-2])
    assert estimator.left_out == 0


def test_only_a_clearly_nearer_newcomer_takes_a_followed_faces_place(person):
    estimator = PoseEstimator(PoseSettings(max_faces=1))
    first, equal, nearer = (100, 240, 60), (280, 240, 63), (500, 240, 110)
    watch(estimator, crowd(person, [first]), 0, 0.5)
    assert are_at(watch(estimator, crowd(person, [first, equal]), 0.5, 3)[-1], [first])
    assert are_at(watch(estimator, crowd(person, [first, equal, nearer]), 3, 5)[-1], [nearer])
    assert estimator.left_out == 2


def test_a_videos_summary_says_that_faces_were_left_out(person, tmp_path):
    image = crowd(person, [(200, 240, 90), (450, 240, 60)])
    path = write_video(tmp_path / "two.mp4", [image] * 3)
    for max_faces in (1, 2):
        summary = PoseSummary(path)
        list(read_poses(path, Settings(pose=PoseSettings(max_faces=max_faces)), summary))
        notes = " ".join(summary.notes(found_gestures=True))
        assert ("Faces left out: 1" in notes) == (max_faces == 1)


def test_a_hand_is_not_a_face(data):
    estimator, clip = PoseEstimator(), load_clip(data / "videos/more_answers/senyas_nod.mp4")
    seen = [estimator.process(*frame) for frame in zip(*clip, strict=True)]
    assert {face.face_id for faces in seen for face in faces} == {0}


def test_profiles_are_found(data):
    paths = sorted((data / "faces/pointing04").glob("Person0[1-4]/*+0[+-]90.jpg"))
    assert len(paths) == 16
    assert all(PoseEstimator().process(cv2.imread(str(path)), 0) for path in paths)


def test_a_talker_with_a_mask_and_glasses_is_followed(data):
    estimator, clip = PoseEstimator(), load_clip(data / "videos/talking/dub09_01.mp4", 100)
    for index, time_s in enumerate(clip.times_s):
        estimator.process(clip.frames[index], time_s)
        clip.frames[index] = masked(clip.frames[index], estimator.landmarks()[0], (200, 175, 140))
    assert run_default_engine(clip).found_share > 0.9
