"""The kernels against plain references."""

from functools import cache

import numpy as np
import pytest
from scipy.signal import savgol_filter

from headcue.arrays import Interpreted
from headcue.config.nod import NodSettings
from headcue.messages.gesture import Gesture
from headcue.nod import storage
from headcue.nod.detector import Detector
from headcue.nod.dtw import Matcher
from headcue.nod.learned import FEATURE_STATE, OUTPUTS, features
from headcue.nod.velocity import SLOPE_TAPS, Resampler, slopes
from support.motion import frames, swinging, times

NOD = np.sin(np.linspace(0, 2 * np.pi, 12))


def test_slopes_are_the_savitzky_golay_derivative():
    steps = np.random.default_rng(0).normal(size=60)
    expected = savgol_filter(np.cumsum(steps), 9, 2, deriv=1)[4:-4]
    assert slopes(steps, np.zeros(SLOPE_TAPS))[8:] == pytest.approx(expected)


def test_resampling_interpolates_and_never_looks_ahead():
    times_s = np.cumsum(np.random.default_rng(0).uniform(0.01, 0.1, 50))
    poses = np.column_stack([times_s, np.sin(5 * times_s), 0 * times_s, 0 * times_s])
    resampler = Resampler(30, poses[0])
    steps, rows = resampler.push(poses[1:])
    due_s = np.array([resampler.time_s(sample) for sample in range(len(rows))])
    expected = np.interp(due_s, times_s, poses[:, 1]) - poses[0, 1]
    assert np.cumsum(steps[:, 0]) == pytest.approx(expected, abs=0.011)
    assert (due_s <= times_s[rows + 1] + 0.002).all()


def test_matching_is_equation_two_with_the_slope_limit_and_normalisation():
    signal = np.tile(NOD, 4) * 0.8 + np.random.default_rng(0).normal(0, 0.3, 48)

    @cache
    def cell(i, j):
        """The cost, and the path's moves."""
        if j < 0:
            return np.inf, ""
        if i == 0:
            return abs(signal[j] - NOD[0]), ""
        options = [(cell(i - 1, j - 1), "d"), (cell(i, j - 1), "h"), (cell(i - 1, j), "v")]
        allowed = [(c, path + m) for (c, path), m in options if m == "d" or path[-2:] != 2 * m]
        cost, path = min(allowed, key=lambda option: option[0])
        return cost + abs(signal[j] - NOD[i]), path

    costs, lengths = Matcher(NOD, 0.0).push(signal, np.zeros(48))
    compared = [j for j in range(11, 48) if np.isfinite(costs[j])]
    assert len(compared) > 25
    for j in compared:
        cost, path = cell(11, j)
        assert costs[j] == pytest.approx(cost / 12 / signal[j - 11 : j + 1].std())
        assert lengths[j] == 1 + len(path.replace("v", ""))


def test_a_match_resets_the_costs():
    signal = np.concatenate([np.zeros(12), NOD, np.zeros(12)])
    never, once = (
        Matcher(NOD, threshold).push(signal, np.zeros(36))[0] for threshold in (0.0, 0.3)
    )
    assert (never < 0.3).sum() > 1
    assert (once < 0.3).sum() == 1


@pytest.mark.slow
def test_the_shipped_kernel_computes_what_was_trained():
    torch = pytest.importorskip("torch")
    from headcue.training.gestures.member import Member, exported

    torch.manual_seed(0)
    members, steps = [Member(), Member()], np.random.default_rng(0).normal(size=(300, 2))
    inputs = torch.from_numpy(features(steps, np.zeros(FEATURE_STATE)))
    each = [member.forward(inputs[None])[0, :, :OUTPUTS].detach().numpy() for member in members]
    outputs = exported(members).scorer(0.5).outputs(steps)
    assert outputs == pytest.approx(np.mean(each, axis=0), abs=1e-4)


def test_the_detector_finds_the_same_gestures_without_the_compiler(monkeypatch):
    t = times(8)
    poses = list(frames(t, pitch=swinging(t, 1), yaw=swinging(t, 5, 20)))

    def found():
        messages = Detector(storage.load(NodSettings()), 0.5).interleave(poses)
        return [message.model_dump() for message in messages if isinstance(message, Gesture)]

    compiled = found()
    monkeypatch.setattr(Interpreted, "chosen", True)
    assert {gesture["kind"] for gesture in compiled} == {"nod", "shake"}
    assert found() == [pytest.approx(gesture, abs=1e-3) for gesture in compiled]
