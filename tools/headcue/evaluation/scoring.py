"""Announcements against labels: by the moment of announcement, and by the paper's measure."""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from headcue.arrays import Array, kernel
from headcue.formats.events import Event
from headcue.formats.labels import Label

EARLY_S, LATE_S = 0.1, 0.5
"""An announcement hits a label from this long before its start to this long after its end."""


@dataclass(frozen=True)
class Tally:
    """Counts for one kind of gesture, which add up over files and people."""

    labels: int = 0
    false_alarms: int = 0
    delays_s: tuple[float, ...] = ()
    """One for each hit."""
    seconds: float = 0.0
    overlapped: int = 0
    """Labels that any event overlaps. This and the next two are the paper's measure (IV-B)."""
    negative_s: float = 0.0
    false_s: float = 0.0
    """The part of `negative_s`, the time outside labels, that lies inside events."""

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(**{name: own + getattr(other, name) for name, own in vars(self).items()})

    @property
    def hits(self) -> int:
        return len(self.delays_s)

    @property
    def precision(self) -> float:
        return _ratio(self.hits, self.hits + self.false_alarms)

    @property
    def recall(self) -> float:
        return _ratio(self.hits, self.labels)

    @property
    def f1(self) -> float:
        return _ratio(2 * self.hits, self.hits + self.false_alarms + self.labels)

    @property
    def false_a_minute(self) -> float:
        return _ratio(60 * self.false_alarms, self.seconds)

    @property
    def median_delay_s(self) -> float:
        return statistics.median(self.delays_s) if self.delays_s else math.nan

    @property
    def overlap_recall(self) -> float:
        return _ratio(self.overlapped, self.labels)

    @property
    def true_negative_rate(self) -> float:
        return 1 - _ratio(self.false_s, self.negative_s)


def total(tallies: Iterable[Tally]) -> Tally:
    return sum(tallies, Tally())


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


@kernel
def hit_delays(detected_s: Array, spans_s: Array) -> Array:
    """The delay of each label that is hit: by the first announcement in reach that is unused.

    `detected_s` is (announcements,) and `spans_s` (labels, 2), both in rising order.
    """
    delays_s, hits, unused = np.empty(len(spans_s)), 0, 0
    for start_s, end_s in spans_s:
        while unused < len(detected_s) and detected_s[unused] < start_s - EARLY_S - 1e-9:
            unused += 1
        if unused < len(detected_s) and detected_s[unused] <= end_s + LATE_S + 1e-9:
            delays_s[hits] = detected_s[unused] - start_s
            hits += 1
            unused += 1
    return delays_s[:hits]


def spans(items: Iterable[Label | Event]) -> Array:
    """(n, 2) starts and ends, in rising order."""
    return np.array(sorted((item.start_s, item.end_s) for item in items), float).reshape(-1, 2)


def tally_announcements(detected_s: Array, labelled_s: Array, seconds: float) -> Tally:
    """Without the paper's measure, for searches that know only the announcements' times."""
    delays_s = hit_delays(detected_s, labelled_s)
    false_alarms = len(detected_s) - len(delays_s)
    return Tally(len(labelled_s), false_alarms, tuple(delays_s.tolist()), seconds)


def tally_events(
    events: Sequence[Event], labels: Sequence[Label], kind: str, seconds: float
) -> Tally:
    """For one file, `seconds` long. Labels that name faces are hit only by those faces."""
    by_face = bool(labels) and all(label.face_id is not None for label in labels)
    faces = {e.face_id for e in events} | {x.face_id for x in labels} if by_face else {None}
    result = Tally()
    for face_id in faces:
        own = [e for e in events if e.kind == kind and face_id in (None, e.face_id)]
        labelled_s = spans(x for x in labels if x.kind == kind and face_id in (None, x.face_id))
        detected_s = np.sort([event.detected_s for event in own])
        result += tally_announcements(detected_s, labelled_s, seconds)
        result += _mixed_measure(spans(own), labelled_s, seconds)
    return result


def _mixed_measure(events_s: Array, labelled_s: Array, seconds: float) -> Tally:
    """Frames are counted as time, which is the same thing at any steady frame rate."""
    reach_s = np.concatenate([[-np.inf], np.maximum.accumulate(events_s[:, 1])])
    begun = np.searchsorted(events_s[:, 0], labelled_s[:, 1])
    positive_s = _covered_s(labelled_s)
    return Tally(
        overlapped=int((reach_s[begun] > labelled_s[:, 0]).sum()),
        negative_s=seconds - positive_s,
        false_s=_covered_s(np.concatenate([events_s, labelled_s])) - positive_s,
    )


def _covered_s(spans_s: Array) -> float:
    covered_s, reach_s = 0.0, -math.inf
    for start_s, end_s in sorted(spans_s.tolist()):
        covered_s += max(end_s - max(start_s, reach_s), 0)
        reach_s = max(reach_s, end_s)
    return covered_s
