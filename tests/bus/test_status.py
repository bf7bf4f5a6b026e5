"""`headcue status` and `listen`, and the health file."""

import json
import subprocess
import time

import pytest
import zmq

from headcue.bus.freshness import Freshness
from headcue.bus.health import Health, is_flowing, lacks_detector, summary
from headcue.messages.pose import Poses
from headcue.messages.status import Flow, Heartbeat, LastHeard
from headcue.messages.topics import POSE_LANDMARKS
from headcue.messages.wire import encode
from support import senders
from support.command import headcue, refusal, succeeds
from support.stack import wait_until

FLOWING, SILENT = Flow(count=9, rate_hz=30, idle_s=0), Flow(count=9, rate_hz=0, idle_s=5)


def beat(source, subscribes=None, publishes=None, **fields):
    flows = {
        "inputs": subscribes or {},
        "outputs": publishes or {},
        "needs": list(subscribes or ()),
    }
    return Heartbeat(stamp=0, pid=1, source=source, run=source, **flows, **fields)


def judged(*beats):
    health = Health()
    for one in beats:
        health.note(one, 0)
    return summary(health.diagnoses(1))


def test_status_names_the_starved_stage_and_the_health_file_follows_the_data(stack):
    health_file = stack.folder / "flowing"
    stack.serve("broker")
    stack.serve("nod", "--health-file", health_file)
    status = headcue("status", env=stack.env)
    assert "nod is starved: it gets no pose.landmarks, as pose is not running." in status.stdout
    assert status.returncode == 1
    assert not health_file.exists()

    pose = stack.socket(zmq.XPUB)

    def healthy():
        poses = Poses(stamp=time.time(), time_s=time.monotonic(), faces=[])
        pose.send_multipart(encode(POSE_LANDMARKS, poses))
        return health_file.exists()

    wait_until(healthy)


def test_the_fault_furthest_upstream_is_named():
    nod = beat("nod", {"pose.landmarks": SILENT}, {"gesture.nod": SILENT})
    pose = beat("pose", {"camera.frame": SILENT}, {"pose.landmarks": SILENT})
    grabber = beat("grabber", publishes={"camera.frame": SILENT}, trouble="No camera.")
    assert judged(nod, pose).startswith("pose is starved: it gets no camera.frame, as grabber is")
    assert judged(nod, pose, grabber) == "grabber is in trouble: No camera."


def test_idle_services_are_not_called_flowing():
    assert "Is nod running?" in judged(
        beat("pose", publishes={"pose.landmarks": SILENT}, idle=True)
    )
    pose = beat("pose", {"camera.frame": FLOWING}, {"pose.landmarks": FLOWING})
    assert judged(pose, beat("tracker", idle=True)) == "Data is flowing."


def test_a_swapped_pose_service_without_heartbeats_is_healthy():
    health, theirs = Health(), FLOWING.model_copy(update={"run": "stranger"})
    health.note(beat("pose", publishes={"pose.landmarks": FLOWING}), 0)
    health.note(beat("nod", {"pose.landmarks": theirs}), 5)
    health.note(beat("tracker", idle=True), 5)
    assert summary(health.diagnoses(5)) == "Data is flowing."


@pytest.mark.parametrize(
    ("other", "lacking"),
    [
        (beat("attention", {"gesture.nod": Flow(count=0, rate_hz=0)}), True),
        (beat("attention", {"gesture.nod": SILENT}), False),
        (beat("nod", publishes={"gesture.nod": Flow(count=0, rate_hz=0)}), False),
    ],
    ids=["none", "one without heartbeats", "headcue's"],
)
def test_flowing_poses_are_no_sign_of_a_detector(other, lacking):
    health = Health()
    health.note(beat("pose", publishes={"pose.landmarks": FLOWING}), 0)
    health.note(other, 0)
    assert lacks_detector(health.diagnoses(1)) == lacking


def test_a_dead_service_is_forgotten_only_if_nothing_needs_it():
    health = Health()
    health.note(beat("tracker", publishes={"pose.tracker": SILENT}), 0)
    health.note(beat("pose", publishes={"pose.landmarks": FLOWING}), 0)
    health.note(beat("nod", publishes={"gesture.nod": SILENT}), 0)
    health.note(beat("actuator", {"pose.landmarks": SILENT}), 600)
    assert [v.beat.source for v in health.diagnoses(600) if v.state == "stopped"] == ["pose", "nod"]


def test_the_broker_tells_a_latecomer_of_a_dead_detector():
    dead = LastHeard(source="nod", run="a", silent_s=599)
    assert judged(beat("broker", detector=dead)) == "nod has stopped: no heartbeat for 600 s"


def test_a_grabber_that_hangs_on_its_camera_is_not_healthy():
    assert is_flowing(beat("grabber", publishes={"camera.frame": FLOWING}))
    assert is_flowing(beat("grabber", publishes={"camera.frame": SILENT}, idle=True))
    assert not is_flowing(beat("grabber", publishes={"camera.frame": SILENT}))


def test_status_with_nothing_running_says_how_to_start(stack):
    assert "headcue run" in refusal("status", env=stack.env)


def test_listen_with_nothing_running_says_so_and_carries_on(stack):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    listen = stack.headcue("listen", "status.", "--count", 1, **pipes)
    assert "No service answers" in listen.stderr.readline()
    stack.serve("broker", wait=False)
    assert json.loads(listen.stdout.readline())["source"] == "broker"


def test_listen_prints_words_or_json(stack):
    stack.serve("broker")
    senders.start(stack, "Nods", 10**6)
    assert succeeds("listen", "--count", 1, env=stack.env).startswith("gesture.nod    face 0")
    lines = succeeds("listen", "gesture.nod", "--json", "--count", 2, env=stack.env).splitlines()
    one, two = map(json.loads, lines)
    assert (one["topic"], two["id"]) == ("gesture.nod", one["id"] + 1)
    assert "gesture.nod" in refusal("listen", "gestures", env=stack.env)


@pytest.mark.parametrize("step_s", [-3600, 2, 3600])
def test_a_stepped_clock_costs_at_most_half_a_second_of_frames(step_s):
    freshness = Freshness()
    fresh = [freshness.is_fresh(0.002 + step_s * (n >= 30), n / 30) for n in range(90)]
    assert fresh.count(False) <= 16
    assert not freshness.is_fresh(step_s + 1, 3)  # and a frame that waited is still stale
