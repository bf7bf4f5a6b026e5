"""The work on one file, which any process or machine can do: it reads, and writes nothing."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from headcue.config.settings import Settings
from headcue.errors import UserError
from headcue.messages.gesture import GESTURE_COLUMNS, GestureEnded
from headcue.messages.pose import Poses
from headcue.offline.inputs import is_video, posed_frames, read_poses
from headcue.offline.summary import PoseSummary

if TYPE_CHECKING:
    from headcue.corpus.footage import Footage
    from headcue.offline.people import People

REPORT_FRAMES = 256
ANNOTATION_COLUMNS = (*GESTURE_COLUMNS, "person", "name")

Report = Callable[[float], None] | None


class Job(NamedTuple):
    path: Path
    names: Mapping[int, str] = {}
    """By place, from 0 on the left."""
    plot: bool = False
    kept: tuple[Path, str] | None = None
    """A video's kept poses, and the basis that they must have."""


class PersonSeen(NamedTuple):
    name: str
    visible_s: float
    unseen_s: list[tuple[float, float]]


@dataclass
class Findings:
    summary: PoseSummary
    people: list[PersonSeen] = field(default_factory=list)
    gestures: list[dict[str, Any]] = field(default_factory=list)
    """`ANNOTATION_COLUMNS` of each, by start."""
    picture: bytes = b""
    plot: bytes | None = None
    footage: "Footage | None" = None
    """Of a video that had to be read."""
    notes: list[str] = field(default_factory=list)


Outcome = Findings | str
"""A string says why there are none."""


def examine(job: Job, settings: Settings, report: Report) -> Outcome:
    """`report` is told the share of a video that is done."""
    try:
        return _examine(job, settings, report)
    except UserError as error:
        return str(error)
    except Exception as error:  # one odd file must not cost a night's work
        return f"{job.path} met a fault in headcue: {error!r}. `headcue detect` may show where."


def _examine(job: Job, settings: Settings, report: Report) -> Findings:
    from headcue.corpus import who_is_who
    from headcue.corpus.footage import Footage
    from headcue.offline.hindsight import review_gestures
    from headcue.offline.people import People, Tracks

    findings, tracks = Findings(PoseSummary(job.path)), Tracks()
    footage = Footage.load(*job.kept) if job.kept else None
    frames: Iterable[Poses] | None = footage
    if is_video(job.path) and footage is None:
        footage = findings.footage = Footage()
        frames = _filmed(job.path, settings, footage, report)
    frames = read_poses(job.path, settings, findings.summary, frames)
    if job.plot:
        from headcue.offline.plot import AnglePlot

        plot = AnglePlot()
        frames = plot.watch(frames)
    gestures = review_gestures(frames, settings, tracks)
    mirrored = is_video(job.path) and settings.camera.mirrored
    people = People(tracks.tracks, mirrored)
    names = _names(job, len(people), findings.notes)
    span_s = findings.summary.first_s, findings.summary.last_s
    findings.people = [
        PersonSeen(name, person.visible_s, person.unseen_s(*span_s))
        for name, person in zip(names, people, strict=True)
    ]
    findings.gestures = _rows(gestures, people, names)
    if findings.footage:
        findings.footage.snapshots = who_is_who.choose_snapshots(findings.footage, people)
    findings.picture = who_is_who.draw(footage, people, names, mirrored)
    if job.plot:
        findings.plot = plot.png_by_person(gestures, people, names)
    return findings


def _filmed(video: Path, settings: Settings, footage: "Footage", report: Report) -> Iterator[Poses]:
    from headcue.media.video import frame_count
    from headcue.offline.cuts import split_at_cuts

    frames = footage.keep(split_at_cuts(footage.photograph(posed_frames(video, settings))))
    total = frame_count(video) or math.inf
    for count, poses in enumerate(frames):
        if report and count % REPORT_FRAMES == 0:
            report(min(1.0, count / total))
        yield poses


def _names(job: Job, count: int, notes: list[str]) -> list[str]:
    """With more or fewer people than places, any name might land on the wrong person."""
    numbered = [f"person {number}" for number in range(count)]
    if job.names and max(job.names) + 1 != count:
        notes.append(
            f"The names are not used, as they are for {max(job.names) + 1} places and the file "
            f"shows {count}. Look at its picture, and name each place with --people."
        )
        return numbered
    return [job.names.get(number, name) for number, name in enumerate(numbered)]


def _rows(gestures: list[GestureEnded], people: "People", names: list[str]) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    for gesture in gestures:
        if (number := people.number_of(gesture.face_id, gesture.detected_s)) is not None:
            row = {name: getattr(gesture, name) for name in GESTURE_COLUMNS}
            rows.append(row | {"id": len(rows) + 1, "person": number, "name": names[number]})
    # One tier holds no overlaps, and DTW may begin a shake within a nod.
    for early, late in pairwise(sorted(rows, key=lambda row: row["person"])):
        if early["person"] == late["person"] and late["start_s"] < early["end_s"]:
            late["start_s"] = max(late["start_s"], early["start_s"] + 0.002)
            early["end_s"] = late["start_s"]
    return rows
