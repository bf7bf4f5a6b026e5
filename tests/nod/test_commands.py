"""`headcue detect`, `score` and `train gestures`, and the files between them."""

import csv
import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from pympi.Elan import Eaf

from headcue.config.settings import Settings
from headcue.errors import UserError
from headcue.evaluation.labelled_files import labelled_files, read_labels
from headcue.evaluation.recordings import read_recording
from headcue.formats import elan
from headcue.messages.gesture import GESTURE_COLUMNS
from headcue.nod import storage
from headcue.training.gestures.recipes import DtwRecipe, leave_one_person_out
from support.command import refusal, succeeds
from support.motion import conversation, kinds, swinging, times, write_conversation

WITH_STATUS = """
import atexit, runpy
atexit.register(lambda: print(open("/proc/self/status").read()))
runpy.run_module("headcue", run_name="__main__")
"""


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def overall(report):
    """Labels, hits and false alarms, for nods and then for shakes."""
    lines = [line.split() for line in report.splitlines() if line.startswith("overall")]
    return [tuple(map(int, line[1:4])) for line in lines]


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "corpus").mkdir()
    for seed, name in enumerate(["ann_1", "ann_2", "bo"]):
        write_conversation(tmp_path / "corpus", name, seed=seed)
    return tmp_path / "corpus"


def test_detected_events_are_written_drawn_and_scored(corpus, tmp_path):
    events, picture = tmp_path / "bo.csv", tmp_path / "bo.png"
    succeeds("detect", corpus / "bo.csv", "-o", events, "--plot", picture)
    assert tuple(rows(events)[0]) == (*GESTURE_COLUMNS, "answer_s")
    assert len(Image.open(picture).getcolors(10**6)) > 50
    assert overall(succeeds("score", events, corpus)) == [(5, 5, 0), (4, 4, 0)]


def test_a_folder_of_poses_is_scored_by_person_with_a_curve(corpus, tmp_path):
    report = succeeds("score", corpus, "--plot", tmp_path / "curve.svg")
    assert [line.split()[:2] for line in report.splitlines()[1:3]] == [["ann", "10"], ["bo", "5"]]
    assert overall(report) == [(15, 15, 0), (12, 12, 0)]
    assert "precision" in (tmp_path / "curve.svg").read_text()


def test_detect_never_writes_over_its_input(corpus):
    assert "also an input" in refusal("detect", corpus / "bo.csv", "-o", corpus / "bo.csv")


def test_corrected_elan_files_lead_back_to_the_poses_that_were_annotated(corpus, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    labels = [label._replace(face_id=0) for label in read_labels(corpus / "bo.labels.csv")]
    places = {"first_s": 0, "source": corpus / "bo.csv", "video": None, "folder": out}
    (out / "bo.eaf").write_bytes(elan.render(labels, [0], [], **places))
    (out / "bo.csv").write_text("kind,detected_s\n")
    (to_score,), (to_train,) = (labelled_files(out, annotated_first=x) for x in (False, True))
    assert to_score.path == out / "bo.csv"
    assert to_train.path.samefile(corpus / "bo.csv")
    assert [label.kind for label in to_train.labels] == [label.kind for label in labels]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("cy", "kind,start_s,end_s\nnod,1,2\n", "match no file"),
        ("bo", "kind,start_s,end_s,face_id\nnod,1,2,5\n", "face 5, which .* never shows"),
        ("bo", "kind,start_s,end_s\nnod,1000,2000\n", "are in seconds"),
        ("bo", "kind,start_s,end_s\nHead nod,1,2\nnod?,3,4\n", "line 3: .* not quite nod"),
        ("bo", "kind,start_s,end_s\nnod,2,1\n", "line 2: end_s is before"),
    ],
)
def test_labels_that_match_no_track_are_refused(corpus, name, text, message):
    (corpus / f"{name}.labels.csv").write_text(text)
    with pytest.raises(UserError, match=message):
        [read_recording(file, Settings()) for file in labelled_files(corpus)]


