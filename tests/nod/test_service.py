"""The service's promises, whatever happens to its input."""

import numpy as np
import pytest

from headcue.bus.service import Now
from headcue.messages import topics
from headcue.messages.gesture import Gesture
from headcue.messages.nod import NodCommand
from headcue.nod.service import create
from support.motion import conversation, detected, frames, settings, swinging, times

both_detectors = pytest.mark.parametrize("detector", ["learned", "dtw"])


def fed(service, poses):
    said = (out for frame in poses for out in service.handle(topics.POSE_LANDMARKS, frame))
    return [(topic.name, message) for topic, message in said if isinstance(message, Gesture)]


def names(said):
    return [getattr(topic, "name", topic) for topic, _ in said]


@pytest.fixture
def mid_nod():
    """A service whose last pose, at 2.23 s, was at the bottom of an announced nod."""
    service, t = create(settings()), times(2.26)
    said = fed(service, frames(t, pitch=swinging(t, 1, cycles=9)))
    assert names(said) == ["gesture.nod"]
    return service


def restless(seconds=60):
    """Two faces in random motion, at an unsteady rate, with dropouts."""
    rng = np.random.default_rng(1)
    t = np.cumsum(rng.choice([0.016, 0.033, 0.1, 0.6], seconds * 25, p=[0.2, 0.7, 0.097, 0.003]))
    people = [
        frames(t, *(sum(swinging(t, *rng.uniform((0, 2, 1), (seconds, 20, 4))) for _ in range(12))
                    for _ in range(2)), face_id=face_id)
        for face_id in (3, 1)
    ]  # fmt: skip
    return [
        a.model_copy(update={"faces": [f for f in a.faces + b.faces if rng.random() > 0.03]})
        for a, b in zip(*people, strict=True)
    ]


@both_detectors
def test_a_file_gives_exactly_the_live_events(detector):
    poses, service = restless(), create(settings(detector=detector))
    said = fed(service, poses) + [(topic.name, message) for topic, message in service.close()]
    ended = [message for name, message in said if name == "gesture.ended"]
    announced = [message.id for name, message in said if name != "gesture.ended"]
    assert len(ended) > 15
    assert sorted(ended, key=lambda message: message.id) == detected(poses, detector=detector)
    assert announced == sorted(message.id for message in ended) == list(range(1, len(ended) + 1))


@both_detectors
def test_cutting_the_input_short_never_changes_an_earlier_announcement(detector):
    def announcements(poses):
        found = detected(poses, detector=detector)
        return sorted(
            (g.id, g.kind, g.face_id, g.start_s, g.detected_s, g.confidence) for g in found
        )

    poses = restless(25)
    whole = announcements(poses)
    # Also at the very frame of each announcement, and at the one before.
    at = [next(i for i, frame in enumerate(poses) if frame.time_s == a[4]) for a in whole]
    assert len(at) > 8
    for cut in [*at, *(index + 1 for index in at), *range(10, len(poses), 53)]:
        assert announcements(poses[:cut]) == [a for a in whole if a[4] <= poses[cut - 1].time_s]


def test_events_carry_the_stamp_and_origin_of_their_pose():
    t = times(4)
    (_, nod), (_, ended) = fed(create(settings()), frames(t, pitch=swinging(t, 1), origin="demo"))
    assert (nod.stamp, nod.origin, ended.origin) == (1000 + nod.detected_s, "demo", "demo")
    assert ended.model_dump().items() >= nod.model_dump(exclude={"stamp"}).items()


@pytest.mark.parametrize(
    "sequel",
    [
        lambda: frames(times(3)),
        lambda: frames(2.3 + times(3), run="another"),
        lambda: frames(30 + times(3)),
        lambda: frames(2.3 + times(3), face_id=1),
        lambda: frames(2.27 + times(3), pitch=-40),
        lambda: [frame.model_copy(update={"faces": []}) for frame in frames(2.3 + times(3))],
    ],
    ids=["loop", "restart", "gap", "new face", "cut", "lost face"],
)
def test_a_break_ends_the_open_gesture_and_announces_nothing(mid_nod, sequel):
    poses = sequel()
    ((name, ended),) = fed(mid_nod, poses[:12])
    assert (name, ended.id) == ("gesture.ended", 1)
    assert ended.end_s < 2.26
    assert fed(mid_nod, poses[12:]) + list(mid_nod.close()) == []


def test_closing_ends_the_open_gesture_once(mid_nod):
    assert names(mid_nod.close()) == ["gesture.ended"]
    assert names(mid_nod.close()) == []


def test_silence_ends_the_open_gesture_and_its_remainder_is_no_new_one(mid_nod):
    mid_nod.wanted = set()
    said = [names(mid_nod.tick(Now(0, steady_s))) for steady_s in (50, 50.5, 51.1, 52)]
    assert said == [[], [], ["gesture.ended"], []]
    t = times(8)[68:]
    assert fed(mid_nod, frames(t, pitch=swinging(t, 1, cycles=9))) == []


def test_a_few_dropped_frames_do_not_split_a_nod():
    t = times(6)
    poses = frames(t, pitch=swinging(t, 1, cycles=6))
    assert len(detected(poses[:70] + poses[73:])) == 1


def test_each_face_has_its_own_gestures():
    t = times(4)
    people = frames(t, pitch=swinging(t, 1), face_id=7), frames(t, swinging(t, 1), face_id=2)
    poses = [
        a.model_copy(update={"faces": a.faces + b.faces + c.faces})
        for a, b, c in zip(*people, frames(t), strict=True)
    ]
    assert {(g.face_id, g.kind) for g in detected(poses)} == {(7, "nod"), (2, "shake")}


def test_scores_are_published_only_when_wanted_and_reach_one_at_the_announcement():
    poses, service = conversation(8)[0], create(settings())
    said = [out for frame in poses for out in service.handle(topics.POSE_LANDMARKS, frame)]
    scores = [message for topic, message in said if topic is topics.DETECTOR_SCORES]
    assert len(scores) == len(poses)
    assert next(s for s in scores if s.faces[0].nod >= 1).time_s == detected(poses)[0].detected_s
    service.wanted = {"gesture.nod"}
    assert list(service.handle(topics.POSE_LANDMARKS, poses[0])) == []


@both_detectors
def test_a_command_changes_the_sensitivity_for_faces_already_in_view(detector):
    poses = restless(30)
    tuned = create(settings(detector=detector, sensitivity=1))
    fed(tuned, poses[:1])
    ((_, state),) = tuned.handle(topics.NOD_COMMAND, NodCommand(stamp=0, sensitivity=0, id="a"))
    assert (state.sensitivity, state.answers[0].id) == (0, "a")
    assert dict(tuned.tick(Now(0, 0)))[topics.NOD_STATE].sensitivity == 0
    low, high = (fed(create(settings(detector=detector, sensitivity=s)), poses) for s in (0, 1))
    assert fed(tuned, poses[1:]) == low != high


def test_the_input_topic_is_a_setting():
    assert create(settings(input="pose.tracker")).needs == (topics.POSE_TRACKER,)
