"""`annotate`, `score` and `train gestures` on recordings of two people."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pympi.Elan import Eaf

from headcue.errors import UserError
from headcue.files.output import write_table
from headcue.geometry.camera import Camera
from headcue.offline import poses as offline_poses
from headcue.synthetic.person import SyntheticPerson
from support.elan import foreign
from support.films import angles_at, write_video
from support.in_process import run
from support.motion import swinging, times, write_conversation

NODS_S = {"left": (2, 14, 26), "right": (5, 21)}
OFF_S = {"left": (8, 11), "right": (15, 18)}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def write_call(path="in/call.csv"):
    """30 s. Each camera goes off for 3 s, and its face returns with a new id, a little aside."""
    t, lines = times(30, 25), []
    pitch = {side: sum(swinging(t, at_s) for at_s in NODS_S[side]) for side in NODS_S}
    for index, time_s in enumerate(t):
        for face_id, (side, u_px) in enumerate([("right", 480), ("left", 160)]):
            back = time_s >= OFF_S[side][1]
            if back or time_s < OFF_S[side][0]:
                place = [u_px + 50 * back, 200, 100]
                lines.append([time_s, face_id + 2 * back, 0, pitch[side][index], *place])
    columns = ("time_s", "face_id", "yaw_deg", "pitch_deg", "u_px", "v_px", "width_px")
    write_table(Path(path), columns, lines)


def tier_of(*starts_s):
    return [(round(1000 * at_s), round(1000 * at_s) + 1000, "nod") for at_s in starts_s]


def nod_scores(*arguments):
    """By row and column."""
    header, *lines = run("score", *arguments).split("\n\n")[0].splitlines()
    columns = header.replace(" s ", "_s ").replace("end s", "end_s").split()[1:]
    return {name: dict(zip(columns, cells, strict=True)) for name, *cells in map(str.split, lines)}


def test_each_person_has_one_tier_and_their_own_gaps_from_left_to_right():
    write_call()
    assert run("annotate", "in", "-o", "out").count("not visible 10%") == 2
    assert [row["person"] for row in rows("out/call.csv")] == list("01010")
    eaf = Eaf("out/call.eaf")
    assert len(eaf.get_tier_ids_for_linguistic_type("head gesture")) == 2
    for number, side in enumerate(("left", "right")):
        nods, gaps = (
            np.array([span[:2] for span in eaf.get_annotation_data_for_tier(tier)]) / 1000
            for tier in (f"person {number}", f"person {number} not visible")
        )
        assert nods[:, 0] == pytest.approx(NODS_S[side], abs=0.1)
        assert gaps.ravel() == pytest.approx(OFF_S[side], abs=0.05)
    totals = [(row["minutes_visible"], row["gestures_per_min"]) for row in rows("out/summary.csv")]
    assert np.array(totals, float).ravel() == pytest.approx([0.45, 6.67, 0.45, 4.44], rel=0.01)


def test_places_are_named_unless_their_number_is_wrong():
    write_call()
    assert "names are not used" in run("annotate", "in", "-o", "out", "--names", "Ann,Bo,Cy")
    run("annotate", "in", "-o", "out", "--names", "Ann, =Bo")
    assert [row["name"] for row in rows("out/summary.csv")] == ["Ann", "'=Bo"]
    Path("in/people.csv").write_text("file,person,place\ncall,Zoë,1\ngone,Al,0\n", "utf-8")
    assert "'gone'" in run("annotate", "in", "-o", "out", "--people", "in/people.csv")
    assert len(Eaf("out/call.eaf").get_annotation_data_for_tier("Zoë")) == 2
    assert list(nod_scores("in", "out", "--checked")) == ["Zoë", "call/0", "overall"]


def test_the_summary_counts_corrections_and_a_changed_one_is_kept():
    write_call()
    run("annotate", "in", "-o", "out")
    Path("out/call.eaf").write_text(Path("out/call.eaf").read_text().replace(">nod<", ">shake<", 1))
    Path("out/summary.csv").write_text("mine")
    run("annotate", "in", "-o", "out")
    assert Path("out/summary.csv").read_text() == "mine"
    counts = [(row["nods"], row["shakes"]) for row in rows("out/summary.2.csv")]
    assert counts == [("2", "1"), ("2", "0")]


@pytest.fixture(scope="module")
def split_screen(tmp_path_factory):
    """The right tile cuts to a lighter view at 1 s, just before the left one nods."""
    person, camera = SyntheticPerson(), Camera.with_hfov(240, 240, 50)
    still = person.render(0, 0, place_mm=(0, 0, 450), camera=camera)
    pictures = [
        np.hstack(
            [
                person.render(*angles_at(t), place_mm=(0, 0, 450), camera=camera),
                still if t >= 1 else (0.7 * still).astype(np.uint8),
            ]
        )
        for t in times(3.5, 25)
    ]
    return write_video(tmp_path_factory.mktemp("videos") / "pair.mp4", pictures)


def test_a_cut_ends_only_its_own_track_and_poses_are_kept(split_screen, monkeypatch):
    run("annotate", split_screen, "-o", "out")
    with np.load("out/.headcue/pair.poses.npz") as kept:
        faces = kept["faces"].reshape(-1, 11)
    on_left = faces[:, 7] < 240
    assert [len(set(faces[side, 0])) for side in (on_left, ~on_left)] == [1, 2]
    assert [row["nods"] for row in rows("out/summary.csv")] == ["1", "0"]
    picture = np.array(Image.open("out/pair.people.jpg"), int)
    for colour, is_left in (((255, 210, 31), True), ((90, 209, 255), False)):
        columns = np.nonzero(abs(picture - colour).sum(2) < 40)[1]
        assert (np.median(columns) < 240) == is_left
    first = {name: Path("out", name).read_bytes() for name in ("pair.csv", "pair.people.jpg")}
    monkeypatch.delattr(offline_poses, "read_video")
    for options in (["--detector", "dtw"], ["--sensitivity", 0.7], ["--plot"]):
        assert "1 annotated" in run("annotate", split_screen, "-o", "out", *options)
    assert all(Path("out", name).read_bytes() == content for name, content in first.items())
    assert Image.open("out/pair.plot.png").height == 100 + 2 * 260
    with pytest.raises(UserError, match="Not annotated"):
        run("annotate", split_screen, "-o", "out", "--hfov", 50)


def test_a_view_that_switches_has_one_person_for_each_place():
    t = times(12, 25)
    u_px = np.where(t // 3 % 2, 500, 150)
    lines = zip(t, 0 * t, swinging(t, 5, cycles=4), u_px, 200 + 0 * t, 100 + 0 * t, strict=True)
    write_table(
        Path("a.csv"), ("time_s", "yaw_deg", "pitch_deg", "u_px", "v_px", "width_px"), lines
    )
    run("annotate", "a.csv", "-o", "out")
    right, left = rows("out/a.csv")
    assert (right["person"], left["person"]) == ("1", "0")
    assert float(right["end_s"]) <= 6 <= float(left["start_s"])


@pytest.mark.parametrize("source", ["in/call.csv", "out/call.csv"])
def test_false_alarms_are_divided_by_each_persons_visible_time(source):
    write_call()
    run("annotate", "in", "-o", "out")
    Path("a.labels.csv").write_text("kind,start_s,end_s,person\nnod,2,3,0\nnod,5,6,1\n")
    rates = [float(row["false/min"]) for row in nod_scores(source, "a.labels.csv").values()]
    assert rates == pytest.approx([2 / 0.45, 1 / 0.45, 3 / 0.9], rel=0.01)


def test_changing_face_ids_do_not_multiply_the_time():
    events = "".join(f"nod,{n},{6 * n + 1}\nnod,{n},{6 * n + 3}\n" for n in range(100))
    labels = "".join(f"nod,{n},{6 * n + 3},{6 * n + 6}\n" for n in range(100))
    Path("a.csv").write_text("kind,face_id,detected_s\n" + events)
    Path("a.labels.csv").write_text("kind,face_id,start_s,end_s\n" + labels)
    assert nod_scores("a.csv")["overall"]["false/min"] == "10.00"
    Path("a.labels.csv").write_text("kind,face_id,start_s,end_s\nnod,1,1,2\nnod,0,1,2\n")
    assert nod_scores("a.csv")["overall"]["hits"] == "1"


def test_a_labs_tiers_are_given_to_people():
    write_call()
    foreign(Path("a.eaf"), {"A_head": tier_of(5, 21), "B_head": tier_of(2, 14, 26)})
    with pytest.raises(UserError, match=r"'A_head' and 'B_head'.*--tier"):
        run("score", "in/call.csv", "a.eaf")
    scores = nod_scores("in/call.csv", "a.eaf", "--tier", "A_head=1", "--tier", "B_head=0")
    assert [(row["hits"], row["false"]) for row in scores.values()] == [
        ("3", "0"), ("2", "0"), ("5", "0"),
    ]  # fmt: skip
    assert nod_scores("in/call.csv", "a.eaf", "--tier", "A_head=1")["overall"]["false"] == "0"
    assert "tier 'B_head': 'nod' (3)" in run("score", "in/call.csv", "a.eaf", "--tier", "A_head=1")


@pytest.mark.parametrize("paths", [("one/a.eaf", "two/a.eaf"), ("one", "two")])
def test_two_coders_are_compared_with_no_video(paths):
    foreign(Path("one/a.eaf"), {"A_head": tier_of(1, 9), "B_head": tier_of(3)})
    foreign(Path("two/a.eaf"), {"A_head": tier_of(1, 9), "B_head": tier_of(3.5)})
    scores = nod_scores(*paths)
    agreement = [[row[x] for x in ("kappa", "overlap", "start_s")] for row in scores.values()]
    assert list(scores) == ["a/A_head", "a/B_head", "overall"]
    assert agreement[:2] == [["1.00", "1.00", "0.00"], ["0.44", "0.33", "0.50"]]


def test_files_that_nobody_corrected_are_refused_even_if_copied_and_saved_again():
    write_call()
    run("annotate", "in", "-o", "out")
    Path("copy").mkdir()
    Eaf("out/call.eaf").to_file("copy/call.eaf")
    for command in (["score", "in"], ["train", "gestures", "in", "-o", "m.npz", "--labels"]):
        for folder in ("out", "copy"):
            with pytest.raises(UserError, match=r"Nobody has corrected .*call\.eaf.*--checked"):
                run(*command, folder)
    assert nod_scores("in", "copy", "--checked", "--hindsight")["overall"]["kappa"] == "1.00"
    shutil.copy("out/call.eaf", "copy")
    Path("copy/call.eaf").write_text(
        Path("out/call.eaf").read_text().replace(">nod<", ">other<", 1)
    )
    assert nod_scores("in", "copy")["overall"]["false"] == "1"


@pytest.mark.parametrize("option", [("--tier", "person 0"), ("--value", "nod=shake")])
def test_choosing_tiers_or_values_does_not_pass_for_a_correction(option):
    write_call()
    run("annotate", "in", "-o", "out")
    Eaf("out/call.eaf").to_file("call.eaf")
    with pytest.raises(UserError, match="Nobody has corrected"):
        run("score", "in/call.csv", "call.eaf", *option)


def test_moving_a_gesture_to_another_person_is_a_correction():
    write_call()
    run("annotate", "in", "-o", "out")
    eaf = Eaf("out/call.eaf")
    key, annotation = eaf.tiers["person 0"][0].popitem()
    eaf.tiers["person 1"][0][key] = annotation
    eaf.to_file("call.eaf")
    assert [row["labels"] for row in nod_scores("in/call.csv", "call.eaf").values()] == list("235")


def test_a_renamed_tier_stays_its_persons():
    write_call()
    run("annotate", "in", "-o", "out")
    eaf = Eaf("out/call.eaf")
    eaf.rename_tier("person 0", "Ann")
    eaf.rename_tier("person 1", "Bo")
    eaf.add_annotation("Bo", 10_000, 11_000, "nod")
    Path("out/call.eaf").unlink()
    eaf.to_file("out/call.eaf")
    run("annotate", "in", "-o", "out")
    assert [row["nods"] for row in rows("out/summary.csv")] == ["3", "3"]
    for source in ("in/call.csv", "out/call.csv"):
        scores = nod_scores(source, "out/call.eaf")
        assert [scores[name]["hits"] for name in ("Ann", "Bo")] == ["3", "2"]


def test_unnamed_people_of_different_files_have_rows_of_their_own():
    for name in ("dyad-1", "dyad-2"):
        write_call(f"in/{name}.csv")
        Path(f"in/{name}.labels.csv").write_text("kind,start_s,end_s,person\nnod,2,3,0\n")
    assert list(nod_scores("in")) == ["dyad-1/0", "dyad-1/1", "dyad-2/0", "dyad-2/1", "overall"]


def test_the_grouping_is_shown_before_training_and_can_be_set():
    Path("in").mkdir()
    for seed, name in enumerate(["ann-1", "Ann 2", "sub-01_a"]):
        write_conversation(Path("in"), name, 16, seed)
    command = ("train", "gestures", "in", "-o", "m.npz", "--detector", "dtw", "--no-evaluate")
    assert "  Ann: Ann 2.csv, ann-1.csv\n  sub-01: sub-01_a.csv\nWrote" in run(*command)
    Path("who.csv").write_text("file;person\nann-1.csv;sub-01\n")
    grouping = "  Ann: Ann 2.csv\n  sub-01: ann-1.csv, sub-01_a.csv\n"
    assert grouping in run(*command, "--people", "who.csv")
