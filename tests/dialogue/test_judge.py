"""Which gestures are answers, with the shipped models."""

import numpy as np
import pytest

from headcue.dialogue.judge import Judge
from headcue.evaluation.answers import AnswerTally
from headcue.evaluation.labelled_files import files_with_any_labels
from headcue.evaluation.recordings import read_recording
from headcue.messages.gesture import Gesture
from headcue.nod import storage
from headcue.nod.detector import Detector
from headcue.offline.gestures import judge_gestures
from headcue.offline.inputs import read_poses
from support.motion import frames, hidden, moving, settings, swinging, times, together

T = times(8)


def verdicts(messages):
    judge = Judge()
    return [verdict for message in messages for verdict in judge.add(message)] + judge.close()


def announced(poses):
    return list(Detector(storage.load(settings().nod), 0.5).interleave(poses))


def by_a_stranger(poses, kind="nod", start_s=4.0, detected_s=4.5, face_id=0, late_frames=0):
    """With one announcement, and no end."""
    gesture = Gesture(
        stamp=1000 + detected_s, run="theirs", id="a", kind=kind, face_id=face_id,
        start_s=start_s, detected_s=detected_s, confidence=1,
    )  # fmt: skip
    at = round(30 * detected_s) + 1 + late_frames
    return [*poses[:at], gesture, *poses[at:]]


@pytest.mark.parametrize("rate_hz", [10, 30, 60])
@pytest.mark.parametrize(
    ("axis", "size_deg", "tempo_hz", "cycles"),
    [("pitch", 8, 1.5, 1), ("pitch", -10, 2, 1), ("pitch", 6, 2, 3), ("pitch", 25, 0.7, 1),
     ("yaw", 12, 1.5, 2), ("yaw", 41, 1, 2)],
)  # fmt: skip
def test_a_clear_gesture_is_accepted_once_and_promptly(axis, size_deg, tempo_hz, cycles, rate_hz):
    t = times(8, rate_hz)
    found = verdicts(announced(frames(t, **{axis: swinging(t, 4, size_deg, tempo_hz, cycles)})))
    (accepted,), (final,) = ([v for v in found if getattr(v, f)] for f in ("accepted", "final"))
    assert accepted.time_s - accepted.gesture.start_s < 1.15
    assert final is found[-1]
    assert (final.probability > 0.9, final.doubt) == (True, None)


@pytest.mark.parametrize(
    ("kind", "motion", "doubt"),
    [
        ("nod", {"pitch": swinging(T, 4, 2.5, cycles=1)}, "too small or slow"),
        ("nod", {"pitch": swinging(T, 4, 2.5, cycles=4), "jitter_deg": 0}, "too small or slow"),
        ("nod", {}, "too small or slow"),
        ("nod", {"pitch": swinging(T, 4, 8), "roll": swinging(T, 4.1, 12, 1.3)}, "off its axis"),
        ("shake", {"yaw": swinging(T, 4, 30, 1.25, cycles=1)}, "too few swings"),
        ("nod", {"pitch": swinging(T, 4), "yaw": 60}, "turned away"),
        ("nod", {"pitch": swinging(T, 4), "face_id": 3}, "not seen"),
    ],
)
def test_whatever_a_detector_announces_the_motion_decides(kind, motion, doubt):
    found = verdicts(by_a_stranger(frames(T, **motion), kind))
    assert not any(verdict.accepted for verdict in found)
    assert [verdict.doubt for verdict in found if verdict.final] == [doubt]


def test_the_same_shake_is_less_probable_amid_other_motion():
    restless = 6 * np.sin(5 * T) * (T < 3.77)
    calm, lively = (
        verdicts(by_a_stranger(frames(T, swinging(T, 4, 7), roll=roll), "shake"))[-1].probability
        for roll in (0, restless)
    )
    assert (1 - lively) > 5 * (1 - calm)


def test_a_bystanders_nod_is_judged_but_not_accepted():
    nodder = frames(T, -20, swinging(T, 4), face_id=1, x_mm=350, z_mm=1000)
    found = verdicts(announced(together(frames(T, z_mm=600), nodder)))
    assert not any(verdict.accepted or verdict.by_addressee for verdict in found)
    assert (found[-1].probability > 0.9, found[-1].doubt) == (True, "not the addressee")


def peer(start_s, z_mm):
    return frames(T, -15, swinging(T, start_s, cycles=4), face_id=1, x_mm=300, z_mm=z_mm)