@pytest.mark.slow
def test_corrected_elan_files_are_scored_and_trained_on(corpus, tmp_path):
    for labels in corpus.glob("*.labels.csv"):
        labels.unlink()
    marked = tmp_path / "marked"
    succeeds("annotate", corpus, "-o", marked)
    eaf = Eaf(marked / "bo.eaf")
    start_ms, end_ms, _ = min(eaf.get_annotation_data_for_tier("face 0"))
    eaf.remove_annotation("face 0", (start_ms + end_ms) // 2)
    eaf.add_annotation("face 0", 38_000, 39_000, "Shake")
    eaf.to_file(marked / "bo.eaf")
    corrected = [(14, 14, 1), (13, 12, 0)]
    assert overall(succeeds("score", corpus, marked)) == corrected
    assert overall(succeeds("score", marked)) == corrected
    for folders in ([marked], [corpus, "--labels", marked]):
        report = succeeds(
            "train", "gestures", *folders, "-o", tmp_path / "m.npz", "--detector", "dtw"
        )
        assert [labels for labels, _, _ in overall(report)] == [14, 13] * 2


@pytest.mark.slow
def test_ten_hours_take_the_memory_of_one(tmp_path):
    times_s = times(4)
    cycle = swinging(times_s, 1).round(2).tolist()

    def peak_mb(hours):
        with (tmp_path / "poses.csv").open("w") as file:
            file.write("time_s,yaw_deg,pitch_deg\n")
            file.writelines(f"{i / 30:.3f},0,{cycle[i % 120]}\n" for i in range(hours * 108_000))
        words = ["detect", tmp_path / "poses.csv", "-o", tmp_path / "events.csv"]
        status = subprocess.check_output([sys.executable, "-c", WITH_STATUS, *words], text=True)
        assert len(rows(tmp_path / "events.csv")) == hours * 900
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024

    peak_mb(1)  # may compile the kernels
    assert peak_mb(10) < peak_mb(1) + 5


def test_labels_in_milliseconds_are_refused_for_detected_events_too(tmp_path):
    (tmp_path / "a.csv").write_text("kind,detected_s\nnod,4.5\n")
    (tmp_path / "a.labels.csv").write_text("kind,start_s,end_s\nnod,4000,5000\n")
    assert "are in seconds" in refusal("score", tmp_path)


def test_prototypes_and_thresholds_owe_nothing_to_the_person_left_out(corpus):
    *ann, bo = (read_recording(file, Settings()) for file in labelled_files(corpus))
    with_bo, without = (DtwRecipe(known, 0.8).fit(ann) for known in ([*ann, bo], ann))
    for name, model in with_bo.items():
        for ours, theirs in zip(model.prototypes, without[name].prototypes, strict=True):
            assert np.array_equal(ours.slopes_deg, theirs.slopes_deg)
            assert np.array_equal(ours.thresholds, theirs.thresholds)


def test_each_person_is_scored_by_a_fit_to_the_others(corpus):
    class Spy:
        def fit(self, recordings):
            fitted.append({recording.person for recording in recordings})
            return {"shipped": storage.load(Settings().nod)}

    fitted, recordings = [], [read_recording(file, Settings()) for file in labelled_files(corpus)]
    assert leave_one_person_out(Spy(), recordings)["shipped"].overall("nod").labels == 15
    assert fitted == [{"bo"}, {"ann"}]


@pytest.mark.slow
@pytest.mark.parametrize("options", [("--detector", "dtw", "--recall", 0.95), ("--steps", 80)])
def test_a_trained_detector_finds_a_new_persons_gestures(corpus, tmp_path, options):
    report = succeeds("train", "gestures", corpus, "-o", tmp_path / "m.npz", *options)
    assert all(hits >= labels / 2 for labels, hits, _ in overall(report))
    assert len(overall(report)) >= 2
    poses, labels = conversation(seed=9)
    assert kinds(poses, model=tmp_path / "m.npz", sensitivity=0.6) == [x[0] for x in labels]
