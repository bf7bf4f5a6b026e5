"""What counts as a nod or a shake, with the shipped models."""

import numpy as np
import pytest

from headcue.evaluation.labelled_files import labelled_files, read_labels
from headcue.evaluation.recordings import read_recording
from headcue.evaluation.report import Report, add_scores
from headcue.formats.pose_table import read_pose_table
from headcue.geometry.angles import head_angles, head_rotation
from headcue.nod import storage
from headcue.nod.learned import RATE_HZ
from headcue.nod.scorer import TRIGGER
from headcue.synthetic.demo import ACTS, LENGTH_S, angles_at
from support.motion import (
    conversation,
    detected,
    filmed,
    frames,
    kinds,
    moving,
    settings,
    swinging,
    times,
)

both_detectors = pytest.mark.parametrize("detector", ["learned", "dtw"])


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("start_s", [0.1, 3])
@pytest.mark.parametrize(
    ("size_deg", "tempo_hz"), [(2, 1.5), (2, 3), (3, 6), (10, 0.5), (10, 2), (40, 0.5), (40, 2)]
)
def test_nods_of_every_size_and_tempo_are_found_once(size_deg, tempo_hz, start_s, sign):
    t = times(start_s + 3 / tempo_hz + 2)
    pitch = swinging(t, start_s, sign * size_deg, tempo_hz, cycles=3)
    (nod,) = detected(frames(t, pitch=pitch))
    assert nod.kind == "nod"
    assert start_s < nod.detected_s < start_s + 3 / tempo_hz + 0.5


@pytest.mark.parametrize("rate_hz", [10, 15, 30, 60])
def test_gestures_are_measured_alike_at_any_frame_rate(rate_hz):
    t = times(9, rate_hz)
    found = detected(frames(t, swinging(t, 5, 20, 1.5, 2), swinging(t, 1, 12, 1.5, 3)))
    assert [(g.kind, g.cycles) for g in found] == [("nod", 3), ("shake", 2)]
    spans_s = [time_s for g in found for time_s in (g.start_s, g.end_s)]
    assert spans_s == pytest.approx([1, 3, 5, 6.33], abs=0.3)
    assert [g.amplitude_deg for g in found] == pytest.approx([12, 20], rel=0.1)


@both_detectors
def test_uninterrupted_nodding_is_one_gesture(detector):
    t = times(24)
    (nod,) = detected(frames(t, pitch=swinging(t, 1, cycles=40)), detector=detector)
    assert nod.cycles == pytest.approx(40, abs=1)


@pytest.mark.parametrize("prototypes", ["clustered", "single"])
def test_dtw_tells_nods_from_shakes(prototypes):
    poses, labels = conversation()
    assert kinds(poses, detector="dtw", prototypes=prototypes) == [label[0] for label in labels]


@both_detectors
@pytest.mark.parametrize("jitter_deg", [0, 0.05, 0.3, 0.75])
def test_jitter_is_no_gesture(detector, jitter_deg):
    assert kinds(frames(times(120), jitter_deg=jitter_deg), detector=detector) == []


@both_detectors
@pytest.mark.parametrize("size_deg", [8, 30, -20])
@pytest.mark.parametrize("length_s", [0.3, 1.2])
def test_a_look_that_stays_is_no_gesture(detector, size_deg, length_s):
    t = times(10)
    poses = frames(t, moving(t, 6, size_deg, length_s), moving(t, 1, size_deg, length_s))
    assert kinds(poses, detector=detector) == []


@pytest.mark.parametrize("size_deg", [5, -12, 20, -45])
@pytest.mark.parametrize("length_s", [0.5, 0.8, 1.5])
def test_a_glance_aside_and_back_is_no_gesture(size_deg, length_s):
    t = times(6)
    assert kinds(frames(t, swinging(t, 2, size_deg, 1 / length_s, cycles=1))) == []


@both_detectors
@pytest.mark.parametrize("cycles", [1, 3])
@pytest.mark.parametrize("size_deg", [12, -30])
def test_a_tilt_to_the_shoulder_is_no_gesture(detector, size_deg, cycles):
    t = times(7)
    roll = swinging(t, 2, size_deg, 1.3, cycles)  # necks and pose engines mix in the other axes
    assert kinds(frames(t, 0.3 * roll, 0.25 * roll, roll), detector=detector) == []


