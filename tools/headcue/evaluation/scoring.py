"""Announcements against labels: by the moment of announcement, and by the time they cover."""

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
    agreed_s: float = 0.0
    """The time inside both a label and an event."""
    start_errors_s: tuple[float, ...] = ()
    end_errors_s: tuple[float, ...] = ()
    """One for each label that is paired with an event that overlaps it."""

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
        return _median(self.delays_s)

    @property
    def overlap_recall(self) -> float:
        return _ratio(self.overlapped, self.labels)

    @property
    def true_negative_rate(self) -> float:
        return 1 - _ratio(self.false_s, self.negative_s)

    @property
    def kappa(self) -> float:
        """Cohen's, over time: each moment is inside a gesture of this kind or not."""
        labelled_s, marked_s = self.seconds - self.negative_s, self.agreed_s + self.false_s
        by_chance = labelled_s * (self.seconds - marked_s) + marked_s * self.negative_s
        return 1 - _ratio(self.seconds * (labelled_s + marked_s - 2 * self.agreed_s), by_chance)

    @property
    def overlap(self) -> float:
        """Intersection over union, of the time in labels and the time in events."""
        return _ratio(self.agreed_s, self.seconds - self.negative_s + self.false_s)

    @property
    def start_error_s(self) -> float:
        return _median(self.start_errors_s)

    @property
    def end_error_s(self) -> float:
        return _median(self.end_errors_s)


def total(tallies: Iterable[Tally]) -> Tally:
    return sum(tallies, Tally())


def _median(values: Sequence[float]) -> float:
    return statistics.median(values) if values else math.nan


def _ratio(part: float, whole: float) -> float:
    return part / whole if abs(whole) > 1e-9 else math.nan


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
    """For one person, who is visible for `seconds`."""
    own = [event for event in events if event.kind == kind]
    labelled_s = spans(label for label in labels if label.kind == kind)
    detected_s = np.sort([event.detected_s for event in own])
    announced = tally_announcements(detected_s, labelled_s, seconds)
    return announced + _tally_spans(spans(own), labelled_s, seconds)


def _tally_spans(events_s: Array, labelled_s: Array, seconds: float) -> Tally:
    """Frames are counted as time, which is the same thing at any steady frame rate."""
    reach_s = np.maximum.accumulate(events_s[:, 1])
    nearby = [
        range(reach_s.searchsorted(start_s, "right"), events_s[:, 0].searchsorted(end_s))
        for start_s, end_s in labelled_s
    ]
    positive_s, either_s = _covered_s(labelled_s), _covered_s(np.vstack([events_s, labelled_s]))
    errors_s = [abs(events_s[j] - labelled_s[i]) for i, j in _pairs(events_s, labelled_s, nearby)]
    return Tally(
        overlapped=sum(map(bool, nearby)),
        negative_s=seconds - positive_s,
        false_s=either_s - positive_s,
        agreed_s=positive_s + _covered_s(events_s) - either_s,
        start_errors_s=tuple(float(start_s) for start_s, _ in errors_s),
        end_errors_s=tuple(float(end_s) for _, end_s in errors_s),
    )


def _pairs(events_s: Array, labelled_s: Array, nearby: list[range]) -> list[tuple[int, int]]:
    """Labels and events, one to one, those that overlap longest first."""
    overlaps = [
        (min(end_s, events_s[j, 1]) - max(start_s, events_s[j, 0]), i, j)
        for i, (start_s, end_s) in enumerate(labelled_s)
        for j in nearby[i]
    ]
    event_of: dict[int, int] = {}
    used = set()
    for overlap_s, label, event in sorted(overlaps, reverse=True):
        if overlap_s > 0 and label not in event_of and event not in used:
            event_of[label] = event
            used.add(event)
    return list(event_of.items())


def _covered_s(spans_s: Array) -> float:
    covered_s, reach_s = 0.0, -math.inf
    for start_s, end_s in sorted(spans_s.tolist()):
        covered_s += max(end_s - max(start_s, reach_s), 0)
        reach_s = max(reach_s, end_s)
    return covered_s
