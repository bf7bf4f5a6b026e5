import ast
import math
import socket
import subprocess
import time

import msgpack
import numpy as np
import pytest

from headcue.checks import doctor, nod, pose, probe
from headcue.messages import topics
from headcue.messages.gesture import Gesture, GestureEnded
from headcue.messages.pose import Face, Poses
from headcue.supervisor.catalogue import service_names
from support.command import headcue
from support.needs import ROOT, need
from support.stack import first

AT_REST = {"face_id": 0, "yaw_deg": 0, "pitch_deg": 0, "roll_deg": 0, "x_mm": 0, "y_mm": 0}
AT_REST |= {"z_mm": 550, "u_px": 320, "v_px": 240, "width_px": 130, "confidence": 1}


def problems(findings):
    return {subject: text for level, subject, text in findings if level != "ok"}


def judged(change_face=lambda face: {}, reads_jpeg=True, **changed):
    """What the check says of a perfect pose service with one thing changed."""
    scenes = [(pose.REST, {})] + [(move.field, {move.field: move.size}) for move in pose.MOVES]
    scenes += [(pose.EMPTY, None), *[(pose.JPEG, {})] * reads_jpeg]
    shown, poses = {}, []
    for index, (scene, moved) in enumerate(scenes):
        face = AT_REST | (moved or {})
        face |= {"u_px": 320 + 0.9 * face["x_mm"], "v_px": 240 + 0.9 * face["y_mm"]}
        faces = [] if moved is None else [Face(**face | change_face(face))]
        fields = {"stamp": 1000.0 + index, "time_s": 100.0 + index, "origin": "demo"}
        shown[fields["stamp"]] = pose.Shown(scene, fields["time_s"])
        poses.append(Poses(**fields | changed, faces=faces))
    return problems(pose.judge_poses(poses, shown))


@pytest.mark.parametrize(
    ("mistake", "subjects", "words"),
    [
        (lambda f: {}, set(), ""),
        (lambda f: {"pitch_deg": -f["pitch_deg"]}, {"pitch_deg"}, "sign is reversed"),
        (lambda f: {"yaw_deg": math.radians(f["yaw_deg"])}, {"yaw_deg"}, "radians"),
        (
            lambda f: {"yaw_deg": f["roll_deg"], "roll_deg": f["yaw_deg"]},
            {"yaw_deg", "roll_deg"},
            "mixed up",
        ),
        (lambda f: {"z_mm": 0.55}, {"at rest"}, "z_mm is 0.55"),
        (lambda f: {"face_id": round(f["yaw_deg"])}, {"face_id"}, "Keep it the same"),
    ],
)
def test_each_mistake_of_a_pose_service_is_named_and_no_other(mistake, subjects, words):
    found = judged(mistake)
    assert set(found) == subjects
    assert all(words in text for text in found.values())


def test_a_pose_service_that_dies_of_jpeg_frames_is_found_out():
    assert set(judged(reads_jpeg=False)) == {"jpeg"}


def test_a_stamp_of_its_own_is_found_out():
    assert set(judged(stamp=2000.0)) == {"stamp"}


def test_every_wrong_field_is_named():
    face = {name: value for name, value in AT_REST.items() if name != "roll_deg"}
    body = {"v": 1, "source": "x", "seq": 0, "stamp": 1, "time_s": "2", "faces": [face]}
    faults, _ = probe._inspect("pose.landmarks", [b"", msgpack.packb(body)])
    assert {fault.partition(":")[0] for fault in faults} == {"run", "time_s", "faces.roll_deg"}


def test_a_detector_that_repeats_itself_or_forgets_an_end_is_found_out():
    def announced(id_, kind, at_s):
        return f"gesture.{kind}", Gesture(
            stamp=0, origin="demo", id=id_, kind=kind, face_id=nod.FACE_ID,
            start_s=at_s - 0.3, detected_s=at_s, confidence=1,
        )  # fmt: skip

    said = [announced(1, "nod", 102), announced(2, "shake", 105)]
    said += [
        ("gesture.ended", GestureEnded(**vars(one), end_s=109, cycles=2, amplitude_deg=12))
        for _, one in said
    ]
    poses = [Poses(stamp=0, time_s=0, faces=[])]
    assert not problems(nod.judge_gestures(said, poses))
    repeated = [*said, announced(3, "nod", 102.3)]
    assert set(problems(nod.judge_gestures(repeated, poses))) == {"once", "ended"}


