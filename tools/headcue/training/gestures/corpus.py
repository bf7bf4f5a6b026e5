"""Labelled recordings, held in memory as the unbroken stretches that the detector would follow."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from headcue.arrays import Array
from headcue.config.settings import Settings
from headcue.errors import UserError
from headcue.messages.pose import Poses
from headcue.nod.detector import Detector, continues
from headcue.nod.episodes import Episodes
from headcue.nod.scorer import Model
from headcue.nod.track import Pose
from headcue.nod.velocity import KINDS, Resampler
from headcue.offline.gestures import run_detector
from headcue.offline.inputs import read_poses
from headcue.offline.labels import Label, Labelled, check_labels, of_kind
from headcue.offline.scoring import Tally, as_event, spans, tally, tally_announcements


@dataclass(frozen=True)
class Stretch:
    """One face's unbroken motion."""

    person: str
    poses: Array
    """(n, 4) time_s, yaw_deg, pitch_deg, roll_deg."""
    labels: list[Label]

    def resampled(self, rate_hz: float) -> "Samples":
        resampler = Resampler(rate_hz, self.poses[0])
        steps_deg, rows = resampler.push(self.poses[1:])
        labelled_s = [spans(of_kind(self.labels, kind)) for kind in KINDS]
        return Samples(self.person, rate_hz, steps_deg, self.poses[rows + 1, 0], labelled_s)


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
        rows, axes, announced = Episodes(self.rate_hz).push(scores).T
        seconds = len(scores) / self.rate_hz
        return [
            tally_announcements(self.detected_s[rows[(axes == i) & (announced == 1)]], s, seconds)
            for i, s in enumerate(self.labelled_s)
        ]


@dataclass(frozen=True)
class Recording:
    person: str
    frames: list[Poses]
    labels: list[Label]

    def stretches(self) -> Iterator[Stretch]:
        for face_id, poses in _unbroken(self.frames):
            labels = [
                label
                for label in self.labels
                if label.face_id in (None, face_id)
                and poses[0][0] < label.end_s
                and label.start_s < poses[-1][0]
            ]
            if len(poses) > 1:
                yield Stretch(self.person, np.array(poses), labels)

    def tallies(self, model: Model, sensitivity: float) -> list[Tally]:
        """Of each kind, through the same classes as the service."""
        events = [as_event(g) for g in run_detector(self.frames, Detector(model, sensitivity))]
        seconds = self.frames[-1].time_s - self.frames[0].time_s
        return [tally(events, self.labels, kind, seconds) for kind in KINDS]


def read_corpus(files: Iterable[Labelled], settings: Settings) -> list[Recording]:
    recordings = []
    for file in files:
        frames = list(read_poses(file.path, settings))
        seen = {face.face_id for poses in frames for face in poses.faces}
        check_labels(file, seen, (frames[0].time_s, frames[-1].time_s) if frames else (0, 0))
        if any(len(poses.faces) > 1 for poses in frames) and any(
            label.face_id is None for label in file.labels
        ):
            raise UserError(
                f"{file.path} shows several faces at once, and its labels do not say whose they "
                "are. Give them a column face_id."
            )
        recordings.append(Recording(file.person, frames, file.labels))
    return recordings


def stretches_of(recordings: Sequence[Recording]) -> list[Stretch]:
    return [stretch for recording in recordings for stretch in recording.stretches()]


def _unbroken(frames: Iterable[Poses]) -> Iterator[tuple[int, list[Pose]]]:
    open_: dict[int, list[Pose]] = {}
    for poses in frames:
        for face in poses.faces:
            pose = (poses.time_s, face.yaw_deg, face.pitch_deg, face.roll_deg)
            known = open_.setdefault(face.face_id, [pose])
            if pose[0] == known[-1][0]:
                continue
            if continues(known[-1], pose):
                known.append(pose)
            else:
                yield face.face_id, known
                open_[face.face_id] = [pose]
    yield from open_.items()
