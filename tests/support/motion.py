"""Heads that move in known ways, as pose messages and tables."""

import numpy as np

from headcue.config.settings import load_settings
from headcue.geometry.angles import head_angles, head_rotation, robot_rotation
from headcue.messages.pose import FACE_COLUMNS, Face, Poses
from headcue.offline.gestures import detect_gestures


def times(seconds, rate_hz=30):
    return np.arange(round(seconds * rate_hz)) / rate_hz


def swinging(times_s, start_s, size_deg=12, tempo_hz=2, cycles=2):
    """There and back from rest, `cycles` times."""
    return size_deg * np.sin(np.pi * np.clip((times_s - start_s) * tempo_hz, 0, cycles)) ** 2


def moving(times_s, start_s, size_deg, length_s):
    """One movement, which stays where it went."""
    return swinging(times_s, start_s, size_deg, 0.5 / length_s, 0.5)


def frames(times_s, yaw=0, pitch=0, roll=0, jitter_deg=0.05, face_id=0, **fields):
    """`fields` are the message's, or else the face's: one value, or one for each time."""
    angles = np.column_stack(np.broadcast_arrays(times_s, yaw, pitch, roll))[:, 1:]
    angles += np.random.default_rng(0).normal(0, jitter_deg, angles.shape)
    columns = {name: fields.pop(name, 0) + 0 * times_s for name in FACE_COLUMNS}
    columns |= dict(zip(("yaw_deg", "pitch_deg", "roll_deg"), angles.T, strict=True))
    rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    return [
        Poses(stamp=1000 + t, time_s=t, faces=[Face(**row | {"face_id": face_id})], **fields)
        for t, row in zip(times_s, rows, strict=True)
    ]


def together(*people):
    """Each person's frames, at the same times, as those of one picture."""
    return [
        each[0].model_copy(update={"faces": [face for poses in each for face in poses.faces]})
        for each in zip(*people, strict=True)
    ]


def hidden(poses, from_s, until_s):
    return [
        p.model_copy(update={"faces": []}) if from_s <= p.time_s < until_s else p for p in poses
    ]


def filmed(poses, pan_deg, tilt_deg, neck_mm=0, place_mm=(150, -60, 600)):
    """As a camera sees them that turns about a point `neck_mm` behind it."""
    neck, seen = np.array([0, 0, neck_mm]), []
    for frame, pan, tilt in zip(poses, pan_deg, tilt_deg, strict=True):
        (face,), to_camera = frame.faces, robot_rotation(pan, tilt).T
        angles = head_angles(to_camera @ head_rotation(face.yaw_deg, face.pitch_deg, face.roll_deg))
        values = (*angles, *(to_camera @ (neck + place_mm) - neck))
        face = face.model_copy(update=dict(zip(FACE_COLUMNS[1:7], values, strict=True)))
        seen.append(frame.model_copy(update={"faces": [face]}))
    return seen


def conversation(seconds=40, seed=0):
    """Frames with a nod or a shake every four seconds, and their kinds, starts and ends."""
    rng, times_s = np.random.default_rng(seed), times(seconds)
    angles, labels = {"nod": 0 * times_s, "shake": 0 * times_s}, []
    for index, start_s in enumerate(np.arange(1, seconds - 3, 4.0)):
        kind, tempo_hz = ("nod", "shake")[index % 2], rng.uniform(1.6, 2.6)
        angles[kind] += swinging(times_s, start_s, rng.uniform(10, 16), tempo_hz)
        labels.append((kind, start_s, start_s + 2 / tempo_hz))
    return frames(times_s, angles["shake"], angles["nod"]), labels


def settings(**nod):
    return load_settings(flags={f"nod.{key}": value for key, value in nod.items()})


def detected(poses, **nod):
    return list(detect_gestures(poses, settings(**nod)))


def kinds(poses, **nod):
    return [gesture.kind for gesture in detected(poses, **nod)]


def write_conversation(folder, name, seconds=40, seed=0):
    poses, labels = conversation(seconds, seed)
    rows = (f"{p.time_s},{p.faces[0].yaw_deg},{p.faces[0].pitch_deg}\n" for p in poses)
    (folder / f"{name}.csv").write_text("time_s,yaw_deg,pitch_deg\n" + "".join(rows))
    rows = (f"{kind},{start_s},{end_s}\n" for kind, start_s, end_s in labels)
    (folder / f"{name}.labels.csv").write_text("kind,start_s,end_s\n" + "".join(rows))
    return folder / f"{name}.csv"
