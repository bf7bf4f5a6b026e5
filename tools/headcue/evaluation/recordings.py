"""Labelled recordings, held in memory as the unbroken stretches that the detector would follow."""

from collections import deque
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, replace

import numpy as np

from headcue.arrays import Array
from headcue.config.settings import Settings
from headcue.dialogue.judge import Judge
from headcue.errors import UserError
from headcue.evaluation.labelled_files import Labelled, check_labels
from headcue.evaluation.scoring import Tally, spans, tally_announcements, tally_events
from headcue.formats.events import Event
from headcue.formats.labels import Label, Who, of_kind
from headcue.messages.gesture import GestureEnded
from headcue.messages.pose import Poses
from headcue.motion.glitches import Sample
from headcue.nod.episodes import Episodes
from headcue.nod.scorer import Model
from headcue.nod.segmenter import Episode, Segmenter
from headcue.nod.velocity import KINDS, Resampler
from headcue.offline.cuts import split_at_cuts
from headcue.offline.gestures import judge_gestures
from headcue.offline.hindsight import Reviewer
from headcue.offline.inputs import is_video, posed_frames, read_poses
from headcue.offline.people import People, Tracks
from headcue.offline.summary import PoseSummary

_Run = list[tuple[float, Sample]]


@dataclass(frozen=True)
class Stretch:
    """One face's unbroken motion."""

    person: str
    samples: Array
    """(n, 4), each a `Sample`."""
    known_s: Array
    """(n,) the time of the frame that brought each."""
    labels: list[Label]
    face_id: int = 0

    def events(self, model: Model, sensitivity: float, hindsight: bool = False) -> list[Event]:
        """What the service would have found in it or, with `hindsight`, `annotate`."""
        first, *rest = map(tuple, self.samples.tolist())
        if hindsight:
            reviewer = Reviewer(self.face_id, first, model, sensitivity)
            for sample in rest:
                reviewer.add(sample)
            return [_event(episode) for episode in reviewer.close()]
        segmenter = Segmenter(self.face_id, first, model, sensitivity)
        for now_s, sample in zip(self.known_s[1:].tolist(), rest, strict=True):
            segmenter.add(0, now_s, sample)
        ended = [change.episode for change in segmenter.interrupt(0) if not change.announced]
        return [_event(episode) for episode in ended]

    def resampled(self, rate_hz: float) -> "Samples":
        resampler = Resampler(rate_hz, self.samples[0])
        steps_deg, rows = resampler.push(self.samples[1:])
        labelled_s = [spans(of_kind(self.labels, kind)) for kind in KINDS]
        return Samples(self.person, rate_hz, steps_deg, self.known_s[rows + 1], labelled_s)


@dataclass(frozen=True)
class Samples:
    """A stretch at a detector's rate, for searches that score it many times."""

    person: str
    rate_hz: float
    steps_deg: Array
    detected_s: Array
    """When each sample was known."""
    labelled_s: list[Array]
    """The spans of each kind's labels."""

    def tallies(self, scores: Array) -> list[Tally]:
        """Of each kind, were these the detector's scores."""
        rows, axes, announced = Episodes(self.rate_hz).push(scores, self.steps_deg).T
        seconds = len(scores) / self.rate_hz
        return [
            tally_announcements(self.detected_s[rows[(axes == i) & (announced == 1)]], s, seconds)
            for i, s in enumerate(self.labelled_s)
        ]


@dataclass(frozen=True)
class Part:
    """One person's share of a recording."""

    name: str
    """Their row in a report."""
    person: str
    """Who is left out with them. Unnamed people go by their file, since they may change seats."""
    stretches: list[Stretch]
    labels: list[Label]
    visible_s: float

    def tallies(self, model: Model, sensitivity: float, hindsight: bool = False) -> list[Tally]:
        """Of each kind."""
        events = [e for each in self.stretches for e in each.events(model, sensitivity, hindsight)]
        return [tally_events(events, self.labels, kind, self.visible_s) for kind in KINDS]


@dataclass(frozen=True)
class Recording:
    span_s: tuple[float, float]
    parts: list[Part]
    """Of the people who are labelled."""
    summary: PoseSummary
    judged: list[Event]
    """Its gestures with their `answer_s`, if it was read with a judge."""

    def of(self, people: Set[str]) -> "Recording":
        return replace(self, parts=[part for part in self.parts if part.person in people])


class _Collector:
    def __init__(self, hindsight: bool) -> None:
        self.runs: list[tuple[int, _Run]] = []
        self.tracks = Tracks(end_at_jumps=hindsight)
        self.crowded = False

    def watch(self, frames: Iterable[Poses]) -> Iterator[Poses]:
        latest: dict[int, _Run] = {}
        for poses in frames:
            self.crowded |= len(poses.faces) > 1
            for face_id, sample in self.tracks.add(poses):
                if sample is None:
                    del latest[face_id]
                    continue
                if face_id not in latest:
                    self.runs.append((face_id, latest.setdefault(face_id, [])))
                latest[face_id].append((poses.time_s, sample))
            yield poses