NOT_THEIR_TURN = {
    "shakes at someone else, and turns back": lambda: frames(
        T, 55 - moving(T, 5, 55, 0.5) - swinging(T, 4, 20), z_mm=600
    ),
    "nods at someone else, and turns back": lambda: frames(
        T, 45 - moving(T, 4.8, 20, 0.6), swinging(T, 4, cycles=5), z_mm=600
    ),
    "nods, and then succeeds the addressee": lambda: together(
        hidden(frames(T, z_mm=600), 3, 9), peer(3.5, 650)
    ),
    "nods behind someone who has just come": lambda: together(
        hidden(frames(T, z_mm=600), 0, 4.3), peer(4, 1100)
    ),
}


@pytest.mark.parametrize("scene", NOT_THEIR_TURN)
def test_a_gesture_made_as_a_bystander_does_not_become_an_answer(scene):
    found = verdicts(announced(NOT_THEIR_TURN[scene]()))
    assert max(verdict.probability for verdict in found) > 0.75
    assert not any(verdict.accepted for verdict in found)


def test_someone_who_turns_back_or_steps_in_front_can_answer_at_once():
    nod = swinging(T, 4.4, cycles=1)
    returning = frames(T, moving(T, 1, 60, 0.4) - moving(T, 3.4, 60, 0.4), nod, z_mm=600)
    arriving = together(hidden(frames(T, 0, nod, z_mm=600), 0, 4.3), peer(99, 1100))
    for poses in (returning, arriving):
        assert [v.gesture.face_id for v in verdicts(announced(poses)) if v.accepted] == [0]


@pytest.mark.parametrize("absurd", ["nanoseconds", "roll", "announcement"])
def test_absurd_values_get_a_last_verdict_and_give_no_answer(absurd):
    messages = by_a_stranger(frames(T, pitch=swinging(T, 4)))
    for index, message in enumerate(messages):
        if isinstance(message, Gesture):
            if absurd == "nanoseconds":
                message.start_s = message.detected_s = 1.7e18
            elif absurd == "announcement":
                message.stamp, message.detected_s = 1e308, -1e308
        elif absurd == "nanoseconds":
            message.time_s += 1.7e18
        elif absurd == "roll":
            message.faces[0].roll_deg = 1e308 * (-1) ** index
    found = verdicts(messages)
    assert found[-1].final
    assert not any(verdict.accepted for verdict in found)


def test_verdicts_do_not_depend_on_how_late_the_announcement_arrives():
    poses = frames(T, pitch=swinging(T, 4, 6, 1))
    prompt, late = (verdicts(by_a_stranger(poses, late_frames=n)) for n in (0, 25))
    assert any(verdict.accepted for verdict in prompt)
    assert late == prompt


def test_a_detector_that_announces_only_at_the_end_is_served():
    found = verdicts(by_a_stranger(frames(T, pitch=swinging(T, 4, cycles=3)), detected_s=5.8))
    assert [verdict.time_s for verdict in found if verdict.accepted] == pytest.approx([5.8])


def test_a_face_lost_just_after_its_nod_still_gets_its_verdict():
    found = verdicts(announced(hidden(frames(T, pitch=swinging(T, 4, cycles=1)), 4.65, 99)))
    assert [(verdict.accepted, verdict.final) for verdict in found] == [
        (True, False),
        (False, True),
    ]


def test_filmed_answers_are_taken_for_what_they_are(data):
    clips = sorted((data / "videos").glob("*answers/*.mp4"))
    assert len(clips) == 10
    for clip in clips:
        judged = judge_gestures(read_poses(clip, settings()), settings())
        taken = [gesture.kind for gesture, answer_s in judged if answer_s is not None]
        assert taken[:1] == [clip.stem.partition("_")[2]], clip.name


@pytest.mark.slow
@pytest.mark.parametrize(
    ("folder", "most_yes", "most_any"),
    [("videos/talking", 0.03, 0.08), ("videos/silent", 0, 0), ("nomco", 0.03, 0.06)],
)
def test_people_who_are_not_answering_seldom_give_a_reply(data, folder, most_yes, most_any):
    """The model was fitted to them, so this guards against a change for the worse."""
    tally = AnswerTally()
    for file in files_with_any_labels(data / folder):
        recording = read_recording(file, settings(), Judge())
        tally.add(recording.judged, file.labels, recording.span_s)
    replies = tally.false_replies
    assert len(replies) > 10
    assert replies.count("nod") <= most_yes * len(replies)
    assert len(replies) - replies.count(None) <= most_any * len(replies)
