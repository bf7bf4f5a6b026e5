"""Damaged and absurd messages: seeded fuzzing of the decoder, and of every running service."""

import copy
import os
import random
import resource
import subprocess
import sys
import time

import msgpack
import pytest
import zmq

from headcue.messages.topics import TOPICS
from headcue.messages.wire import MalformedMessageError, decode, encode
from headcue.supervisor.catalogue import service_names
from support.stack import await_subscriber, first

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 1))
ODD_VALUES = [
    None, True, 0, -1, 2**63 - 1, 2**64 - 1, -(2**63), 1e-320, 1e30, -1e308, 1e308, float("nan"),
    float("inf"), "", "9" * 40, "x" * 5000, b"\xff\xd8", [], [[]], {}, {"a": {}},
    msgpack.ExtType(5, b"x"), msgpack.Timestamp(2**62),
]  # fmt: skip


def samples(time_s):
    """A good message of each model, with a nodding face."""
    face = dict.fromkeys(["yaw_deg", "roll_deg", "x_mm", "y_mm"], 0.0) | {
        "face_id": 0, "pitch_deg": 40 * abs(time_s % 0.4 - 0.2), "z_mm": 600.0, "u_px": 320.0,
        "v_px": 240.0, "width_px": 120.0, "confidence": 1.0,
    }  # fmt: skip
    nod = {"id": 1, "kind": "nod", "face_id": 0, "start_s": 0, "detected_s": 1, "confidence": 1}
    envelope = {"v": 1, "source": "fuzz", "run": "r", "seq": 1, "stamp": time.time()}
    recapped = {"topic": "gesture.nod", "age_s": 0, "message": envelope | nod}
    flow = {"count": 1, "rate_hz": 1.0, "idle_s": 0.0, "age_ms": 1.0, "dropped": 0}
    by_model = {
        "Frame": {"width": 32, "height": 24, "hfov_deg": 65, "data": bytes(32 * 24 * 3)},
        "Poses": {"faces": [face]},
        "Landmarks": {"faces": [{"face_id": 0, "points_px": [[1, 2]]}]},
        "Scores": {"faces": [{"face_id": 0, "nod": 0, "shake": 0}]},
        "Gesture": nod | {"order": 0},
        "GestureEnded": nod | {"end_s": 2, "cycles": 1, "amplitude_deg": 5},
        "Recap": {"sent": 1, "uptime_s": 1, "events": [recapped]},
        "RobotState": {"pan_deg": 0, "tilt_deg": 0, "mode": "off", "camera_in_head": True},
        "RobotCommand": {"action": "look", "pan_deg": 5, "hold_s": 0.1, "id": "a"},
        "PanoramaCommand": {"action": "start", "id": "a"},
        "Heartbeat": {"pid": 1, "inputs": {"a": flow}, "outputs": {"b": flow}, "needs": ["a"]},
    }
    return {
        name: envelope | {"time_s": time_s} | by_model[topic.model.__name__]
        for name, topic in TOPICS.items()
        if topic.model.__name__ in by_model
    }


def with_odd_value(value, rng):
    if not value or not isinstance(value, dict | list):
        return rng.choice(ODD_VALUES)
    value = copy.copy(value)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if isinstance(value, dict) and "faces" in value and rng.random() < 0.5:
        key = "faces"
    value[key] = with_odd_value(value[key], rng)
    return value


def damaged(name, fields, rng):
    body = bytearray(msgpack.packb(fields))
    match rng.randrange(10):
        case 0:
            return [name.encode(), bytes(body[: rng.randrange(len(body))])]
        case 1:
            return [name.encode(), *[bytes(body)] * rng.choice([0, 2])]
        case 2 | 3:
            body[rng.randrange(min(len(body), 300))] = rng.randrange(256)
            return [name.encode(), bytes(body)]
    return [name.encode(), msgpack.packb(with_odd_value(fields, rng))]


def fuzz_the_decoder():
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (20 * ROUNDS, 20 * ROUNDS))
    rng, good = random.Random(1), samples(0)
    for name, fields in good.items():
        decode([name.encode(), msgpack.packb(fields)])
    nested = [header * 1000 + bytes(10**6) for header in (b"\xdd\0\x0f\0\0", b"\x91", b"\x81\xa0")]
    cases = [[b"pose.landmarks", body] for body in nested]
    cases += [damaged(*rng.choice(list(good.items())), rng) for _ in range(20_000 * ROUNDS)]
    refused = 0
    for parts in cases:
        try:
            decode(encode(*decode(parts)))  # whatever is accepted can be passed on
        except MalformedMessageError:
            refused += 1
    assert 0.3 < refused / len(cases) < 0.95


def test_the_decoder_accepts_or_refuses_within_a_memory_and_time_cap():
    tests = {"PYTHONPATH": __file__.rpartition("bus")[0]}
    subprocess.run([sys.executable, __file__], env=os.environ | tests, check=True)


def test_malformed_messages_are_counted_and_the_next_good_one_is_used(stack):
    stack.serve("broker")
    stack.serve("nod")
    sender, good = stack.socket(zmq.XPUB), samples(0)["pose.landmarks"]
    await_subscriber(sender, "pose.landmarks")
    unusable = [{"v": 2}, {"faces": 3}, {"time_s": float("nan")}, {"stamp": None}]
    bodies = [b"", b"\xc1", b"{}", *(msgpack.packb(good | change) for change in unusable)]
    for body in [*bodies, msgpack.packb(good | {"unknown": 1})]:
        sender.send_multipart([b"pose.landmarks", body])
    beat = stack.heartbeat(
        lambda beat: beat.source == "nod" and beat.inputs["pose.landmarks"].count
    )
    assert beat.malformed == len(bodies)


@pytest.mark.slow
@pytest.mark.timeout(180 * ROUNDS)
def test_no_message_stops_a_service(stack):
    settings = ["--set", "actuator.mode=imitate", "--set", "panorama.autostart=true"]
    names = [name for name in reversed(service_names()) if name != "grabber"]
    services = {name: stack.serve(name, *settings, wait=False) for name in names}
    client = stack.client("pose.", "gesture.", "status.", "detector.")

    def await_heartbeats(since):
        waiting = {process.pid for process in services.values()}

        def last_is_heard(event):
            assert not [name for name, process in services.items() if process.poll() is not None]
            if event.topic == "status.heartbeat" and event.message.stamp > since:
                waiting.discard(event.message.pid)
            return not waiting

        first(client, last_is_heard)

    await_heartbeats(0)
    senders = {lane: stack.socket(zmq.XPUB, lane) for lane in ("events", "frames")}
    await_subscriber(senders["frames"], "camera.frame")
    rng = random.Random(2)
    for step in range(2000 * ROUNDS):
        for name, fields in samples(step / 30).items():
            good = [name.encode(), msgpack.packb(fields)]
            corrupt = rng.random() < (0.3 if step % 200 < 100 else 0.03)
            senders[TOPICS[name].lane].send_multipart(
                damaged(name, fields, rng) if corrupt else good
            )
        client.receive(0)
        time.sleep(0.004)  # a pace at which the frames are looked at
        if step % 500 == 499:
            await_heartbeats(time.time())


if __name__ == "__main__":
    fuzz_the_decoder()
