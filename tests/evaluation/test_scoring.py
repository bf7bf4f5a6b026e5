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


def test_labels_that_name_a_face_are_hit_only_by_it():
    labels = [Label("nod", 10, 11, face_id=1)]
    assert [tally_events(announced(10.5, face_id=i), labels, "nod", 60).hits for i in (0, 1)] == [
        0,
        1,
    ]
