"""A gesture detector is given the poses of a nod, a shake and a slow turn."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

from headcue.checks.findings import Finding, judge
from headcue.checks.probe import Probe
from headcue.messages.gesture import Gesture, GestureEnded
from headcue.messages.pose import Face, Poses
from headcue.messages.topics import GESTURE_ENDED, GESTURE_NOD, GESTURE_SHAKE, GESTURES, Topic
from headcue.synthetic.demo import Act

FPS = 30
FIRST_TIME_S, LENGTH_S = 100.0, 10.0
FACE_ID = 7
ACTS = (Act("nod", FIRST_TIME_S + 1.5, 2, 2.2, 12), Act("shake", FIRST_TIME_S + 4.5, 3, 2.4, 22))
TURN_START_S, TURN_S, TURN_DEG = FIRST_TIME_S + 7.5, 2.0, 25.0
EARLY_S, LATE_S = 0.1, 0.5
"""An announcement counts from this long before a gesture's start to this long after its end."""


def check(probe: Probe, topic: Topic[Any]) -> Iterator[Finding]:
    probe.refuse_other_senders(topic)
    probe.subscribe(*GESTURES)
    if not probe.wait_for_subscriber(topic):
        remedy = "Connect a SUB socket to bus.subscribe_port."
        yield Finding("FAULT", "input", f"Nothing subscribes to {topic.name}. {remedy}")
        return
    poses = [_poses(FIRST_TIME_S + index / FPS) for index in range(round(LENGTH_S * FPS))]
    probe.play(topic, poses, FPS)
    probe.wait_for(lambda: len(probe.messages(GESTURE_ENDED)) >= len(ACTS))
    yield from probe.envelope_findings(*GESTURES)
    if probe.received:
        yield from judge_gestures([(each.topic, each.message) for each in probe.received], poses)


def _poses(time_s: float) -> Poses:
    nod, shake = (act.angle_deg(time_s) for act in ACTS)
    turned = min(max((time_s - TURN_START_S) / TURN_S, 0), 1)
    face = Face(
        face_id=FACE_ID,
        yaw_deg=shake + TURN_DEG * math.sin(math.pi / 2 * turned) ** 2,
        pitch_deg=nod,
        roll_deg=0, x_mm=0, y_mm=0, z_mm=550, u_px=320, v_px=240, width_px=135, confidence=1,
    )  # fmt: skip
    return Poses(stamp=0, origin="demo", time_s=time_s, faces=[face])


def judge_gestures(said: list[tuple[str, Gesture]], poses: list[Poses]) -> Iterator[Finding]:
    announced = [(topic, one) for topic, one in said if topic != GESTURE_ENDED.name]
    gestures = [one for _, one in said]
    ends = [one for one in gestures if isinstance(one, GestureEnded)]
    hits = 0
    for act, topic in zip(ACTS, (GESTURE_NOD, GESTURE_SHAKE), strict=True):
        end_s = act.start_s + act.cycles / act.rate_hz
        times_s = [one.detected_s for name, one in announced if name == topic.name]
        hit = any(act.start_s - EARLY_S <= time_s <= end_s + LATE_S for time_s in times_s)
        hits += hit
        when = f"at {', '.join(f'{time_s:.1f}' for time_s in times_s[:5])}" if times_s else "never"
        yield judge(
            act.kind,
            hit,
            f"The {act.kind} from {act.start_s:.1f} to {end_s:.1f} s is announced {when}",
            "A nod is in pitch and a shake in yaw, and times are on the poses' `time_s`.",
        )
    extra = len(announced) - hits
    yield judge(
        "once",
        not extra,
        f"There are {extra} other announcements",
        "Uninterrupted nodding is one gesture, and a slow turn is none.",
    )
    started, ended = Counter(one.id for _, one in announced), Counter(one.id for one in ends)
    yield judge(
        "ended",
        started == ended and len(started) == len(announced),
        f"{len(announced)} announcements with {len(started)} ids get {len(ends)} gesture.ended",
        "Give each gesture an id of its own, and exactly one end with that id.",
    )
    stamps = {one.stamp for one in poses}
    rules = {
        "kind": ("match its topic", [name == f"gesture.{one.kind}" for name, one in announced]),
        "face_id": ("be that of the pose", [one.face_id == FACE_ID for one in gestures]),
        "stamp": ("be a pose's, unchanged", [one.stamp in stamps for one in gestures]),
        "start_s": (
            "lie between the first pose's time_s and detected_s",
            [FIRST_TIME_S <= one.start_s <= one.detected_s for one in gestures],
        ),
        "end_s": ("come after start_s", [one.end_s > one.start_s for one in ends]),
        "confidence": ("be from 0 to 1", [0 <= one.confidence <= 1 for one in gestures]),
        "amplitude": (
            "be in degrees, peak to peak",
            [3 < max(one.amplitude_deg for one in ends) < 60] if ends else [],
        ),
    }
    for field, (rule, kept) in rules.items():
        yield judge(field, all(kept), f"Right in {sum(kept)} of {len(kept)}", f"It must {rule}.")
    carried = sum(one.origin == "demo" for one in gestures)
    remedy = "Copy it from the pose. It keeps a replay or the demo from moving a real robot."
    measured = f"It is the pose's own in {carried} of {len(gestures)}"
    yield judge("origin", carried == len(gestures), measured, remedy, "warning")