@pytest.mark.parametrize(
    ("change", "subject"),
    [
        ({}, None),
        ({"fps": 12}, "frame rate"),
        ({"grey": 20}, "light"),
        ({"width_px": 30}, "face size"),
        ({"jitter_deg": 0.8}, "jitter"),
    ],
)
def test_the_doctor_names_what_is_poor_and_takes_no_nod_for_jitter(change, subject):
    room = {"fps": 30, "grey": 120, "width_px": 130, "jitter_deg": 0.05} | change
    times_s = np.arange(120) / room["fps"]
    pitch = np.random.default_rng(0).normal(0, room["jitter_deg"], 120)
    pitch += 5 * np.sin(4 * np.pi * times_s) * (times_s < 1)
    faces = [Face(**AT_REST | {"pitch_deg": p, "width_px": room["width_px"]}) for p in pitch]
    samples = [
        doctor.Sample(time_s, (640, 480), face, room["grey"], 0.001)
        for time_s, face in zip(times_s, faces, strict=True)
    ]
    found = problems([*doctor.judge_pictures(samples), *doctor.judge_faces(samples)])
    assert set(found) == {subject} - {None}


def levels(result):
    """By subject. Rates are left out, since a loaded machine lowers them."""
    rows = {line[9:20].strip(): line[:8].strip() for line in result.stdout.splitlines()[:-1]}
    return {name: level for name, level in rows.items() if not name.endswith(("rate", "delay"))}


@pytest.mark.slow
def test_the_doctor_finds_a_taken_port_and_a_good_face(stack):
    with socket.create_server(("127.0.0.1", stack.http_port)):
        result = headcue("doctor", "--source", "demo", "--seconds", 1, env=stack.env)
    assert result.returncode == 1
    assert f"gateway.port {stack.http_port}" in result.stdout
    assert [levels(result)[name] for name in ("models", "camera", "face size")] == ["ok"] * 3


@pytest.mark.slow
def test_the_check_does_not_mix_its_input_with_real_input(stack, lone_actor):
    check = stack.headcue("check", "nod", stderr=subprocess.PIPE)
    while check.poll() is None:
        lone_actor.poses()
        time.sleep(0.02)  # the frame rate
    assert "'actor' sends pose.landmarks" in check.stderr.read()


@pytest.mark.slow
def test_the_check_fails_when_no_service_is_there(stack):
    result = headcue("check", "nod", "--wait", 0.5, env=stack.env)
    assert (result.returncode, "FAULT" in result.stdout) == (1, True)


@pytest.mark.slow
def test_headcues_own_detector_passes(stack):
    stack.serve("nod", wait=False)
    result = headcue("check", "nod", "--wait", 90, env=stack.env)
    assert result.returncode == 0, result.stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("service", "subject"),
    [("grabber", "time_s"), ("actuator", "tilt_deg"), ("panorama", "coverage")],
)
def test_headcues_own_edges_pass(stack, service, subject):
    stack.serve(service, "--source", "demo", wait=False)
    result = headcue("check", service, "--wait", 90, env=stack.env)
    assert levels(result)[subject] == "ok", result.stdout
    assert set(levels(result).values()) == {"ok"}, result.stdout


@pytest.mark.slow
def test_a_strangers_pose_service_passes_the_check_and_nods_still_arrive(stack):
    python, example = ROOT / ".venv-facemesh/bin/python", ROOT / "examples/pose_service.py"
    need(python.exists(), "MediaPipe, from .ci/setup")
    assert "headcue" not in "".join(map(ast.unparse, ast.parse(example.read_text()).body[1:]))
    stack.start(python, example, stack.bus.frame_subscribe_port, stack.bus.publish_port)
    result = headcue("check", "pose", "--wait", 90, env=stack.env)
    assert levels(result)["pitch_deg"] == levels(result)["jpeg"] == "ok", result.stdout
    assert set(levels(result).values()) == {"ok"}, result.stdout

    client = stack.client(topics.GESTURE_NOD, topics.POSE_LANDMARKS)
    unneeded = set(service_names()) - {"broker", "grabber", "nod"}
    stack.headcue("run", "--source", "demo", *(f"--without={name}" for name in unneeded))
    assert first(client).message.source == "facemesh"
    assert first(client, lambda event: event.topic == "gesture.nod").message.origin == "demo"
