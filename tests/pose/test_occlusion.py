"""A partly covered face is measured, and a hidden one is not reported."""

import cv2
import numpy as np
import pytest

from headcue.bench import scenes
from headcue.bench.accuracy import gestures_in
from headcue.bench.accuracy import run_default_engine as follow
from headcue.bus.service import Now
from headcue.client.question import Question
from headcue.messages.pose import Poses
from headcue.pose import PoseEstimator

BOARD = cv2.resize(
    np.random.default_rng(0).integers(0, 255, (12, 12, 3), np.uint8),
    (220, 260),
    interpolation=cv2.INTER_CUBIC,
)
HIDING_ROW, BELOW_ROW = 110, 340
"""Where the board's top edge is when it hides the synthetic face, and when it is clear of it."""


def behind_board(image, top_row):
    covered = image.copy()
    region = covered[top_row : top_row + len(BOARD), 210:430]
    region[:] = BOARD[: len(region)]
    return covered


def test_a_hidden_face_has_no_pose_and_comes_back_with_its_id(person):
    rising = list(range(BELOW_ROW, HIDING_ROW, -8))
    rows = [*rising, *[HIDING_ROW] * 30, *rising[::-1]]
    image, estimator = person.render(), PoseEstimator()
    clip = scenes.noisy(behind_board(image, row) for row in rows)
    question, ids = Question(Now(1.0, 1.0), timeout_s=1), []
    for row, frame, time_s in zip(rows, *clip, strict=True):
        faces = estimator.process(frame, time_s)
        ids.append([face.face_id for face in faces])
        assert list(estimator.landmarks()) == ids[-1]
        if row == HIDING_ROW:
            assert faces == []
            question.note(Poses(stamp=time_s, time_s=time_s, faces=faces), Now(time_s, time_s))

    assert question.decide(Now(2.0, 2.0)).reply == "nobody visible"
    assert ids[:13] == ids[-13:] == [[0]] * 13  # up to the middle of the face


def test_a_nod_keeps_its_size_while_mouth_and_chin_are_covered(person):
    rising = np.linspace(BELOW_ROW, 265, 15).astype(int)
    nod = scenes.nodding(8, 2)
    frames = [behind_board(person.render(), row) for row in rising]
    frames += [behind_board(person.render(*nod(n / 30)), rising[-1]) for n in range(30)]
    clip = scenes.noisy(frames)

    pitch_deg = follow(clip).angles_deg[15:, 1]

    gain, lag_ms = scenes.gain_and_lag_ms(pitch_deg, clip.times_s[:30], 8, 2)
    assert gain == pytest.approx(1, abs=0.2)
    assert abs(lag_ms) < 20
    assert [gesture.kind for gesture in gestures_in(clip)] == ["nod"]


def test_an_occluder_that_got_into_the_key_frame_is_not_followed_as_the_face(person):
    rows = [*range(270, HIDING_ROW, -4), *[HIDING_ROW] * 60]
    image = person.render()
    seen = follow(scenes.noisy(behind_board(image, row) for row in rows)).rotations
    assert seen[0] is not None
    assert all(rotation is None for rotation in seen[-60:])
