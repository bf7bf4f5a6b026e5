import numpy as np
import pytest

from headcue.evaluation.scoring import tally_events
from headcue.formats.events import Event
from headcue.formats.labels import Label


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


def test_agreement_is_what_counting_frames_gives():
    labels = [Label("nod", 10, 12), Label("nod", 20, 21), Label("nod", 40, 41)]
    spans_s = [(9.5, 10.1), (10.2, 12.6), (20.4, 21), (30, 31)]
    events = [Event("nod", 0, start_s, start_s, end_s, 1) for start_s, end_s in spans_s]
    tally, frames_s = tally_events(events, labels, "nod", 50), np.arange(0.005, 50, 0.01)
    one, other = (
        np.any([(x.start_s < frames_s) & (frames_s < x.end_s) for x in marks], axis=0)
        for marks in (labels, events)
    )
    chance = one.mean() * other.mean() + (~one).mean() * (~other).mean()
    assert tally.kappa == pytest.approx(((one == other).mean() - chance) / (1 - chance))
    assert tally.overlap == pytest.approx((one & other).sum() / (one | other).sum())
    assert (tally.start_error_s, tally.end_error_s) == pytest.approx((0.3, 0.3))
