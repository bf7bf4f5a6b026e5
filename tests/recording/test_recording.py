import base64
import csv
import json
import random
import resource
import subprocess
import time

import jsonschema
import numpy as np
import pytest
from mcap.reader import make_reader

from headcue.config.settings import load_settings
from headcue.errors import UserError
from headcue.formats.recording import McapWriter, read_recording
from headcue.media.frames import to_frame, to_image
from headcue.messages import topics
from headcue.messages.gesture import Gesture
from headcue.messages.pose import FacePoints, Landmarks
from headcue.messages.robot import RobotCommand
from headcue.messages.status import Heartbeat
from headcue.messages.wire import encode
from headcue.offline.gestures import detect_gestures
from headcue.offline.inputs import read_poses
from support.command import refusal, succeeds
from support.films import acted_pictures, write_poses
from support.motion import filmed, frames, swinging, times
from support.stack import first, wait_until

THEN_S = 1.7e9
GREY = np.full((48, 64, 3), 99, np.uint8)


def write(path, messages):
    """Flushed every half second of the messages' stamps, as the recorder does."""
    with path.open("wb") as file:
        writer, flushed_s = McapWriter(file, "msgpack", lambda topic: (topic.name, {})), 0
        for topic, message in sorted(messages, key=lambda pair: pair[1].stamp):
            writer.add(topic, message.stamp + 0.01, encode(topic, message)[1])
            if message.stamp - flushed_s >= 0.5:
                writer.flush()
                flushed_s = message.stamp
        writer.finish()
    return path


def nod(number, stamp):
    fields = {"face_id": 0, "start_s": 1, "detected_s": 2, "confidence": 1, "order": 2 * number}
    return Gesture(stamp=stamp, run="old", id=number, kind="nod", **fields)


def beat(stamp, *needs):
    return Heartbeat(stamp=stamp, source="nod", pid=1, needs=needs, inputs={}, outputs={})


@pytest.fixture
def poses(tmp_path):
    table = read_poses(write_poses(tmp_path / "poses.csv"), load_settings())
    return [frame.model_copy(update={"stamp": THEN_S + frame.time_s}) for frame in table]


@pytest.fixture
def session(tmp_path, poses):
    return write(
        tmp_path / "session.mcap",
        [
            *((topics.POSE_LANDMARKS, frame) for frame in poses),
            *((topics.GESTURE_NOD, nod(n, THEN_S + 2 * n)) for n in (1, 2, 3)),
            (topics.ROBOT_COMMAND, RobotCommand(stamp=THEN_S + 1, action="stop")),
            (topics.HEARTBEAT, beat(THEN_S + 1, "pose.landmarks")),
            (topics.CAMERA_FRAME, to_frame(GREY, stamp=THEN_S, time_s=0, hfov_deg=65)),
        ],
    )


def kinds(path):
    return [g.kind for g in detect_gestures(read_poses(path, load_settings()), load_settings())]


def recorder(stack, *arguments, **options):
    process = stack.headcue("record", "-o", "a.mcap", *arguments, stdout=subprocess.PIPE, **options)
    assert "Recording" in process.stdout.readline()
    return process


def send_and_await(stack, client, topic, message):
    """Sent once, when the recorder has subscribed. Gives the message as it was stored."""
    client.send(topic, message, 90)
    recording = stack.folder / "a.mcap"
    return wait_until(lambda: next(read_recording(recording, {topic.name}), None)).message


def test_by_default_nothing_shows_a_face_and_a_kill_loses_nothing_flushed(stack, poses):
    stack.serve("broker")
    process, client = recorder(stack), stack.client("camera.frame", "face.points")
    send_and_await(stack, client, topics.GESTURE_NOD, nod(1, time.time()))
    points = [FacePoints(face_id=0, points_px=[(1, 2)])]
    client.send(topics.FACE_POINTS, Landmarks(stamp=1, time_s=1, faces=points), 90)
    client.send(topics.CAMERA_FRAME, to_frame(GREY, stamp=1, time_s=1, hfov_deg=65), 90)
    client.send(topics.HEARTBEAT, beat(1, "pose.tracker"))
    poses[0].faces[0].shape = {"nose": 1.0}
    assert send_and_await(stack, client, topics.POSE_TRACKER, poses[0]).faces[0].shape is None
    process.kill()
    process.wait()
    stored = {heard.topic.name for heard in read_recording(stack.folder / "a.mcap")}
    assert stored == {"gesture.nod", "pose.tracker", "status.heartbeat"}


