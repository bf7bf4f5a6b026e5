import asyncio

import pytest

from headcue.bus.service import Now
from headcue.client.question import Question
from headcue.gateway.journal import KEPT_EVENTS, KEPT_STREAMED, Item, Journal
from headcue.gateway.presence import Presence
from headcue.gateway.psi import Envelopes
from headcue.messages.gesture import Gesture, GestureEnded
from headcue.messages.pose import FACE_COLUMNS, Face, Poses

ASKED = 1_800_000_000.0


def poses(time_s, *face_ids, run="a", stamp=ASKED):
    faces = [Face(**dict.fromkeys(FACE_COLUMNS, 1) | {"face_id": i}) for i in face_ids]
    return Poses(stamp=stamp, run=run, time_s=time_s, faces=faces)


def gesture(began, announced, kind="nod", face_id=0):
    return Gesture(
        stamp=announced, id=1, kind=kind, face_id=face_id,
        start_s=10, detected_s=10 + announced - began, confidence=1,
    )  # fmt: skip


def outcome(seen_s=5, gestures=(), clock_error_s=0, **options):
    """Five seconds after a question. Each gesture is when it began and was announced, and more."""
    question = Question(Now(ASKED, 0), **options)
    for frame in range(1, 151):
        time_s = frame / 30
        now, zero = Now(ASKED + time_s + 0.02, time_s), ASKED + clock_error_s
        messages = [poses(time_s, *[0] * (time_s <= seen_s), stamp=zero + time_s)]
        messages += [
            gesture(zero + began, zero + announced, *more)
            for began, announced, *more in gestures
            if announced == time_s
        ]
        for message in messages:
            if (answer := question.hear(message, now)) is not None:
                return answer
    return question.give_up(now)


@pytest.mark.parametrize("clock_error_s", [0, -3600, 3600])
@pytest.mark.parametrize(
    ("situation", "reply"),
    [
        ({"gestures": [(0.6, 1)]}, "yes"),
        ({"gestures": [(0.6, 1, "shake"), (1.5, 2)]}, "no"),
        ({"gestures": [(-0.2, 0.3)]}, "no answer"),
        ({"gestures": [(-0.1, 0.3)]}, "yes"),
        ({"gestures": [(-0.2, 0.3)], "since": ASKED - 1}, "yes"),
        ({"gestures": [(0.6, 1, "nod", 9)], "face_id": 0}, "no answer"),
        ({"face_id": 9}, "nobody visible"),
        ({"seen_s": 0}, "nobody visible"),
        ({"seen_s": 1}, "nobody visible"),
    ],
)
def test_a_question_gets_its_reply_whatever_the_cameras_clock(situation, reply, clock_error_s):
    answer = outcome(**situation, clock_error_s=clock_error_s)
    assert answer.reply == reply
    assert bool(answer) == (reply == "yes")


def test_a_backlog_is_not_taken_for_a_wrong_clock():
    question = Question(Now(ASKED, 0))
    for frame in range(300):
        question.hear(poses(0, 0, stamp=ASKED - 20 + frame / 30), Now(ASKED + 0.5, frame / 1000))
    assert question.hear(gesture(ASKED - 10.2, ASKED - 10), Now(ASKED + 0.5, 0.3)) is None


def test_the_end_of_a_gesture_is_no_answer():
    ended = GestureEnded(**vars(gesture(ASKED + 1, ASKED + 2)), end_s=11, cycles=1, amplitude_deg=5)
    assert Question(Now(ASKED, 0)).hear(ended, Now(ASKED + 2, 2)) is None


def changes(found):
    return [(topic, event.face_id, event.reason) for topic, event in found]


def test_a_face_is_not_lost_in_a_blink_but_when_it_leaves_or_the_poses_stop():
    presence = Presence()
    assert len(presence.add(poses(0, 1, 2), 0)) == 2
    assert presence.add(poses(0.2, 1), 0.2) + presence.add(poses(0.4, 1, 2), 0.4) == []
    assert changes(presence.add(poses(1, 2), 1)) == [("face.lost", 1, "out of sight")]
    assert changes(presence.add(poses(1, 2, run="b"), 1)) == [
        ("face.lost", 2, "no poses"),
        ("face.found", 2, None),
    ]
    assert presence.expire(1.2) == []
    assert changes(presence.expire(9)) == [("face.lost", 2, "no poses")]
    assert not presence.seeing


def test_a_listener_that_falls_too_far_behind_is_told_how_much_it_missed():
    journal = Journal()
    with journal.listen({"gesture.nod", "pose.landmarks"}) as listener:
        for _ in range(KEPT_EVENTS + 10):
            journal.record(Item("gesture.nod", gesture(0, 1)))
            journal.stream(Item("pose.landmarks", poses(0)))
        items = asyncio.run(listener.next())
    assert (items[0].topic, items[0].message.missed) == ("gateway.gap", 10)
    assert sum(item.topic == "pose.landmarks" for item in items) == KEPT_STREAMED


def test_psi_times_are_ticks_that_rise_strictly_within_each_stream():
    envelopes = Envelopes()
    names = ("gesture.nod", "gesture.nod", "gesture.shake")
    ticks = [envelopes.wrap(name, gesture(0, ASKED))["originatingTime"] for name in names]
    assert [tick - 639_355_968_000_000_000 for tick in ticks] == [0, 1, 0]
    assert envelopes.wrap("gesture.nod", gesture(0, 1e300)) is None
