"""Labelled recordings, held in memory as the unbroken stretches that the detector would follow."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from headcue.arrays import Array
from headcue.config.settings import Settings
from headcue.dialogue.judge import Judge
from headcue.errors import UserError
from headcue.evaluation.labelled_files import Labelled, check_labels
from headcue.evaluation.scoring import Tally, spans, tally_announcements, tally_events
from headcue.formats.events import Event
from headcue.formats.labels import Label, of_kind
from headcue.messages.gesture import GestureEnded
from headcue.messages.pose import Poses
from headcue.motion.glitches import Sample
from headcue.motion.trajectories import Trajectories
from headcue.nod.episodes import Episodes
from headcue.nod.scorer import Model
from headcue.nod.segmenter import Episode, Segmenter
from headcue.nod.velocity import KINDS, Resampler
from headcue.offline.gestures import judge_gestures
from headcue.offline.inputs import read_poses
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

    def events(self, model: Model, sensitivity: float) -> list[Event]:
        """What the service would have found in it."""
        first, *rest = map(tuple, self.samples.tolist())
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
class Recording:
    person: str
    span_s: tuple[float, float]
    stretches: list[Stretch]
    labels: list[Label]
    summary: PoseSummary
    judged: list[Event]
    """Its gestures with their `answer_s`, if it was read with a judge."""

    def tallies(self, model: Model, sensitivity: float) -> list[Tally]:
        """Of each kind."""
        events = [e for stretch in self.stretches for e in stretch.events(model, sensitivity)]
        return [
            tally_events(events, self.labels, kind, self.span_s[1] - self.span_s[0])
            for kind in KINDS
        ]


class _Collector:
    def __init__(self) -> None:
        self.runs: list[tuple[int, _Run]] = []
        self.times_s: list[float] = []
        """The first and the latest."""
        self.crowded = False

    def watch(self, frames: Iterable[Poses]) -> Iterator[Poses]:
        trajectories = Trajectories()
        latest: dict[int, _Run] = {}
        for poses in frames:
            self.times_s[1:] = [poses.time_s]
            self.crowded |= len(poses.faces) > 1
            for face_id, sample in trajectories.add(poses):
                if sample is None:
                    del latest[face_id]
                    continue
                if face_id not in latest:
                    self.runs.append((face_id, latest.setdefault(face_id, [])))
                latest[face_id].append((poses.time_s, sample))
            yield poses


def read_recording(file: Labelled, settings: Settings, judge: Judge | None = None) -> Recording:
    summary, seen = PoseSummary(file.path), _Collector()
    frames = seen.watch(read_poses(file.path, settings, summary))
    judged = [_event(*each) for each in judge_gestures(frames, settings, judge)] if judge else []
    deque(frames, maxlen=0)
    if all(len(run) < 2 for _, run in seen.runs):
        raise UserError(f"{file.path} shows no face for its labels to belong to. Leave it out.")
    span_s = seen.times_s[0], seen.times_s[-1]
    check_labels(file, {face_id for face_id, _ in seen.runs}, span_s)
    if seen.crowded and any(label.face_id is None for label in file.labels):
        raise UserError(
            f"{file.path} shows several faces at once, and its labels do not say whose they are. "
            "Give them a column face_id."
        )
    stretches = [_stretch(file, face_id, run) for face_id, run in seen.runs if len(run) > 1]
    return Recording(file.person, span_s, stretches, file.labels, summary, judged)


def _event(g: Episode | GestureEnded, answer_s: float | None = None) -> Event:
    return Event(g.kind, g.face_id, g.start_s, g.detected_s, g.end_s, g.confidence, answer_s)


def _stretch(file: Labelled, face_id: int, run: _Run) -> Stretch:
    labels = [
        x
        for x in file.labels
        if x.face_id in (None, face_id) and run[0][0] < x.end_s and x.start_s < run[-1][0]
    ]
    known_s, samples = map(np.array, zip(*run, strict=True))
    return Stretch(file.person, samples, known_s, labels, face_id)


def stretches_of(recordings: Iterable[Recording]) -> list[Stretch]:
    return [stretch for recording in recordings for stretch in recording.stretches]
