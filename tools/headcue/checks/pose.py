"""A pose service is shown the synthetic person, who moves in one known way at a time."""

from collections.abc import Iterator
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.bus.jpeg import compressed
from headcue.checks.findings import Finding, Level, judge
from headcue.checks.probe import Probe
from headcue.checks.signs import judge_response
from headcue.media.frames import to_frame
from headcue.messages.camera import DEFAULT_HFOV_DEG, Frame
from headcue.messages.pose import Face, Poses
from headcue.messages.topics import CAMERA_FRAME, Topic
from headcue.synthetic.person import USUAL_PLACE_MM, VGA, SyntheticPerson, backdrop

FPS = 30
RAMP, HOLD = 6, 12
"""Frames in which the head moves, and frames in which it then stays."""
FORGET_S = 2.0
"""A tracker may carry a face on for this long after it has gone."""
FIND_S = 1.5
"""A service may take this long to find a face that has come."""
LEAST_HZ = 10
"""Below this, quick nods fall between the poses."""
MOST_DELAY_S = 0.2
FIRST_TIME_S = 100.0
"""Not 0, so that a service which counts its own time is found out."""
FACE_MM = 145
PX_PER_MM = VGA.focal_px / USUAL_PLACE_MM[2]
REST, EMPTY, JPEG = "rest", "empty", "jpeg"
ANGLES, PLACE, PIXELS = ("yaw_deg", "pitch_deg", "roll_deg"), ("x_mm", "y_mm"), ("u_px", "v_px")


class Move(NamedTuple):
    field: str
    size: float
    words: str


MOVES = (
    Move("yaw_deg", 22, "A turn to the person's left"),
    Move("pitch_deg", 16, "Lowering the chin"),
    Move("roll_deg", 16, "A tilt to the right shoulder"),
    Move("x_mm", 60, "A move to the picture's right"),
    Move("y_mm", 50, "A move down"),
)


class Shown(NamedTuple):
    scene: str | None
    """What the frame shows once the head has settled, and None while it moves."""
    time_s: float


def check(probe: Probe, topic: Topic[Any]) -> Iterator[Finding]:
    probe.refuse_other_senders(CAMERA_FRAME)
    probe.subscribe(topic)
    if not probe.wait_for_subscriber(CAMERA_FRAME):
        remedy = "Connect a SUB socket to bus.frame_subscribe_port: pictures have their own ports."
        yield Finding("FAULT", "input", f"Nothing subscribes to camera.frame. {remedy}")
        return
    script = _script()
    shown: dict[float, Shown] = {}

    def frames() -> Iterator[Frame]:
        for _ in range(round(probe.patience_s * FPS)):  # a model may load at the first frame
            if probe.received:
                break
            yield from show(None, script[0][1])
        for scene, frame in script:
            yield from show(scene, frame)

    def show(scene: str | None, frame: Frame) -> Iterator[Frame]:
        frame.time_s = FIRST_TIME_S + len(shown) / FPS
        yield frame
        shown[frame.stamp] = Shown(scene, frame.time_s)

    probe.play(CAMERA_FRAME, frames(), FPS)
    probe.listen(0.5)
    yield from probe.envelope_findings(topic)
    if poses := probe.messages(topic):
        yield probe.rate_finding(topic, LEAST_HZ)
        delay_s = median(each.at - each.message.stamp for each in probe.received[-FPS:])
        remedy = "Skip to the newest frame, instead of working through a queue."
        measured = f"Poses come {1000 * delay_s:.0f} ms after their stamp"
        yield judge("delay", delay_s < MOST_DELAY_S, measured, remedy, "warning")
        yield from judge_poses(poses, shown)