@both_detectors
@pytest.mark.parametrize("neck_mm", [0, 100])
@pytest.mark.parametrize(("size_deg", "tempo_hz"), [(1, 4), (3, 3), (12, 1.5)])
def test_a_camera_that_turns_makes_no_gesture(detector, size_deg, tempo_hz, neck_mm):
    t = times(8)
    camera = swinging(t, 1, size_deg, tempo_hz, 3), swinging(t, 4, size_deg, tempo_hz, 3)
    assert kinds(filmed(frames(t), *camera, neck_mm), detector=detector) == []


def test_a_nod_is_found_under_a_hand_held_camera():
    t = times(8)
    camera = 2 * np.sin(9 * t) + 3 * np.sin(2 * t), 1.5 * np.sin(13 * t) + 2 * np.sin(3 * t)
    (nod,) = detected(filmed(frames(t, pitch=swinging(t, 4)), *camera))
    assert (nod.kind, round(nod.start_s)) == ("nod", 4)


def test_a_body_that_bounces_makes_no_gesture():
    t = times(6)
    assert kinds(frames(t, y_mm=swinging(t, 1, 50, cycles=5), z_mm=600)) == []


def test_the_shipped_model_holds_its_floor_on_natural_conversation(data):
    """It was fitted to these people, so this guards the file and the code, and is no estimate."""
    report = Report("sensitivity", (), 0.5)
    recordings = (read_recording(file, settings()) for file in labelled_files(data / "nomco"))
    add_scores(report, storage.load(settings().nod), recordings)
    nods, shakes = report.overall("nod"), report.overall("shake")
    assert (nods.labels, shakes.labels) == (613, 228)
    assert nods.f1 > 0.55
    assert nods.false_a_minute < 2.5
    assert nods.median_delay_s < 0.4
    assert shakes.f1 > 0.5


def test_an_hour_of_stillness_leaves_the_network_alert():
    scorer, t = storage.load(settings().nod).scorer(0.5), times(3, RATE_HZ)
    assert scorer.push(np.zeros((3600 * round(RATE_HZ), 2)))[..., TRIGGER].max() < 1
    steps_deg = np.diff([swinging(t, 1, 3), 0 * t]).T.copy()
    assert scorer.push(steps_deg)[:, 0, TRIGGER].max() > 1


@both_detectors
@pytest.mark.parametrize("rate_hz", [30, 60])
@pytest.mark.parametrize("size_deg", [5, -14, 25, 40])
def test_a_pose_that_jumps_for_one_frame_is_no_gesture(detector, rate_hz, size_deg):
    t = times(8, rate_hz)
    spikes = [size_deg * (np.arange(len(t)) == second * rate_hz) for second in (2, 5)]
    assert kinds(frames(t, *spikes), detector=detector) == []


def test_walking_is_no_gesture():
    t = times(30)
    assert kinds(frames(t, 1.5 * np.sin(np.pi * 1.8 * t), np.sin(2 * np.pi * 1.8 * t))) == []


@both_detectors
@pytest.mark.parametrize("camera", [(0, 45, 0), (0, 0, 90), (0, 0, 180)])
def test_motion_is_taken_about_the_heads_own_axes(detector, camera):
    """A high camera, one on its side, and one upside down."""
    t = times(12)
    yaw = moving(t, 1, 50, 0.6) - moving(t, 3, 100, 0.7) + moving(t, 5, 50, 0.6)
    turns = zip(yaw, swinging(t, 9), strict=True)
    seen = [head_angles(head_rotation(*camera) @ head_rotation(y, p, 0)) for y, p in turns]
    (nod,) = detected(frames(t, *np.transpose(seen)), detector=detector)
    assert nod.kind == "nod"
    assert nod.detected_s > 9


def test_the_demo_is_read_as_it_is_scripted():
    t = times(LENGTH_S)
    assert kinds(frames(t, *np.transpose([angles_at(x) for x in t]))) == [a.kind for a in ACTS]


@both_detectors
def test_sensitivity_finds_more(data, detector):
    poses = list(read_pose_table(data / "nomco/F3_with_M5.csv"))
    low, usual, high = (
        len(kinds(poses, detector=detector, sensitivity=s)) for s in (0.1, 0.5, 0.7)
    )
    assert low < usual < high


@pytest.mark.parametrize("every", [1, 2, 3])
@pytest.mark.parametrize("name", ["slow_nods", "slow_shakes"])
def test_real_slow_gestures_give_one_event_each(data, name, every):
    found = detected(list(read_pose_table(data / f"motion/{name}.csv"))[::every])
    labels = read_labels(data / f"motion/{name}.labels.csv")
    assert [gesture.kind for gesture in found] == [label.kind for label in labels]
    assert all(x.start_s < g.detected_s < x.end_s for g, x in zip(found, labels, strict=True))
