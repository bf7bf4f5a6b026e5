"""Short ways to make messages."""

from headcue.messages.attention import Verdict
from headcue.messages.gesture import Gesture
from headcue.messages.pose import FACE_COLUMNS, Face, Poses

ASKED = 1_800_000_000.0


def poses(time_s, *face_ids, run="a", stamp=ASKED, **envelope):
    faces = [Face(**dict.fromkeys(FACE_COLUMNS, 1) | {"face_id": i}) for i in face_ids]
    return Poses(stamp=stamp, run=run, time_s=time_s, faces=faces, **envelope)


def gesture(began, announced, kind="nod", face_id=0, origin="live", **envelope):
    return Gesture(
        stamp=announced, id=1, kind=kind, face_id=face_id, origin=origin,
        start_s=10, detected_s=10 + announced - began, confidence=1, **envelope,
    )  # fmt: skip


def verdict(gesture, probability=0.99, by_addressee=True):
    """As prompt as the announcement."""
    return Verdict(
        stamp=gesture.stamp, origin=gesture.origin, gesture=gesture, time_s=gesture.detected_s,
        probability=probability, by_addressee=by_addressee, accepted=by_addressee,
    )  # fmt: skip
