"""`headcue detect`, `score` and `train gestures`, and the files between them."""

import csv
import re
import subprocess
import sys

import pytest
from PIL import Image
from pympi.Elan import Eaf

from headcue.messages.gesture import GESTURE_COLUMNS
from support.command import refusal, succeeds
from support.motion import conversation, kinds, swinging, times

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


@pytest.mark.slow
def test_corrected_elan_files_are_scored_and_trained_on(corpus, tmp_path):
    for labels in corpus.glob("*.labels.csv"):
        labels.unlink()
    marked = tmp_path / "marked"
    succeeds("annotate", corpus, "-o", marked)
    eaf = Eaf(marked / "bo.eaf")
    start_ms, end_ms, _ = min(eaf.get_annotation_data_for_tier("person 0"))
    eaf.remove_annotation("person 0", (start_ms + end_ms) // 2)
    for tier in eaf.get_child_tiers_for("person 0"):  # as ELAN does
        eaf.tiers[tier][1].pop(next(iter(eaf.tiers[tier][1])))
    eaf.add_annotation("person 0", 38_000, 39_000, "Shake")
    eaf.to_file(marked / "bo.eaf")
    corrected = [(14, 14, 1), (13, 12, 0)]
    assert overall(succeeds("score", corpus, marked, "--checked")) == corrected
    assert overall(succeeds("score", marked, "--checked")) == corrected
    for folders in ([marked], [corpus, "--labels", marked]):
        report = succeeds(
            "train",
            "gestures",
            *folders,
            "--checked",
            "-o",
            tmp_path / "m.npz",
            "--detector",
            "dtw",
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


@pytest.mark.slow
@pytest.mark.parametrize("options", [("--detector", "dtw", "--recall", 0.95), ("--steps", 80)])
def test_a_trained_detector_finds_a_new_persons_gestures(corpus, tmp_path, options):
    report = succeeds("train", "gestures", corpus, "-o", tmp_path / "m.npz", *options)
    assert all(hits >= labels / 2 for labels, hits, _ in overall(report))
    assert len(overall(report)) >= 2
    poses, labels = conversation(seed=9)
    assert kinds(poses, model=tmp_path / "m.npz", sensitivity=0.6) == [x[0] for x in labels]
