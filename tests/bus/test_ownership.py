"""Two senders on one topic."""

import subprocess
import time

import pytest
import zmq

from headcue.bus.health import Health, summary
from headcue.bus.ownership import HANDOVER_S, Ownership
from headcue.messages.camera import Frame
from headcue.messages.gesture import Recap
from headcue.messages.topics import CAMERA_FRAME, GESTURE_NOD, POSE_LANDMARKS, RECAP, ROBOT_FRAME
from headcue.messages.wire import encode
from support.messages import ASKED, gesture, poses
from support.stack import await_subscriber, first, wait_until


def kept(ownership, time_s, *runs):
    """Each run is named by its source and a digit. A source `replay` sends replayed poses."""
    origins = {run: "replay" if run.startswith("replay") else "live" for run in runs}
    sent = [poses(time_s, run=run, source=run[:-1], origin=origins[run]) for run in runs]
    out = ownership.keep([(POSE_LANDMARKS, one) for one in sent], time_s)
    return [message.run for _, message in out]


@pytest.mark.parametrize("rival", ["other1", "pose2"])
def test_the_first_sender_keeps_a_topic_until_it_stops_and_the_other_is_named(rival):
    ownership = Ownership()
    kept(ownership, 0, "pose1", rival)
    for frame in range(1, 30):
        assert kept(ownership, frame / 30, "pose1", rival, rival) == ["pose1"]
    assert ownership.rivals(POSE_LANDMARKS, 1) == [rival[:-1]]
    assert kept(ownership, 1 + HANDOVER_S, rival) == [rival]
    assert ownership.rivals(POSE_LANDMARKS, 4) == []


def test_a_restarted_sender_is_followed_at_once_and_is_no_rival():
    ownership = Ownership()
    assert kept(ownership, 0, "pose1", "pose1", "pose2") == ["pose1", "pose1", "pose2"]
    assert ownership.rivals(POSE_LANDMARKS, 0) == []


def test_a_live_sender_takes_a_topic_from_a_replay_at_once():
    ownership = Ownership()
    assert kept(ownership, 0, "replay1") == ["replay1"]
    assert kept(ownership, 0.1, "pose1", "replay1", "replay2") == ["pose1"]


def test_a_real_camera_takes_robot_frame_from_the_virtual_one_at_once():
    ownership = Ownership()

    def kept_frames(time_s, *names):
        picture = {"stamp": time_s, "time_s": time_s, "width": 1, "height": 1, "data": b"bgr"}
        sent = [Frame(source=n, run=n, virtual=n == "actuator", **picture) for n in names]
        return [m.source for _, m in ownership.keep([(ROBOT_FRAME, f) for f in sent], time_s)]

    assert kept_frames(0, "actuator", "actuator") == ["actuator", "actuator"]
    assert kept_frames(0.1, "grabber", "actuator", "grabber", "actuator") == ["grabber"] * 2
    assert ownership.rivals(ROBOT_FRAME, 0.1) == []
    assert kept_frames(0.2 + HANDOVER_S, "actuator") == ["actuator"]


def test_a_subscriber_that_stalled_keeps_to_the_owner():
    ownership = Ownership()
    kept(ownership, 0, "pose1", "other1")
    assert kept(ownership, 60, "other1", "pose1") == ["pose1"]


def test_a_detectors_recaps_hold_the_gestures_against_another_sender():
    ownership = Ownership()
    recap = Recap(stamp=ASKED, source="nod", run="a", sent=0, uptime_s=9, events=[])
    stray = (GESTURE_NOD, gesture(ASKED, ASKED, source="nod", run="b"))
    assert ownership.keep([(RECAP, recap), stray, (RECAP, recap)], 0) == [(RECAP, recap)] * 2
    assert ownership.rivals(GESTURE_NOD, 5) == ["nod"]
    assert ownership.keep([stray], 5) == [stray]


def test_of_two_strangers_frames_one_senders_are_delivered(stack):
    stack.serve("broker", wait=False)
    client, sender = stack.client("camera.frame"), stack.socket(zmq.XPUB, "frames")
    await_subscriber(sender, "camera.frame")
    picture = {"time_s": 0, "width": 16, "height": 16, "data": bytes(16 * 16 * 3)}
    runs = []
    for names in [("one",)] + [("one", "two")] * 20:
        for name in names:
            frame = Frame(stamp=time.time(), source=name, run=name, **picture)
            sender.send_multipart(encode(CAMERA_FRAME, frame))
        runs.append(first(client).message.run)
    assert set(runs) == {"one"}


def test_the_status_names_a_stranger_that_sends_poses_beside_another(stack):
    stack.serve("broker", wait=False)
    stack.serve("nod")
    sender, client, health = stack.socket(zmq.XPUB), stack.client("status."), Health()

    def named():
        for name in ("first", "second"):
            message = poses(time.monotonic(), stamp=time.time(), source=name, run=name)
            sender.send_multipart(encode(POSE_LANDMARKS, message))
        while event := client.receive(0):
            health.note(event.message, time.monotonic())
        return "second sender" in (words := summary(health.diagnoses(time.monotonic()))) and words

    await_subscriber(sender, "pose.landmarks")
    assert "pose.landmarks has a second sender, which is ignored: second." in wait_until(named)


@pytest.mark.slow
def test_a_replay_beside_a_live_stack_sends_no_pose_or_gesture_and_is_named(stack):
    others = [f"--without={name}" for name in ("gateway", "actuator", "tracker", "panorama")]
    stack.headcue("run", "--source", "demo", *others, stdout=subprocess.DEVNULL)
    first(stack.client("pose.landmarks"))
    assert stack.headcue("record", "-o", "a.mcap", "--seconds", 2).wait() == 0
    plain = stack.socket(zmq.SUB)
    plain.subscribe("pose.landmarks")
    plain.subscribe("gesture.")
    stack.headcue("replay", "a.mcap", "--loop")
    assert "pose.landmarks" in stack.heartbeat(lambda beat: beat.source == "replay").trouble
    status = stack.headcue("status", stdout=subprocess.PIPE)
    assert "replay is in trouble" in status.communicate()[0]
    assert stack.headcue("replay", "a.mcap").wait() == 2
    bodies = list(iter(lambda: plain.poll(0) and plain.recv_multipart()[1], 0))
    assert bodies
    assert not any(b"replay" in body for body in bodies)
