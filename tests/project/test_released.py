"""Everything that release 66dfd2d stored still opens whole, by the commands that users run."""

import csv
import json
import shutil
import tomllib
from pathlib import Path

import pytest
from mcap.reader import make_reader

from headcue.config.settings import load_settings
from support.command import succeeds
from support.in_process import run
from support.needs import REFERENCE, need
from support.stack import first

RELEASED = REFERENCE / "released" / "66dfd2d"
ACTED = ["nod", "shake", "nod"]


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path, monkeypatch):
    need(RELEASED.is_dir(), "the released files in ../shared/released")
    for path in RELEASED.rglob("*"):
        if path.is_file():
            copy = tmp_path / path.relative_to(RELEASED)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
    monkeypatch.chdir(tmp_path)


def rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def message_counts(path):
    """By the file's own index, and the mcap library alone."""
    with Path(path).open("rb") as file:
        summary = make_reader(file).get_summary()
    counts = summary.statistics.channel_message_counts
    return {channel.topic: counts[number] for number, channel in summary.channels.items()}


def test_no_released_file_lacks_a_test_here():
    assert {path.name for path in RELEASED.iterdir()} == {
        "corpus", "detector.npz", "marked", "panoramas", "profile.toml", "session.mcap",
        "settings.toml", "state",
    }  # fmt: skip


def test_every_message_of_the_recording_is_exported():
    counts = message_counts("session.mcap")
    run("export", "session.mcap", "-o", "tables")
    assert {path.stem: len(rows(path)) for path in Path("tables").iterdir()} == counts
    assert [row["kind"] for row in rows("tables/gesture.ended.csv")] == ACTED
    run("export", "session.mcap", "-o", "json.mcap")
    assert message_counts("json.mcap") == counts


def test_every_setting_keeps_its_value():
    settings, stored = load_settings(Path("settings.toml")), Path("settings.toml").read_text()
    for section, values in tomllib.loads(stored).items():
        if section != "version":
            assert {key: getattr(getattr(settings, section), key) for key in values} == values


@pytest.mark.parametrize("source", ["session.mcap", "corpus/ann_1.csv"])
def test_the_model_and_settings_find_the_gestures_in_every_stored_pose(source):
    output = run("detect", source, "-o", "e.csv", "--model", "detector.npz", "-c", "settings.toml")
    stored = len(rows(source)) if ".csv" in source else message_counts(source)["pose.landmarks"]
    assert f"Read {stored} frames" in output
    assert [row["kind"] for row in rows("e.csv")] == ACTED


@pytest.mark.parametrize("folders", [["marked"], ["corpus", "marked"]])
def test_the_elan_file_and_its_table_are_scored(folders):
    lines = [line.split() for line in run("score", *folders, "--checked").splitlines()]
    assert [line[1:3] for line in lines if line[:1] == ["overall"]] == [["2", "2"], ["1", "1"]]


def test_the_annotation_record_tells_results_from_corrections():
    shutil.copytree("marked", "untouched")
    assert "1 annotated" in run("annotate", "corpus", "-o", "untouched")
    corrected = Path("marked/ann_1.eaf").read_text().replace(">shake<", ">other<")
    Path("marked/ann_1.eaf").write_text(corrected)
    assert "1 corrected" in run("annotate", "corpus", "-o", "marked")
    assert Path("marked/ann_1.eaf").read_text() == corrected


def test_its_outputs_count_as_earlier_outputs():
    shutil.copy("marked/ann_1.csv", "e.csv")
    assert "Written" in run("detect", "session.mcap", "-o", "e.csv")
    assert "Written" in run(
        "export", "session.mcap", "-t", "pose.landmarks", "-o", "corpus/ann_1.csv"
    )


def test_every_photo_of_the_sweep_is_stitched():
    run("stitch", "panoramas/sweep-0001", "-o", "room.jpg")
    views = json.loads(Path("room.json").read_text())["views"]
    for view, row in zip(views, rows("panoramas/sweep-0001/angles.csv"), strict=True):
        assert (view["file"], view["placed_by"] != "none") == (row["file"], True)
        assert view["pan_deg"] == pytest.approx(float(row["pan_deg"]), abs=3)


@pytest.mark.slow
def test_the_recording_replays_whole(stack):
    counts, names = message_counts("session.mcap"), ("pose.landmarks", "gesture.ended")
    client = stack.client(*names)
    succeeds("replay", "session.mcap", "--speed", 5, *(f"-t{n}" for n in names), env=stack.env)
    topics = [first(client).topic for _ in range(sum(counts[name] for name in names))]
    assert topics.count("gesture.ended") == len(ACTED)


@pytest.mark.slow
def test_the_services_resume_the_stop_the_profile_and_the_sweep(stack):
    stack.serve("broker")
    sets = ("actuator.robot=profile.toml", "actuator.state_dir=state", "panorama.folder=panoramas")
    for name in ("actuator", "panorama"):
        stack.serve(name, "-c", "settings.toml", *(f"--set={item}" for item in sets))
    state = first(stack.client("robot.state"), lambda event: event.message.connected).message
    assert state.stopped
    assert "profile" in state.profile
    sweep = first(stack.client("panorama.state"), lambda event: event.message.snapshots).message
    assert (sweep.collecting, Path(sweep.folder).name) == (True, "sweep-0001")
    assert sweep.snapshots >= 4
    assert rows("panoramas/sweep-0001/angles.csv")[:4] == rows(
        RELEASED / "panoramas/sweep-0001/angles.csv"
    )
