"""Answers in `headcue detect`, `score` and `train answers`."""

import csv

import numpy as np

from headcue.dialogue.model import AnswerModel
from support.command import succeeds
from support.motion import swinging, times, write_conversation


def write_poses(path, times_s, yaw, pitch):
    table = np.column_stack(np.broadcast_arrays(times_s, yaw, pitch))
    np.savetxt(path, table, "%.3f", ",", header="time_s,yaw_deg,pitch_deg", comments="")
    return path


def test_detect_says_when_a_question_would_take_each_gesture(tmp_path):
    t = times(9)
    poses = write_poses(tmp_path / "a.csv", t, 0, swinging(t, 1, 2.3) + swinging(t, 5, 12))
    assert "Taken as answers: 1." in succeeds("detect", poses, "-o", tmp_path / "events.csv")
    beat, nod = csv.DictReader((tmp_path / "events.csv").read_text().splitlines())
    assert beat["answer_s"] == ""
    assert float(nod["detected_s"]) <= float(nod["answer_s"]) < float(nod["start_s"]) + 1


def test_score_counts_answers_with_labels_and_false_replies_without(tmp_path):
    poses = write_conversation(tmp_path, "ann_1", seconds=20)
    assert succeeds("score", tmp_path).splitlines()[-2].split()[-4:-1] == ["4", "4", "0"]
    poses.with_suffix(".labels.csv").unlink()
    overall = succeeds("score", tmp_path, "--unlabelled").splitlines()[-2].split()
    assert overall[:2] == ["everyone", "4"]
    assert int(overall[4]) >= 3


def test_training_learns_that_motion_about_other_axes_is_no_answer(tmp_path):
    rng, t = np.random.default_rng(0), times(30)
    for name in ("ann", "bob", "cat", "dan"):
        yaw, pitch = (
            sum(swinging(t, *rng.uniform((0, 2, 1), (28, 9, 3))) for _ in range(25)) for _ in "yp"
        )
        write_poses(tmp_path / f"{name}_1.csv", t, yaw, pitch)
    report = succeeds("train", "answers", tmp_path, "-o", tmp_path / "m.json", "--scenes", 200)
    assert report.splitlines()[-3].split()[:2] == ["everyone", "24"]
    for regression in AnswerModel.load(tmp_path / "m.json").kinds.values():
        assert regression.weights.off_axis < 0 < regression.weights.speed
