"""The kernels against plain references."""

from functools import cache

import numpy as np
import pytest
from scipy.signal import savgol_filter

from headcue.evaluation.scoring import tally_events
from headcue.formats.events import Event
from headcue.formats.labels import Label
from headcue.nod.dtw import Matcher
from headcue.nod.learned import FEATURE_STATE, OUTPUTS, features
from headcue.nod.velocity import SLOPE_TAPS, Resampler, slopes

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


def announced(*times_s, kind="nod", face_id=0):
    return [Event(kind, face_id, time_s - 0.5, time_s, time_s + 0.5, 1) for time_s in times_s]


@pytest.mark.parametrize(
    ("times_s", "delays_s", "false_alarms"),
    [
        ([9.9], [-0.1], 0),
        ([9.89], [], 1),
        ([11.5], [1.5], 0),
        ([10.2, 10.6], [0.2], 1),
        ([10.2, 11.45], [0.2, -0.05], 0),
        ([13.01], [], 1),
    ],
)
def test_a_label_is_hit_by_the_first_unused_announcement(times_s, delays_s, false_alarms):
    labels = [Label("nod", 10, 11), Label("nod", 11.5, 12.5), Label("other", 13, 14)]
    tally = tally_events(announced(*times_s) + announced(12, kind="shake"), labels, "nod", 120)
    assert tally.delays_s == pytest.approx(delays_s)
    assert tally.false_a_minute == false_alarms / 2


def test_the_papers_measure_counts_events_for_positives_and_time_for_negatives():
    labels = [Label("nod", 10, 11), Label("nod", 20, 21)]
    tally = tally_events(announced(9.75, 30), labels, "nod", 102)
    assert (tally.recall, tally.overlap_recall) == (0, 0.5)
    assert tally.true_negative_rate == pytest.approx(1 - 1.75 / 100)


def test_labels_that_name_a_face_are_hit_only_by_it():
    labels = [Label("nod", 10, 11, face_id=1)]
    assert [tally_events(announced(10.5, face_id=i), labels, "nod", 60).hits for i in (0, 1)] == [
        0,
        1,
    ]
