"""Gestures as `annotate` finds and measures them."""

import numpy as np
import pytest

from headcue.evaluation.labelled_files import labelled_files
from headcue.evaluation.recordings import read_recording
from headcue.evaluation.report import Report, add_scores
from headcue.geometry.camera import Camera
from headcue.messages.pose import Poses
from headcue.nod import storage
from headcue.offline import hindsight
from headcue.offline.people import Tracks
from headcue.pose import PoseEstimator
from headcue.synthetic.person import SyntheticPerson
from support.motion import conversation, detected, frames, moving, settings, swinging, times


def reviewed(poses, **nod):
    return hindsight.review_gestures(poses, settings(**nod), Tracks())


def shaking(times_s, start_s, size_deg, tempo_hz, cycles):
    return size_deg / 2 * np.sin(2 * np.pi * np.clip((times_s - start_s) * tempo_hz, 0, cycles))


@pytest.mark.parametrize("cycles", [1, 3, 30])
@pytest.mark.parametrize(("size_deg", "tempo_hz"), [(2, 3), (-3, 5), (-10, 2), (30, 0.6)])
def test_a_nod_is_found_once_from_its_start_to_its_end(size_deg, tempo_hz, cycles):
    t = times(5 + cycles / tempo_hz)
    (nod,) = reviewed(frames(t, pitch=swinging(t, 3, size_deg, tempo_hz, cycles)))
    assert (nod.kind, nod.first_direction) == ("nod", "down" if size_deg > 0 else "up")
    assert (nod.start_s, nod.end_s) == pytest.approx((3, 3 + cycles / tempo_hz), abs=0.22)
    assert nod.start_s <= nod.detected_s <= nod.end_s


@pytest.mark.parametrize("find", [reviewed, detected])
def test_a_slow_gesture_has_its_first_direction_though_it_is_noticed_late(find):
    t = times(20)
    nod, shake = find(frames(t, shaking(t, 12, -30, 0.6, 3), swinging(t, 3, -20, 0.6, 2)))
    assert (nod.first_direction, shake.first_direction) == ("up", "right")


def test_looks_glances_tilts_and_jitter_are_no_gestures():
    t = times(40)
    roll = swinging(t, 15, 25, 1.3, 3)
    yaw = moving(t, 2, 30, 0.5) + swinging(t, 10, 20, 1.2, 1) + 0.3 * roll
    pitch = moving(t, 6, 20, 0.4) + 0.25 * roll
    assert reviewed(frames(t, yaw, pitch, roll, jitter_deg=0.3)) == []


@pytest.mark.parametrize("detector", ["learned", "dtw"])
def test_working_in_windows_changes_nothing(monkeypatch, detector):
    poses, labels = conversation(120)
    whole = reviewed(poses, detector=detector)
    monkeypatch.setattr(hindsight, "WINDOW_S", 12.7)
    parts = reviewed(poses, detector=detector)
    assert [g.kind for g in parts] == [g.kind for g in whole] == [x[0] for x in labels]
    assert [g.end_s for g in parts] == pytest.approx([g.end_s for g in whole], abs=0.05)


def test_hindsight_does_better_than_live_on_natural_conversation(data):
    """The model was fitted to these people, so this guards the code, and is no estimate."""
    recordings = [read_recording(file, settings()) for file in labelled_files(data / "nomco")[::2]]
    reports = [Report("sensitivity", (), 0.5) for _ in range(2)]
    for report, looks_back in zip(reports, (False, True), strict=True):
        add_scores(report, storage.load(settings().nod), recordings, looks_back)
    live, later = (report.overall("nod") for report in reports)
    assert later.f1 > live.f1 + 0.02
    assert np.mean(later.end_errors_s) < np.mean(live.end_errors_s)


@pytest.mark.parametrize(
    ("direction", "size_deg", "tempo_hz"),
    [("down", 12, 2), ("up", -6, 3), ("left", 24, 1.5), ("right", -16, 2.5)],
)
def test_kinematics_are_those_of_a_rendered_head(direction, size_deg, tempo_hz):
    t, is_nod = times(1.6 + 3 / tempo_hz), direction in ("up", "down")
    angles_deg = (swinging if is_nod else shaking)(t, 1, size_deg, tempo_hz, 3)
    person, camera, engine = SyntheticPerson(), Camera.with_hfov(320, 240, 65), PoseEstimator()
    poses = []
    for time_s, angle_deg in zip(t, angles_deg, strict=True):
        turn = (0, angle_deg) if is_nod else (angle_deg, 0)
        faces = engine.process(person.render(*turn, place_mm=(0, 0, 450), camera=camera), time_s)
        poses.append(Poses(stamp=time_s, time_s=time_s, faces=faces))
    for (gesture,) in (reviewed(poses), detected(poses)):
        speed = gesture.peak_speed_deg_s / (np.pi * abs(size_deg) * tempo_hz)
        assert gesture.first_direction == direction
        assert gesture.frequency_hz == pytest.approx(tempo_hz, rel=0.05)
        assert speed == pytest.approx(1, abs=0.12)
