"""Real nods and a real shake, from pixels to gestures, at default settings."""

import functools

import cv2
import numpy as np
import pytest

from headcue.bench import scenes
from headcue.bench.accuracy import Clip, gestures_in, load_clip
from headcue.evaluation.labelled_files import read_labels

ANSWERS = ["aslearn_nod", "aslearn_shake", "ukgebaerden_nod"]
clip_at = functools.cache(load_clip)


def each_frame(change):
    return lambda clip: Clip([change(frame) for frame in clip.frames], clip.times_s)


def dimmed(clip):
    return Clip(
        scenes.noisy((frame // 5 for frame in clip.frames), levels=1.5).frames, clip.times_s
    )


def ten_a_second(clip):
    kept = np.unique(np.floor(np.array(clip.times_s) * 10 + 1e-3), return_index=True)[1]
    return Clip([clip.frames[i] for i in kept], [clip.times_s[i] for i in kept])


def beside_a_still_twin(clip):
    return each_frame(lambda frame: np.hstack([clip.frames[0], frame]))(clip)


CONDITIONS = {
    "as filmed": lambda clip: clip,
    "sideways": each_frame(lambda frame: cv2.rotate(frame, cv2.ROTATE_90_CLOCKWISE)),
    "dimmed": dimmed,
    "at 10 frames a second": ten_a_second,
    "beside a still person": beside_a_still_twin,
}


@pytest.mark.parametrize("condition", CONDITIONS)
@pytest.mark.parametrize("name", ANSWERS)
def test_an_answer_gives_its_one_gesture(data, name, condition):
    (label,) = read_labels(data / f"videos/answers/{name}.labels.csv")
    found = gestures_in(CONDITIONS[condition](clip_at(data / f"videos/answers/{name}.mp4")))
    assert [gesture.kind for gesture in found] == [label.kind]
    assert label.start_s - 0.1 <= found[0].detected_s <= label.end_s + 0.5


@pytest.mark.parametrize("name", ANSWERS)
def test_a_frozen_face_with_sensor_noise_makes_no_gesture(data, name):
    picture = clip_at(data / f"videos/answers/{name}.mp4").frames[0]
    assert gestures_in(scenes.noisy([picture] * 90, levels=8)) == []
