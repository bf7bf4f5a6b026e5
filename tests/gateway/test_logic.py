import asyncio

from headcue.gateway.journal import KEPT_EVENTS, KEPT_STREAMED, Item, Journal
from headcue.gateway.presence import Presence
from headcue.gateway.psi import Envelopes
from support.messages import ASKED, gesture, poses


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
