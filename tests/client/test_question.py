"""The reply to a question, on a simulated clock."""

import math

import pytest

from headcue.bus.detector_monitor import DetectorMonitor
from headcue.bus.service import Now
from headcue.client import DetectorDownError
from headcue.client.question import Question
from headcue.errors import UserError
from headcue.messages.attention import AttentionState
from headcue.messages.gesture import Recap
from headcue.messages.status import Flow, Heartbeat, LastHeard
from support.messages import ASKED, gesture, poses, verdict
from support.motion import frames, swinging, times


def outcome(seen_s=5, gestures=(), clock_error_s=0, signs=lambda _: None, origin="live", **options):
    """Of a wait of five seconds. Each gesture is when it began and was announced, and more.

    `signs` gives the recap or heartbeat, if any, of each half second.
    """
    monitor = DetectorMonitor()
    question = Question(Now(ASKED, 0), timeout_s=5, detector=monitor, **options)
    for frame in range(1, 300):
        time_s = frame / 30
        now, zero = Now(ASKED + time_s + 0.02, time_s + 0.02), ASKED + clock_error_s
        messages = [poses(time_s, *[0] * (time_s <= seen_s), stamp=zero + time_s, origin=origin)]
        messages += [
            message
            for began, announced, *more in gestures
            if announced == time_s
            for made in [gesture(zero + began, zero + announced, *more)]
            for message in (made, verdict(made))
        ]
        if frame % 15 == 3 and (sign := signs(time_s)):
            messages.append(sign)
        for message in messages:
            monitor.note(message, now.steady_s)
            if (answer := question.note(message, now)) is not None:
                return answer
        if (answer := question.decide(now)) is not None:
            return answer
    raise AssertionError("the question was never decided")


def recap(run="a", uptime_s=100):
    return Recap(stamp=ASKED, source="nod", run=run, sent=0, uptime_s=uptime_s, events=[])


def beat(source, **fields):
    return Heartbeat(stamp=ASKED, source=source, pid=1, **{"inputs": {}, "outputs": {}} | fields)


def report(silent_s):
    return beat("broker", detector=LastHeard(source="nod", run="a", silent_s=silent_s))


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
        question.note(poses(0, 0, stamp=ASKED - 20 + frame / 30), Now(ASKED + 0.5, frame / 1000))
    assert question.note(verdict(gesture(ASKED - 10.2, ASKED - 10)), Now(ASKED + 0.5, 0.3)) is None


@pytest.mark.parametrize(
    ("options", "probability", "by_addressee", "taken"),
    [
        ({}, 0.85, True, True),
        ({}, 0.7, True, False),
        ({"min_probability": 0.5}, 0.7, True, True),
        ({"min_probability": 0.95}, 0.85, True, False),
        ({"min_probability": 0}, 0.99, False, False),
        ({"face_id": 0}, 0.99, False, True),
        ({"face_id": 0}, 0.1, False, False),
    ],
)
def test_only_a_probable_answer_of_the_person_asked_counts(
    options, probability, by_addressee, taken
):
    judged = verdict(gesture(ASKED + 1, ASKED + 2), probability, by_addressee)
    answer = Question(Now(ASKED, 0), **options).note(judged, Now(ASKED + 2, 2))
    assert (answer and answer.probability) == (probability if taken else None)


@pytest.mark.parametrize(
    ("is_up", "judges_it", "reply"),
    [
        (lambda t: t < 1, False, "yes"),
        (lambda t: not 1 < t < 2, False, "yes"),
        (lambda _: True, True, "no answer"),
    ],
    ids=["dies", "restarts", "rejects it"],
)
def test_a_question_judges_only_what_the_attention_service_misses(is_up, judges_it, reply):
    question, t = Question(Now(ASKED, 0), timeout_s=3), times(3.5)
    nod = gesture(ASKED + 1, ASKED + 1.5).model_copy(update={"start_s": 1, "detected_s": 1.5})
    for index, frame in enumerate(frames(t, pitch=swinging(t, 1, cycles=1))):
        now = Now(ASKED + frame.time_s, frame.time_s)
        messages = [frame.model_copy(update={"stamp": now.stamp})]
        messages += [AttentionState(stamp=now.stamp, facing=[0])] * bool(is_up(now.steady_s))
        messages += [nod] * (index == 45) + [verdict(nod, 0.2)] * (judges_it and index == 60)
        outcomes = [*(question.note(message, now) for message in messages), question.decide(now)]
        if answers := [answer for answer in outcomes if answer is not None]:
            break
    assert answers[0].reply == reply