def test_pictures_are_kept_on_request_and_a_finished_file_has_an_index(stack):
    stack.serve("broker")
    process, frame = recorder(stack, "--pictures"), to_frame(GREY, stamp=1, time_s=1, hfov_deg=65)
    stored = send_and_await(stack, stack.client(), topics.CAMERA_FRAME, frame)
    assert stored.encoding == "jpeg"
    assert np.array_equal(to_image(stored), GREY)
    process.terminate()
    assert "camera.frame" in process.communicate()[0]
    with (stack.folder / "a.mcap").open("rb") as file:
        assert make_reader(file).get_summary().statistics.message_count > 0
    assert "exists" in refusal("record", "-o", stack.folder / "a.mcap", env=stack.env)


def test_a_full_disk_stops_the_recorder_and_leaves_a_file_that_opens(stack):
    stack.serve("broker")
    process, client = recorder(stack, stderr=subprocess.PIPE), stack.client()
    send_and_await(stack, client, topics.GESTURE_NOD, nod(1, 1))
    size = (stack.folder / "a.mcap").stat().st_size + 100
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, size))
    assert "Free some space" in process.communicate()[1]
    assert process.returncode == 2
    assert next(read_recording(stack.folder / "a.mcap", {"gesture.nod"})).message.id == 1


def test_a_file_cut_anywhere_gives_what_came_before(session, tmp_path):
    data, whole, counts = session.read_bytes(), list(read_recording(session)), []
    for size in range(100, len(data), 97):
        (tmp_path / "cut.mcap").write_bytes(data[:size])
        read = list(read_recording(tmp_path / "cut.mcap"))
        assert read == whole[: len(read)]
        counts.append(len(read))
    assert counts[-1] == len(whole)
    assert max(np.diff(counts)) < 25  # a second of poses