def read_recording(
    file: Labelled, settings: Settings, judge: Judge | None = None, hindsight: bool = False
) -> Recording:
    """With `hindsight`, tracks end at cuts, as they do in `annotate`."""
    summary, seen = PoseSummary(file.path), _Collector(hindsight)
    frames: Iterator[Poses] | None = None
    if hindsight and is_video(file.path):
        frames = split_at_cuts((f.image, f.poses) for f in posed_frames(file.path, settings))
    frames = seen.watch(read_poses(file.path, settings, summary, frames))
    judged = [_event(*each) for each in judge_gestures(frames, settings, judge)] if judge else []
    deque(frames, maxlen=0)
    if all(len(run) < 2 for _, run in seen.runs):
        raise UserError(f"{file.path} shows no face for its labels to belong to. Leave it out.")
    span_s = summary.first_s, summary.last_s
    people = People(seen.tracks.tracks, is_video(file.path) and settings.camera.mirrored)
    # Another release's pose engine may have numbered a lone person's tracks differently.
    any_face = is_video(file.path) and len(people) == 1
    check_labels(file, None if any_face else {face_id for face_id, _ in seen.runs}, span_s)
    return Recording(span_s, _parts(file, people, seen), summary, judged)


def _parts(file: Labelled, people: People, seen: _Collector) -> list[Part]:
    runs = [(face_id, run) for face_id, run in seen.runs if len(run) > 1]
    tiers = {_number(file, who, len(people)) for who in file.annotations.people}
    owners = [_owner(file, label, people) for label in file.labels]
    for_anybody = any(label.is_for_anybody for label in file.labels)
    if len(people) > 1 and seen.crowded and for_anybody:
        raise UserError(
            f"{file.path} shows several faces at once, and its labels do not say whose they are. "
            "Give a table a column person, or an ELAN file --tier NAME=PERSON, from 0 on the left."
        )
    is_whole = len(people) == 1 or for_anybody
    numbers = set(range(len(people)))
    parts = []
    for group in [numbers] if is_whole else [{number} for number in sorted(tiers or numbers)]:
        labels = [x for x, n in zip(file.labels, owners, strict=True) if is_whole or n in group]
        person = file.names.get(min(group), file.person)
        stretches = [
            _stretch(person, labels, face_id, run)
            for face_id, run in runs
            if people.number_of(face_id, run[len(run) // 2][0]) in group
        ]
        name = file.name_of(min(group), 1 if is_whole else len(people))
        visible_s = sum(people[number].visible_s for number in group)
        parts.append(Part(name, person, stretches, labels, visible_s))
    return parts


def _owner(file: Labelled, label: Label, people: People) -> int | None:
    if label.person is not None:
        return _number(file, label.person, len(people))
    if label.face_id is None or len(people) == 1:
        return None
    return people.number_of(label.face_id, (label.start_s + label.end_s) / 2)


def _number(file: Labelled, who: Who, count: int) -> int:
    """The place of somebody whom the labels name, among `count` people."""
    number, named = file.number_of(who), file.people_named()
    if isinstance(number, int) and number < count:
        return number
    if isinstance(number, str) and count == len(named) == 1:
        return 0
    shows = f"{file.path} shows {count} {'person' if count == 1 else 'people'}"
    raise UserError(
        f"{file.label_path} marks {' and '.join(sorted(map(repr, named)))}, and {shows}. "
        f"Give each tier a place, from 0 on the left, as in --tier '{who}=0'; or use --people."
        if isinstance(number, str)
        else f"{file.label_path} marks person {number}, but {shows}. Count from 0, on the left."
    )


def _event(g: Episode | GestureEnded, answer_s: float | None = None) -> Event:
    return Event(g.kind, g.face_id, g.start_s, g.detected_s, g.end_s, g.confidence, answer_s)


def _stretch(person: str, labels: list[Label], face_id: int, run: _Run) -> Stretch:
    own = [x for x in labels if run[0][0] < x.end_s and x.start_s < run[-1][0]]
    known_s, samples = map(np.array, zip(*run, strict=True))
    return Stretch(person, samples, known_s, own, face_id)


def people_in(recordings: Iterable[Recording]) -> set[str]:
    return {part.person for recording in recordings for part in recording.parts}


def stretches_of(recordings: Iterable[Recording]) -> list[Stretch]:
    return [
        stretch
        for recording in recordings
        for part in recording.parts
        for stretch in part.stretches
    ]
