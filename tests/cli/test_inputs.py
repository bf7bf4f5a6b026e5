"""The commands say what they read, what they skipped, and why nothing came of it."""

import math
import os
import zipfile
from pathlib import Path

import cv2
import numpy as np
import pytest

from headcue.errors import UserError
from support.command import succeeds
from support.films import acted_pictures, angles_at, write_poses, write_video
from support.in_process import run
from support.motion import write_conversation

HEADER = "time_s,yaw_deg,pitch_deg\n"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()


def table(rate_hz=25, unit_s=1, unit_deg=1):
    """Seven seconds with a nod and a shake, in other units."""
    times_s = np.arange(7 * rate_hz) / rate_hz
    rows = ([t / unit_s, *np.divide(angles_at(t), unit_deg)] for t in times_s)
    Path("in/a.csv").write_text(HEADER + "".join("{},{},{}\n".format(*row) for row in rows))
    return "in/a.csv"


def detect(path):
    return run("detect", path, "-o", "events.csv")


def test_the_summary_gives_what_was_read():
    assert detect(table()).splitlines() == [
        "Read 175 frames over 6.96 s, at 25 frames a second. With a face: 175 (100%). Faces: 1. "
        "Yaw -11 to 11 degrees, pitch 0 to 11.7.",
        "Taken as answers: 2.",
        "Nods: 1. Shakes: 1. Written to events.csv.",
    ]


@pytest.mark.parametrize(
    ("units", "cause"),
    [({"unit_deg": math.degrees(1)}, "radians"), ({"rate_hz": 10, "unit_s": 60}, "minutes")],
)
def test_every_command_names_doubtful_units(units, cause):
    path = table(**units)
    Path("in/a.labels.csv").write_text("kind,start_s,end_s\nnod,1.5,2.7\n")
    for output in (detect(path), run("annotate", "in", "-o", "out"), run("score", "in")):
        assert cause in output


@pytest.mark.parametrize(
    ("units", "cause"),
    [
        ({"unit_s": 60}, "1500 frames a second, so its times look like minutes"),
        ({"unit_s": 3600}, "minutes or hours"),
        ({"rate_hz": 3}, "at 3 frames a second.* too few"),
        ({"rate_hz": 2}, "too few"),
        ({"rate_hz": 0}, "no rows"),
    ],
)
def test_times_that_would_give_a_wrong_result_are_refused(units, cause):
    with pytest.raises(UserError, match=cause):
        detect(table(**units))
    assert not Path("events.csv").exists()


@pytest.mark.parametrize("rate_hz", [5, 120, 1000])
def test_slow_cameras_and_motion_capture_are_read(rate_hz):
    assert f"at {rate_hz} frames a second" in detect(table(rate_hz))


def test_a_video_at_3_frames_a_second_is_refused_with_its_rate():
    times_s = [n / 3 for n in range(4)]
    with pytest.raises(UserError, match=r"at 3 frames a second.* 5 or more"):
        detect(write_video(Path("slow.mkv"), acted_pictures(times_s), times_s))


def test_a_file_with_no_face_says_so():
    video = write_video(Path("in/wall.mp4"), [np.zeros((64, 64, 3), np.uint8)] * 3)
    assert "No face was seen" in detect(video)
    assert "No face was seen" in run("pose", video, "-o", "p.csv")
    assert "No face was seen" in run("annotate", "in", "-o", "out")
    assert "angles are all empty" in detect("p.csv")


def test_faces_that_are_never_followed_are_named_as_the_cause():
    rows = (f"{n / 25},{n},{n % 20},{n % 15}\n" for n in range(100))
    Path("a.csv").write_text("time_s,face_id,yaw_deg,pitch_deg\n" + "".join(rows))
    assert "No face is in view for more than 0 s" in detect("a.csv")


def test_files_that_a_command_skips_are_named():
    write_conversation(Path("in"), "ann", seconds=8)
    others = ["bo.xlsx", "cy.labels.ods", "clip.braw", "di.txt"]
    for name in [*others, ".DS_Store", *(f"{n}.wav" for n in range(30))]:
        Path("in", name).write_bytes(b"?")
    for output in (
        run("annotate", "in", "-o", "out"),
        run("score", "in"),
    ):
        (line,) = (line for line in output.splitlines() if line.startswith("Skipped"))
        assert all(name in line for name in [*others, "0.wav", "and 22 more"])
        assert ".DS_Store" not in line


