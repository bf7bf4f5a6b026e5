"""An output replaces only an earlier output of its kind, and a signal leaves no draft."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import psutil
import pytest
from matplotlib.figure import Figure

from headcue.errors import UserError
from headcue.formats.plot import PLOT, save_plot
from headcue.formats.recording import McapWriter
from headcue.messages import topics
from headcue.messages.wire import encode
from support.films import acted_pictures, write_poses, write_video
from support.in_process import run
from support.motion import frames, times, write_conversation
from support.stack import wait_until

DETECT, POSE = "detect ann.csv -o", "pose in.mp4 -o"


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    write_conversation(folder, "ann", seconds=24)
    images = acted_pictures([0, 0.04])
    for name in ("in.mp4", "holiday.mp4"):
        write_video(folder / name, images)
    for name in ("photo.png", "photo.jpg"):
        cv2.imwrite(str(folder / name), images[0])
    for name in ("chart.png", "chart.svg", "chart.pdf"):
        Figure().savefig(folder / name)
    (folder / "angles.csv").write_text("file,pan_deg,tilt_deg\n0.jpg,0,0\n")
    (folder / "notes.txt").write_text("precious")
    for name in ("in.mcap", "other.mcap"):
        with (folder / name).open("wb") as file:
            writer = McapWriter(file, "msgpack", lambda topic: (topic.name, {}))
            for poses in frames(times(0.2)):
                writer.add(topics.POSE_LANDMARKS, 1, encode(topics.POSE_LANDMARKS, poses)[1])
            writer.finish()
    shutil.copy(folder / "ann.csv", folder / "poses.csv")
    return folder


@pytest.fixture(autouse=True)
def _among_a_users_files(originals, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(originals, tmp_path / "work"))


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def assert_refused(command, name, cause="exists, and is not .* --force"):
    before = contents()
    with pytest.raises(UserError, match=f"{name} {cause}"):
        run(*command.split(), name)
    assert contents() == before


@pytest.mark.parametrize(
    ("command", "names"),
    [
        (DETECT, "poses.csv ann.labels.csv holiday.mp4"),
        (POSE, "angles.csv poses.csv"),
        (f"{POSE} p.csv --overlay", "holiday.mp4"),
        (f"{POSE} p.csv --plot", "photo.png"),
        (f"{DETECT} e.csv --plot", "photo.jpg chart.png chart.svg chart.pdf"),
        ("score ann.csv --plot", "photo.png"),
        ("export in.mcap -o", "other.mcap ann.labels.csv"),
        ("export in.mcap -t pose.landmarks -o", "poses.csv"),
        ("train face-mesh -o", "notes.txt"),
        ("train gestures . --detector dtw -o", "poses.csv"),
    ],
)
def test_a_users_file_takes_force_and_an_earlier_output_does_not(command, names):
    for name in names.split():
        assert_refused(command, name)
    before = Path(name).read_bytes()
    run(*command.split(), name, "--force")
    assert Path(name).read_bytes() != before
    run(*command.split(), name)


@pytest.mark.parametrize(
    "command", ["train svr . -o", "train tracker . -o", "train average-face . . -o", "record -o"]
)
def test_long_work_is_refused_before_it_begins(command):
    assert_refused(command, "other.mcap")


def test_one_commands_output_is_not_anothers():
    run(*POSE.split(), "p.csv")
    run(*DETECT.split(), "e.csv")
    assert_refused(DETECT, "p.csv")
    assert_refused(POSE, "e.csv")
    run("export", "in.mcap", "-o", "tables")
    assert_refused("export in.mcap -o", "tables/pose.landmarks.csv")
    run("annotate", "ann.csv", "-o", "marked")
    assert_refused(DETECT, "marked/ann.csv")


def test_detected_gestures_that_became_labels_are_kept():
    run(*DETECT.split(), "e.csv")
    header, _, *rest = Path("e.csv").read_text().splitlines(keepends=True)
    shutil.copy("e.csv", "bo.labels.csv")
    assert_refused(DETECT, "bo.labels.csv")
    Path("e.csv").write_text("".join([header, *rest]))
    assert_refused(DETECT, "e.csv")


def test_force_spares_inputs_and_other_outputs():
    assert_refused("detect ann.csv --force -o", "ann.csv", "is also an input")
    assert_refused("pose . --force -o p.csv --plot", "photo.png", "is also an input")
    assert_refused(f"{DETECT} a.png --force --plot", "a.png", "is named for two outputs")


def test_a_key_file_is_replaced_only_by_force():
    run("keys", "add", "one", "--folder", "keys")
    assert_refused("keys add two --folder keys -o", "one.key")
    assert_refused("keys add two --folder keys --force -o", "keys/broker.key", "is also an input")
    before = Path("one.key").read_bytes()
    run("keys", "add", "two", "--folder", "keys", "-o", "one.key", "--force")
    assert Path("one.key").read_bytes() != before
    assert Path("one.key").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("suffix", "png JPG tif webp gif svg svgz pdf eps ps".split())  # noqa: SIM905
def test_a_plot_of_any_format_is_recognised(suffix):
    save_plot(Figure((1, 1)), Path(f"a.{suffix}"))
    assert PLOT.recognises(Path(f"a.{suffix}"))


@pytest.mark.parametrize("name", ["a.mkv", "a.mov"])
def test_an_overlay_in_any_container_can_be_made_again(name):
    for _ in range(2):
        assert "Written" in run(*POSE.split(), "p.csv", "--overlay", name)


def default_signals():
    """The tests themselves may run under `nohup`, or in the background."""
    for number in (signal.SIGHUP, signal.SIGINT):
        signal.signal(number, signal.SIG_DFL)


HERE = {"cwd": ".", "stdout": subprocess.PIPE, "preexec_fn": default_signals}
WRITER = """
import pathlib, time
from headcue.files.output import whole_file
with whole_file(pathlib.Path("notes.txt")):
    print(flush=True)
    while True:
        time.sleep(0.05)  # pause() would sleep through a signal that came just before it
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_the_old_file_and_no_draft(stack, number):
    before = contents()
    process = stack.start(sys.executable, "-c", WRITER, **HERE)
    process.stdout.readline()
    assert contents() != before
    process.send_signal(number)
    assert process.wait() == -number
    assert contents() == before


def test_nohup_still_ignores_a_hangup(stack):
    process = stack.start("nohup", sys.executable, "-c", WRITER, **HERE)
    process.stdout.readline()
    process.send_signal(signal.SIGHUP)
    process.terminate()
    assert process.wait() == -signal.SIGTERM


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_during_pose_removes_the_drafts_of_table_and_overlay(stack, number):
    write_video(Path("in.mp4"), acted_pictures([0]) * 3000)
    before = contents()
    process = stack.headcue(*POSE.split(), "p.csv", "--overlay", "o.mp4", **HERE)
    wait_until(lambda: len(list(Path().glob(".*.part.*"))) == 2)
    process.send_signal(number)
    assert process.wait() == -number
    assert contents() == before


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_signal_ends_annotates_workers_quietly(stack, number):
    first = write_poses(Path("corpus/0.csv"), 900)
    for index in range(1, 20):
        shutil.copy(first, first.with_stem(str(index)))
    process = stack.headcue(
        "annotate", "corpus", "-o", "out", "-j", 2, stderr=subprocess.PIPE, **HERE
    )
    process.stdout.readline()
    children = psutil.Process(process.pid).children()
    assert len(children) >= 2
    process.send_signal(number)
    assert process.communicate()[1] == ""  # ends once no worker holds the pipes
    assert process.returncode == 128 + number
    assert not list(Path().rglob("*.part*"))
