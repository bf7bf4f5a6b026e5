"""A whole run is recorded. Fed from the recording, each service must say what it said live."""

import csv
import subprocess
import time

import pytest

from headcue.arrays import Interpreted
from headcue.bus.service import Now
from headcue.config.settings import load_settings
from headcue.formats.recording import read_recording
from headcue.messages.gesture import GESTURE_COLUMNS
from headcue.supervisor.catalogue import load_service
from support.command import succeeds
from support.films import acted_pictures, write_video
from support.stack import Stack, first

pytestmark = pytest.mark.slow
FLAGS = {"actuator.mode": "nod-back", "panorama.autostart": True}
SENDERS_OWN = {"source", "run", "seq", "order"}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """The recording, and the ends of gestures that a client heard meanwhile."""
    folder = tmp_path_factory.mktemp("run")
    # It ends in the middle of a nod.
    video = write_video(folder / "acted.mp4", acted_pictures([n / 25 for n in range(235)]))
    flags = FLAGS | {"panorama.folder": folder / "panorama", "actuator.state_dir": folder}
    with Stack(folder) as stack:
        stack.serve("broker")
        everything = ("--pictures", "--lossless", "--landmarks")
        recorder = stack.headcue("record", "-o", "run.mcap", *everything, stdout=subprocess.PIPE)
        recorder.stdout.readline()
        client = stack.client("gesture.ended", "status.heartbeat")
        sets = [f"--set={name}={value}" for name, value in flags.items()]
        without = ("--without=broker", "--without=gateway")
        assert stack.headcue("run", "--source", video, *without, *sets).wait() == 0
        ended, events = time.time(), [first(client)]
        while not (events[-1].message.source == "broker" and events[-1].message.stamp > ended):
            events.append(first(client))
        recorder.terminate()
        assert recorder.wait() == 0
    return folder / "run.mcap", [e.message for e in events if e.topic == "gesture.ended"]


def rerun(name, recorded, folder):
    """What the service says, with ticks by the recording's clock."""
    flags = FLAGS | {"panorama.folder": folder, "actuator.state_dir": folder}
    service = load_service(name)(load_settings(flags=flags))
    said, tick_s = [], recorded[0].received_s
    for received_s, topic, message in recorded:
        while service.tick_s and name != "nod" and tick_s <= received_s:
            said += service.tick(Now(tick_s, tick_s))
            tick_s += service.tick_s
        if topic in service.subscribes:
            said += service.handle(topic, message)
    return said + list(service.close())


def on(messages, prefix):
    return [message for *_, topic, message in messages if topic.name.startswith(prefix)]


def content(messages):
    return [message.model_dump(exclude=SENDERS_OWN) for message in messages]


def test_detect_gives_exactly_the_events_that_were_heard_live(run, tmp_path):
    recording, heard = run
    succeeds("detect", recording, "-o", tmp_path / "found.csv")
    succeeds("export", recording, "-o", tmp_path / "live.csv")
    found, live = (
        {row["id"]: [row[name] for name in GESTURE_COLUMNS] for row in csv.DictReader(lines)}
        for lines in ((tmp_path / n).read_text().splitlines() for n in ("found.csv", "live.csv"))
    )
    assert found == live
    assert list(live) == [str(gesture.id) for gesture in heard] != []


def test_the_nod_service_says_the_same(run, tmp_path, monkeypatch):
    monkeypatch.setattr(Interpreted, "chosen", True)  # as `headcue serve` does
    recorded = list(read_recording(run[0]))
    said = on(rerun("nod", recorded, tmp_path), "gesture.")
    assert content(said) == content(on(recorded, "gesture.")) != []


@pytest.mark.parametrize(
    ("name", "said"), [("pose", "pose.landmarks"), ("tracker", "pose.tracker")]
)
def test_a_pose_service_says_the_same_of_the_frames_that_it_took(run, tmp_path, name, said):
    recorded = list(read_recording(run[0], {"camera.frame", said}))
    frames = {h.message.stamp: h for h in recorded if h.topic.name == "camera.frame"}
    live = on(recorded, said)
    # On a busy machine the recorder may miss a frame that the service got.
    live = live[: [*(poses.stamp in frames for poses in live), False].index(False)]
    again = on(rerun(name, [frames[poses.stamp] for poses in live], tmp_path), said)
    assert content(again) == content(live)
    assert any(poses.faces for poses in live)


def test_the_actuator_nods_as_deeply(run, tmp_path):
    """Its ticks fall at other moments, so this holds within a tolerance."""
    recorded = list(read_recording(run[0], {"gesture.nod", "robot.state", "status.heartbeat"}))
    live, again = (
        max(state.tilt_deg for state in on(messages, "robot.state"))
        for messages in (recorded, rerun("actuator", recorded, tmp_path))
    )
    assert again == pytest.approx(live, rel=0.3)
    assert live > 2


def test_the_panorama_covers_as_much(run, tmp_path):
    recorded = list(read_recording(run[0], {"robot.state", "robot.frame", "panorama.state"}))
    live, again = (
        on(messages, "panorama.state")[-1].coverage
        for messages in (recorded, rerun("panorama", recorded, tmp_path))
    )
    assert again == pytest.approx(live, rel=0.3)
    assert live > 0