def test_stills_name_the_files_and_subfolders_that_are_skipped(caplog):
    cv2.imwrite("in/face.png", acted_pictures([0])[0])
    Path("in/raw.cr2").write_bytes(b"?")
    Path("in/day 2").mkdir()
    assert "not read: day 2." in run("pose", "in", "--stills", "-o", "p.csv")
    assert "raw.cr2" in caplog.text


def test_score_names_poses_that_have_no_labels_and_nothing_else():
    write_conversation(Path("in"), "ann", seconds=8)
    run("annotate", "in", "-o", "out")
    assert "Skipped" not in run("score", "in") + run("score", "out", "--checked")
    write_poses(Path("in/bo.csv"))
    assert ": bo.csv." in run("score", "in")


@pytest.mark.parametrize("command", ["detect {} -o e.csv", "pose {} -o p.csv", "score {}"])
@pytest.mark.parametrize(
    ("name", "cause"), [("a.xlsx", "an Excel file"), ("a.EAF", "an ELAN file"), ("a.csv", "Excel")]
)
def test_a_workbook_or_an_elan_file_is_named_for_what_it_is(command, name, cause):
    with zipfile.ZipFile(name, "w") as workbook:
        workbook.writestr("xl/workbook.xml", "")
    with pytest.raises(UserError, match=cause):
        run(*command.format(name).split())


def test_a_workbook_of_labels_is_named_for_what_it_is():
    Path("a.xlsx").write_bytes(b"PK\3\4")
    with pytest.raises(UserError, match="an Excel file"):
        run("score", table(), "a.xlsx")


def test_a_table_under_another_suffix_is_not_called_a_damaged_video():
    with pytest.raises(UserError, match=r"is a text file.* NAME\.csv"):
        detect(write_poses(Path("poses.dat")))


@pytest.mark.parametrize(
    "text", [HEADER + "0,1°,2°\n", HEADER + "s,°,°\n0,1,2\n", "Time (s),Yaw (°),Pitch (°)\n0,1,2\n"]
)
def test_windows_1252_is_named_as_the_cause(text):
    Path("a.csv").write_text(text, "cp1252")
    with pytest.raises(UserError, match=r"Windows-1252.* CSV UTF-8"):
        detect("a.csv")


def test_an_openface_file_without_pose_columns_names_the_flag():
    Path("a.csv").write_text("frame, face_id, timestamp, confidence, success, x_0\n1,0,0,1,1,5\n")
    with pytest.raises(UserError, match=r"OpenFace.* -pose"):
        detect("a.csv")


def test_a_bad_first_row_of_events_is_named_by_its_line():
    Path("a.csv").write_text("kind,detected_s\nnod,1,5\n")
    Path("a.labels.csv").write_text("kind,start_s,end_s\nnod,1,2\n")
    with pytest.raises(UserError, match="line 2: 3 cells"):
        run("score", "a.csv")


@pytest.mark.parametrize(("kind", "cause"), [("", "is empty"), ("nod?", "not quite nod")])
@pytest.mark.parametrize("name", ["a.csv", "a.labels.csv"])
def test_an_event_or_label_of_no_clear_kind_is_refused(name, kind, cause):
    for file in ("a.csv", "a.labels.csv"):
        last = kind if file == name else "nod"
        Path(file).write_text(f"kind,start_s,detected_s,end_s\nnod,1,1.5,2\n{last},4,4.5,5\n")
    with pytest.raises(UserError, match=f"{name}, line 3: .*{cause}"):
        run("score", "a.csv")


def test_a_name_that_the_locale_lacks_is_still_printed():
    write_poses(Path("in/José.csv"))
    Path("in/Zoë.wav").write_bytes(b"?")
    output = succeeds("annotate", "in", "-o", "out", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "Jos\\xe9.eaf" in output
