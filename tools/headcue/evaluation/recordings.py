"""Labelled recordings, held in memory as the unbroken stretches that the detector would follow."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from headcue.arrays import Array
from headcue.config.settings import Settings
from headcue.errors import UserError
from headcue.evaluation.labelled_files import Labelled, check_labels
from headcue.evaluation.scoring import Tally, spans, tally_announcements, tally_events
from headcue.formats.events import Event
from headcue.formats.labels import Label, of_kind
from headcue.nod.detector import continues
from headcue.nod.episodes import Episodes
from headcue.nod.scorer import Model
from headcue.nod.track import Track
from headcue.nod.velocity import KINDS, Pose, Resampler
from headcue.offline.inputs import read_poses
from headcue.offline.summary import PoseSummary


@dataclass(frozen=True)
class Stretch:
    """One face's unbroken motion."""

    person: str
    poses: Array
    """(n, 4) time_s, yaw_deg, pitch_deg, roll_deg."""
    labels: list[Label]
    face_id: int = 0

    def events(self, model: Model, sensitivity: float) -> list[Event]:
        """What the service would have found in it."""
        first, *rest = map(tuple, self.poses.tolist())
        track = Track(self.face_id, first, model, sensitivity)
        for frame, pose in enumerate(rest):
            track.add(frame, pose)
        ended = [change.episode for change in track.interrupt(len(rest)) if not change.announced]
        return [Event(*(getattr(episode, name) for name in Event._fields)) for episode in ended]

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
    seconds: float
    stretches: list[Stretch]
    labels: list[Label]
    summary: PoseSummary

    def tallies(self, model: Model, sensitivity: float) -> list[Tally]:
        """Of each kind."""
        events = [e for stretch in self.stretches for e in stretch.events(model, sensitivity)]
        return [tally_events(events, self.labels, kind, self.seconds) for kind in KINDS]


def read_recording(file: Labelled, settings: Settings) -> Recording:
    runs: list[tuple[int, list[Pose]]] = []
    latest: dict[int, list[Pose]] = {}
    first_s, last_s, crowded = None, 0.0, False
    summary = PoseSummary(file.path)
    for poses in read_poses(file.path, settings, summary):
        first_s, last_s = poses.time_s if first_s is None else first_s, poses.time_s
        crowded |= len(poses.faces) > 1
        for face in poses.faces:
            pose = (poses.time_s, face.yaw_deg, face.pitch_deg, face.roll_deg)
            run = latest.get(face.face_id)
            if run and continues(run[-1], pose):
                run.append(pose)
            elif not run or pose[0] != run[-1][0]:
                latest[face.face_id] = [pose]
                runs.append((face.face_id, latest[face.face_id]))
    if first_s is None or all(len(run) < 2 for _, run in runs):
        raise UserError(f"{file.path} shows no face for its labels to belong to. Leave it out.")
    check_labels(file, latest.keys(), (first_s, last_s))
    if crowded and any(label.face_id is None for label in file.labels):
        raise UserError(
            f"{file.path} shows several faces at once, and its labels do not say whose they are. "
            "Give them a column face_id."
        )
    stretches = [_stretch(file, face_id, run) for face_id, run in runs if len(run) > 1]
    return Recording(file.person, last_s - first_s, stretches, file.labels, summary)


def _stretch(file: Labelled, face_id: int, run: list[Pose]) -> Stretch:
    labels = [
        x
        for x in file.labels
        if x.face_id in (None, face_id) and run[0][0] < x.end_s and x.start_s < run[-1][0]
    ]
    return Stretch(file.person, np.array(run), labels, face_id)


def stretches_of(recordings: Iterable[Recording]) -> list[Stretch]:
    return [stretch for recording in recordings for stretch in recording.stretches]