def _script() -> list[tuple[str | None, Frame]]:
    person = SyntheticPerson()

    def framed(image: Array) -> Frame:
        return to_frame(image, stamp=0, time_s=0, hfov_deg=DEFAULT_HFOV_DEG, origin="demo")

    def moved(field: str, size: float) -> Frame:
        yaw, pitch, roll = (size * (name == field) for name in ANGLES)
        x_mm, y_mm = (size * (name == field) for name in PLACE)
        return framed(person.render(yaw, pitch, roll, (x_mm, y_mm, USUAL_PLACE_MM[2])))

    def held(scene: str, frame: Frame) -> list[tuple[str | None, Frame]]:
        return [(None, frame)] * (HOLD // 3) + [(scene, frame)] * (HOLD - HOLD // 3)

    rest = moved("", 0)
    script = held(REST, rest) * 2
    for field, size, _ in MOVES:
        ramp = [(None, moved(field, size * step / RAMP)) for step in range(1, RAMP + 1)]
        script += [*ramp, *held(field, ramp[-1][1]), *ramp[::-1], *held(REST, rest)]
    empty = framed(backdrop(VGA))
    script += [*[(None, empty)] * round(FORGET_S * FPS), *held(EMPTY, empty)]
    # Last, so that a service which they crash has been judged on the rest.
    return script + [(JPEG, compressed(rest))] * round(FIND_S * FPS)


def judge_poses(poses: list[Poses], shown: dict[float, Shown]) -> Iterator[Finding]:
    """`shown` is keyed by each frame's stamp."""
    by_time = {frame.time_s: frame for frame in shown.values()}
    carried = {
        "stamp": sum(one.stamp in shown for one in poses),
        "time_s": sum(one.time_s in by_time for one in poses),
        "origin": sum(one.origin == "demo" for one in poses),
    }
    for field, count in carried.items():
        remedy = "Copy it from the frame unchanged."
        if field == "origin":
            remedy += " It keeps a replay or the demo from moving a real robot."
        measured = f"It is the frame's own in {count} of {len(poses)} poses"
        level: Level = "warning" if field == "origin" else "FAULT"
        yield judge(field, count == len(poses), measured, remedy, level)

    scenes: dict[str | None, list[list[Face]]] = {}
    stamps = np.array(list(shown))
    for one in poses:  # even with a fault above, the rest is worth knowing
        nearest = float(stamps[np.abs(stamps - one.stamp).argmin()])
        frame = by_time.get(one.time_s) or shown[nearest]
        scenes.setdefault(frame.scene, []).append(one.faces)
    empty = scenes.pop(EMPTY, [])
    yield judge(
        "nobody",
        bool(empty) and not empty[-1],
        f"An empty room gets {len(empty)} messages, {sum(map(bool, empty))} of them with a face",
        "Send a message for every frame, with an empty list of faces when nobody is seen.",
    )
    jpeg = scenes.pop(JPEG, [])
    yield judge(
        "jpeg",
        any(jpeg),
        f"JPEG frames get {len(jpeg)} messages, {sum(map(bool, jpeg))} of them with the face",
        "Decode `data` when `encoding` is jpeg, as it is from a browser or another machine.",
    )
    scenes.pop(None, None)
    seen = {scene: [faces[0] for faces in frames if faces] for scene, frames in scenes.items()}
    if not seen.get(REST):
        yield Finding("FAULT", "faces", "The person is never found. Frames are BGR, row by row.")
        return
    ids = {face.face_id for faces in seen.values() for face in faces}
    yield judge(
        "face_id", len(ids) == 1, f"Ids given to one person: {len(ids)}", "Keep it the same."
    )
    yield from _judge_rest(seen[REST])
    for field, size, words in MOVES:
        if not seen.get(field):
            yield Finding("FAULT", field, f"{words} gets no pose with a face in it.")
            continue
        groups = [(ANGLES if field in ANGLES else PLACE, field, size)]
        if field in PLACE:
            groups.append((PIXELS, PIXELS[PLACE.index(field)], size * PX_PER_MM))
        for names, name, expected in groups:
            changes = {n: _usual(seen[field], n) - _usual(seen[REST], n) for n in names}
            yield judge_response(name, words, expected, changes)


def _judge_rest(faces: list[Face]) -> Iterator[Finding]:
    distance_mm = USUAL_PLACE_MM[2]
    width_px = FACE_MM * PX_PER_MM
    limits = {
        **dict.fromkeys(ANGLES, (-15.0, 15.0)),
        "u_px": (VGA.centre_px[0] - width_px / 2, VGA.centre_px[0] + width_px / 2),
        "v_px": (VGA.centre_px[1] - width_px / 2, VGA.centre_px[1] + width_px / 2),
        "z_mm": (0.6 * distance_mm, 1.6 * distance_mm),
        "width_px": (0.6 * width_px, 1.6 * width_px),
        "confidence": (0.0, 1.0),
    }
    wrong = [
        f"{name} is {_usual(faces, name):.3g}, not between {low:.0f} and {high:.0f}"
        for name, (low, high) in limits.items()
        if not low <= _usual(faces, name) <= high
    ]
    measured = f"For a face square to the camera, {'; '.join(wrong) or 'every field is in range'}"
    yield judge("at rest", not wrong, measured, "Check each one's zero and unit.")


def _usual(faces: list[Face], field: str) -> float:
    return float(median(getattr(face, field) for face in faces))
