"""Scoring gestures that are already marked, by a detector or by a second coder, with no poses."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from headcue.corpus.results import record_of
from headcue.errors import UserError
from headcue.evaluation.labelled_files import Labelled, Reading, is_label_file, read_annotations
from headcue.evaluation.report import Report
from headcue.evaluation.scoring import Tally, tally_events, total
from headcue.formats.events import Event, read_events
from headcue.formats.labels import Annotations, Label, Who
from headcue.nod.velocity import KINDS

MAX_APART_S = 600.0
"""Labels that begin this long after the last event are in another unit, or of another file."""

_Item = TypeVar("_Item", bound=Event | Label)


class EventFile(NamedTuple):
    file: Labelled
    events: list[Event]
    coder: Annotations | None = None
    """The label file that the events come from, if they are a second coder's."""

    @property
    def last_s(self) -> float:
        ends_s = [self.file.annotations.last_s, *(event.end_s for event in self.events)]
        return max(*ends_s, self.coder.last_s if self.coder else 0)


class _Row(NamedTuple):
    name: str
    seconds: float
    groups: list[tuple[list[Event], list[Label]]]
    """Events can hit only the labels of their own group."""


def read_event_file(file: Labelled, reading: Reading) -> EventFile | None:
    """None if it holds poses or video. A coder's gesture counts as announced at its middle."""
    if not is_label_file(file.path):
        return None if (events := read_events(file.path)) is None else EventFile(file, events)
    coder = read_annotations(file.path, reading.coding)
    events = [
        Event(kind, face_id or 0, start_s, (start_s + end_s) / 2, end_s, 1, person=person)
        for kind, start_s, end_s, face_id, person in coder.labels
    ]
    return EventFile(file, events, coder)


def report_events(files: Sequence[EventFile], curve: bool) -> Report:
    """Their curve comes from dropping the least confident."""
    confidences = [event.confidence for each in files for event in each.events]
    shares = np.arange(1, 10) / 10
    cuts = np.quantile(confidences, shares) if curve and confidences else np.empty(0)
    report = Report("least confidence", np.round(cuts, 3).tolist(), 0)
    for each in files:
        _check_times(each)
        for row in _rows(each):
            for least in report.levels:
                report.add(row.name, least, [_tally(row, kind, least) for kind in KINDS])
    return report


def has_known_length(each: EventFile) -> bool:
    return record_of(each.file.path) is not None


def _tally(row: _Row, kind: str, least: float) -> Tally:
    share_s = row.seconds / len(row.groups)
    return total(
        tally_events([e for e in events if e.confidence >= least], labels, kind, share_s)
        for events, labels in row.groups
    )


def _rows(each: EventFile) -> Iterator[_Row]:
    file, events, labels = each.file, each.events, each.file.labels
    record = record_of(file.path)
    length_s = record.seconds - record.unseen_s if record else each.last_s
    visible_s = dict(enumerate(p.visible_s for p in record.people)) if record else {}
    known = {e.person for e in events} | set(each.coder.people if each.coder else visible_s)
    if record:
        file = file._replace(names=record.names() | file.names)
    labels = [x._replace(person=file.number_of(x.person)) for x in labels]
    marked = {x.person for x in labels} | set(map(file.number_of, file.annotations.people))
    if labels and all(label.face_id is not None for label in labels) and None in marked:
        yield from _rows_by_face(each, length_s, visible_s)
    elif (not marked - {None} and len(known - {None}) <= 1) or (
        len(marked - {None}) == 1 and len(known) <= 1 and _most_at_once(_by_face(events)) <= 1
    ):
        yield _Row(file.name_of(0, 1), length_s, [(events, labels)])
    elif None in marked | known or (known and not known & marked) or not marked:
        if labels or None in known:
            raise UserError(
                f"{file.label_path} marks {_listed(marked)}, and {file.path} {_listed(known)}. "
                "Say whose each tier is with --tier NAME=PERSON, counting from 0 on the left. "
                "Events from `detect` name no people: give the video or poses instead."
            )
        yield _Row(file.person, sum(visible_s.values()) or length_s, [(events, [])])
    else:
        people = marked if file.annotations.people else marked | known
        for who in sorted(people - {None}, key=str):
            assert who is not None
            own = [e for e in events if e.person == who], [x for x in labels if x.person == who]
            seconds = visible_s.get(who, length_s) if isinstance(who, int) else length_s
            yield _Row(file.name_of(who, len(known | marked)), seconds, [own])


def _rows_by_face(each: EventFile, length_s: float, visible_s: dict[int, float]) -> Iterator[_Row]:
    """Face ids change, so there are taken to be as many people as are ever marked at one time."""
    file, events, labels = each.file, _by_face(each.events), _by_face(each.file.labels)
    if events and not events.keys() & labels.keys():
        raise UserError(
            f"{file.label_path} and {file.path} have no face_id in common. "
            "Check that they belong together."
        )
    marks: list[Event | Label] = [*each.events, *file.labels]
    faces = _by_face(marks)
    groups = {i: (events.get(i, []), labels.get(i, [])) for i in sorted(faces)}
    if (people := _most_at_once(faces)) == len(faces) > 1 and not visible_s:
        yield from (_Row(f"{file.person}/face{i}", length_s, [g]) for i, g in groups.items())
    else:
        yield _Row(file.person, sum(visible_s.values()) or people * length_s, [*groups.values()])


def _by_face(items: Iterable[_Item]) -> dict[int, list[_Item]]:
    faces = defaultdict(list)
    for item in items:
        faces[item.face_id or 0].append(item)
    return faces


def _most_at_once(faces: Mapping[int, Sequence[Event | Label]]) -> int:
    """Each face counts from its first item to its last."""
    starts_s = np.sort([min(item.start_s for item in own) for own in faces.values()])
    ends_s = np.sort([max(item.end_s for item in own) for own in faces.values()])
    return int((np.arange(len(faces)) + 1 - ends_s.searchsorted(starts_s)).max(initial=0))


def _listed(people: set[Who | None]) -> str:
    names = (f"person {who}" if isinstance(who, int) else repr(who) for who in people - {None})
    return ", ".join([*sorted(names), *["gestures of nobody in particular"] * (None in people)])


def _check_times(each: EventFile) -> None:
    last_s = max((event.end_s for event in each.events), default=math.inf)
    if min((label.start_s for label in each.file.labels), default=0) > last_s + MAX_APART_S:
        raise UserError(
            f"The labels in {each.file.label_path} all come long after the last event in "
            f"{each.file.path}. Check that they belong to it, and are in seconds."
        )