def test_an_announcement_alone_is_no_answer():
    nod = gesture(ASKED + 1, ASKED + 2)
    assert Question(Now(ASKED, 0)).note(nod, Now(ASKED + 2, 2)) is None


@pytest.mark.parametrize("value", [-0.1, 80, math.nan])
def test_a_min_probability_that_is_none_is_refused(value):
    with pytest.raises(UserError, match="from 0 to 1"):
        Question(Now(ASKED, 0), min_probability=value)


@pytest.mark.parametrize("since", [0, 86_400, ASKED - 600, ASKED + 600, ASKED * 1000, math.nan])
def test_a_since_from_another_clock_is_refused(since):
    with pytest.raises(UserError, match="UTC seconds"):
        Question(Now(ASKED, 0), since)


def test_a_nod_stamped_before_the_clock_stepped_back_is_no_answer():
    question, old = Question(Now(ASKED, 0), ASKED - 2), verdict(gesture(ASKED + 3569, ASKED + 3570))
    assert question.note(old, Now(ASKED - 30, -30)) is None
    assert question.note(old, Now(ASKED, 0), delayed=True) is None


@pytest.mark.parametrize("step_s", [-3600, 3600])
def test_a_clock_that_steps_during_the_wait_loses_no_answer(step_s):
    question, then = Question(Now(ASKED, 0)), ASKED + step_s + 2
    question.note(poses(0, 0, stamp=ASKED + 0.1), Now(ASKED + 0.12, 0.12))
    assert question.note(verdict(gesture(then - 0.5, then)), Now(then + 0.02, 2.02))


@pytest.mark.parametrize(("origin", "reply"), [("live", "no answer"), ("replay", "yes")])
def test_a_replay_answers_only_where_there_is_no_live_person(origin, reply):
    assert outcome(gestures=[(0.6, 1, "nod", 0, "replay")], origin=origin).reply == reply


def test_the_answer_from_a_replayed_verdict_says_that_it_is_replayed():
    question, replayed = Question(Now(ASKED, 0)), verdict(gesture(ASKED + 1, ASKED + 2))
    replayed.origin = "replay"
    question.note(replayed, Now(ASKED + 2, 2))
    assert question.decide(Now(ASKED + 2, 2)).gesture.origin == "replay"


def test_a_replayed_nod_that_comes_before_the_first_live_pose_is_no_answer():
    question = Question(Now(ASKED, 0), ASKED - 5, timeout_s=1)
    assert (
        question.note(verdict(gesture(ASKED - 1, ASKED, "nod", 0, "replay")), Now(ASKED, 0)) is None
    )
    assert question.decide(Now(ASKED, 0)) is None
    question.note(poses(0, 0), Now(ASKED + 0.1, 0.1))
    assert question.decide(Now(ASKED + 1, 1)).reply == "nobody visible"


STARVED = {"needs": ["pose.tracker"], "outputs": {"gesture.nod": Flow(count=0, rate_hz=0)}}
FAULTS = {
    "long dead": lambda time_s: report(600 + time_s),
    "just dead": report,
    "dies early": lambda time_s: time_s < 1 and recap(),
    "dies late": lambda time_s: time_s < 4.5 and recap(),
    "freezes for a while": lambda time_s: not 1 < time_s < 4 and recap(),
    "restarts": lambda t: recap() if t < 1 else t > 2 and recap("b", t - 2),
    "starts late": lambda time_s: time_s > 3 and recap("b", time_s - 3),
    "starves": lambda _: beat("nod", run="a", **STARVED),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_detector_that_misses_part_of_the_wait_gives_an_error(fault):
    with pytest.raises(DetectorDownError, match="nod"):
        outcome(signs=FAULTS[fault])


@pytest.mark.parametrize("signs", [lambda _: recap(), lambda _: beat("broker")])
def test_a_running_detector_gives_no_error_with_or_without_signs_of_life(signs):
    assert outcome(signs=signs).reply == "no answer"


def test_a_replacement_without_heartbeats_takes_the_place_of_a_dead_detector():
    assert outcome(signs=FAULTS["long dead"], gestures=[(1.6, 2)]).reply == "yes"
    assert outcome(signs=FAULTS["long dead"], gestures=[(-1, 2)]).reply == "no answer"