def test_damage_is_refused_or_harmless(session, tmp_path):
    data, rng, refused = session.read_bytes(), random.Random(0), 0
    whole = [heard.message for heard in read_recording(session)]
    for _ in range(100):
        damaged = bytearray(data)
        damaged[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        (tmp_path / "bad.mcap").write_bytes(damaged)
        try:
            read = [heard.message for heard in read_recording(tmp_path / "bad.mcap")]
            assert read == whole[: len(read)]
        except UserError:
            refused += 1
    assert refused > 20


def test_a_replay_is_marked_freshly_stamped_and_needs_no_broker(stack, session, poses):
    client, began = stack.client("pose.landmarks", "gesture.", "robot.command"), time.time()
    assert "Sent 179" in succeeds("replay", session, "--speed", 20, env=stack.env)
    events = [first(client) for _ in range(len(poses) + 3)]
    assert {event.message.origin for event in events} == {"replay"}
    assert all(began < event.message.stamp < time.time() for event in events)
    assert [e.message.id for e in events if e.topic == "gesture.nod"] == [1, 2, 3]
    replayed = [event.message for event in events if event.topic == "pose.landmarks"]
    assert [frame.faces for frame in replayed] == [frame.faces for frame in poses]
    assert replayed[-1].stamp - replayed[0].stamp >= poses[-1].time_s / 20 - 1e-3


def test_a_looped_topic_is_heard_each_time_round(stack, session):
    stack.serve("broker")
    client = stack.client("gesture.", "pose.")
    stack.headcue("replay", session, "--topic", "gesture.nod", "--loop", "--speed", "inf")
    assert [first(client).message.id for _ in range(7)] == [1, 2, 3, 1, 2, 3, 1]


def test_detect_follows_the_topic_that_the_nod_service_heard(tmp_path, poses):
    nobody = [(topics.POSE_LANDMARKS, p.model_copy(update={"faces": []})) for p in poses]
    tracked = [(topics.POSE_TRACKER, frame) for frame in poses]
    heard = (topics.HEARTBEAT, beat(THEN_S, "pose.tracker"))
    assert kinds(write(tmp_path / "a.mcap", [*nobody, *tracked])) == []
    assert kinds(write(tmp_path / "a.mcap", [*nobody, *tracked, heard])) == ["nod", "shake"]
    with pytest.raises(UserError, match="holds neither"):
        kinds(write(tmp_path / "a.mcap", [heard]))


def test_a_recording_from_a_nodding_robots_camera_holds_no_gesture(tmp_path):
    t = times(4)
    seen = filmed(frames(t), 0 * t, swinging(t, 1))
    assert np.ptp([poses.faces[0].pitch_deg for poses in seen]) > 10
    assert kinds(write(tmp_path / "a.mcap", [(topics.POSE_LANDMARKS, p) for p in seen])) == []


def test_detect_finds_poses_in_a_recording_of_pictures(tmp_path):
    times_s = [index / 25 for index in range(25, 85)]
    frames = [
        (topics.CAMERA_FRAME, to_frame(image, stamp=time_s, time_s=time_s, hfov_deg=65))
        for time_s, image in zip(times_s, acted_pictures(times_s), strict=True)
    ]
    assert kinds(write(tmp_path / "a.mcap", frames)) == ["nod"]


def test_exported_poses_are_a_pose_table(session, tmp_path):
    succeeds("export", session, "-o", tmp_path / "tables")
    assert kinds(tmp_path / "tables" / "pose.landmarks.csv") == kinds(session) == ["nod", "shake"]
    with (tmp_path / "tables" / "gesture.nod.csv").open() as file:
        assert [row["id"] for row in csv.DictReader(file)] == ["1", "2", "3"]


def test_the_export_for_foxglove_is_json_with_plain_schemas(session, tmp_path):
    succeeds("export", session, "-o", tmp_path / "json.mcap")
    with (tmp_path / "json.mcap").open("rb") as file:
        messages = list(make_reader(file).iter_messages())
    assert len(messages) == len(list(read_recording(session)))
    for schema, channel, message in {m[1].topic: m for m in messages}.values():
        assert (channel.message_encoding, schema.encoding) == ("json", "jsonschema")
        assert b"$ref" not in schema.data
        assert b"anyOf" not in schema.data
        jsonschema.validate(json.loads(message.data), json.loads(schema.data))
    (picture,) = (m.data for schema, _, m in messages if schema.name == "foxglove.CompressedImage")
    assert base64.b64decode(json.loads(picture)["data"]).startswith(b"\xff\xd8")
    with pytest.raises(UserError, match="is an export"):
        kinds(tmp_path / "json.mcap")


def test_a_recording_in_progress_is_read_only_as_far_as_it_had_got(tmp_path):
    with (tmp_path / "a.mcap").open("wb") as file:
        writer = McapWriter(file, "msgpack", lambda topic: (topic.name, {}))

        def store():
            writer.add(topics.GESTURE_NOD, THEN_S, encode(topics.GESTURE_NOD, nod(1, THEN_S))[1])
            writer.flush()

        store()
        heard = read_recording(tmp_path / "a.mcap")
        next(heard)
        store()
        assert not list(heard)


def test_an_export_replaces_an_export_but_no_recording(session, tmp_path):
    other = write(tmp_path / "other.mcap", [(topics.GESTURE_NOD, nod(1, THEN_S))])
    assert "not an export" in refusal("export", session, "-o", other)
    assert len(list(read_recording(other))) == 1
    for _ in range(2):
        succeeds("export", other, "-o", tmp_path / "foxglove.mcap")
    assert "Cannot export as .json" in refusal("export", other, "-o", tmp_path / "all.json")
