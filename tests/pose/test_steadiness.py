import math

import numpy as np
import pytest

from headcue.bench import scenes
from headcue.bench.accuracy import Clip, errors_deg, gestures_in, load_biwi
from headcue.bench.accuracy import run_default_engine as follow
from headcue.bench.figures import Bench
from headcue.bench.scan import ScanHead
from headcue.pose import PoseEstimator


def nod_gain_and_lag(head, rate_hz):
    clip, _ = scenes.acted(head, scenes.nodding(2, rate_hz), seconds=1)
    return scenes.gain_and_lag_ms(follow(clip).angles_deg[:, 1], clip.times_s, 2, rate_hz)


def test_a_frozen_face_does_not_jitter(person):
    assert follow(scenes.frozen(person.render(), 2)).angles_deg[:, 1].std() < 0.06


@pytest.mark.parametrize("rate_hz", [2, 5])
def test_a_small_nod_keeps_its_size_and_its_time(scan, rate_hz):
    gain, lag_ms = nod_gain_and_lag(scan, rate_hz)
    assert gain == pytest.approx(1, abs=0.05)
    assert abs(lag_ms) < 10


def test_thick_glasses_do_not_shrink_a_nod(data):
    head = ScanHead(data / "models3d/lee_perry_smith")
    scenes.put_on_glasses(head)
    assert nod_gain_and_lag(head, 2)[0] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("name", scenes.OCCLUDERS)
def test_something_sliding_over_a_face_does_not_drag_it(person, name):
    image = person.render()
    (face,) = PoseEstimator().process_still(image)
    clip = scenes.occluded(image, face, name)
    assert follow(clip).max_deviation_deg < 1.5
    assert gestures_in(clip) == []


@pytest.mark.parametrize("name", scenes.EXPRESSIONS)
def test_an_expression_is_not_a_change_of_pitch(person, name):
    image, estimator = person.render(), PoseEstimator()
    estimator.process_still(image)
    assert (
        np.ptp(
            follow(scenes.with_expression(image, estimator.landmarks()[0], name)).angles_deg[:, 1]
        )
        < 1
    )


def test_lamps_that_flicker_under_a_rolling_shutter_make_no_nod(person):
    image, rows = person.render(), np.arange(480)[:, None, None]
    bands = (1 + 0.06 * np.sin(rows / 40 + 0.7 * n) for n in range(45))
    clip = scenes.noisy((image * band).clip(0, 255).astype(np.uint8) for band in bands)
    assert follow(clip).max_deviation_deg < 1
    assert gestures_in(clip) == []


def test_a_shaking_camera_does_not_turn_the_head(person):
    image = person.render(place_mm=(0, 0, 800))
    shifts = [round(45 * math.sin(n / 2)) for n in range(45)]  # up to 22 px a frame
    estimator = PoseEstimator(hfov_deg=10)  # so that a shift hardly changes the viewing ray
    clip = scenes.noisy(np.roll(image, shift, 0) for shift in shifts)
    pitch = [estimator.process(*frame)[0].pitch_deg for frame in zip(*clip, strict=True)]
    assert np.ptp(pitch) < 2.5


def test_a_profile_is_followed_where_the_network_gives_up(scan):
    clip, _ = scenes.acted(scan, lambda s: (80 * math.sin(s * 1.5), 0, 0), seconds=2, fps=20)
    yaw = follow(clip).angles_deg[:, 0]
    assert yaw.max() > 60
    assert yaw[-1] == pytest.approx(80 * math.sin(1.95 * 1.5), abs=8)


def test_real_turns_are_followed_throughout(data, tmp_path):
    clip, truth = load_biwi(Bench(data, tmp_path, None))
    assert errors_deg(follow(clip).rotations, truth).mean() < 4
    at_ten_a_second = Clip(clip.frames[::3], clip.times_s[::3])
    assert errors_deg(follow(at_ten_a_second).rotations, truth[::3]).mean() < 6
