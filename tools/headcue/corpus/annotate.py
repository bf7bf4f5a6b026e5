"""Annotating a folder: finding the files that need work, and storing their results."""

import importlib.metadata
import io
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, Literal, NamedTuple

from headcue.config.settings import Settings
from headcue.corpus.cluster import examine_on
from headcue.corpus.findings import ANNOTATION_COLUMNS, Findings, Job, Outcome
from headcue.corpus.folder import find_inputs, videos_by_input
from headcue.corpus.local import Report, examine_here
from headcue.corpus.results import (
    PICTURE,
    PLOT,
    RECORDS_FOLDER,
    SUFFIXES,
    AnnotationRecord,
    PersonRecord,
    ResultFiles,
    assign_places,
    digest,
    relative,
)
from headcue.errors import UserError
from headcue.files.output import write_rows
from headcue.formats.elan.write import PersonTier, render
from headcue.formats.people_table import PeopleTable
from headcue.offline.inputs import is_video


class Result(NamedTuple):
    place: ResultFiles
    state: Literal["annotated", "up to date", "corrected", "failed"]
    note: str = ""
    """Why it failed, or doubts about an input that was annotated."""


class _Task(NamedTuple):
    job: Job
    place: ResultFiles
    pose_basis: str
    basis: str


class Corpus:
    """`sizes` has the bytes of each file that is still to be read, largest first."""

    def __init__(
        self,
        folder: Path,
        out: Path,
        settings: Settings,
        people: PeopleTable | None = None,
        names: Sequence[str] = (),
        plot: bool = False,
    ):
        """`names` are those of the places in every file that `people` does not list."""
        people = people or PeopleTable()
        inputs, self.skipped = find_inputs(folder, out)
        inputs = [path for path in inputs if not people.is_at(path)]
        try:  # now, and not after the first hour of video
            (out / RECORDS_FOLDER).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"Cannot write to {out}: {error.strerror}. Give a folder.") from None
        self.count = len(inputs)
        self._settings, self._videos = settings, videos_by_input(inputs)
        methods = _pose_method(settings), _gesture_method(settings)
        self._finished: list[Result] = []
        self._open: dict[Path, _Task] = {}
        sizes = {}
        for place in assign_places(inputs, folder.parent if folder.is_file() else folder, out):
            job = Job(place.source, people.names_in(place.source) or dict(enumerate(names)), plot)
            try:
                if not place.source.is_file():
                    raise OSError(0, "it is forbidden, or no ordinary file")
                status = place.source.stat()
            except OSError as error:
                note = f"Cannot read {place.source}: {error.strerror}. Check the path."
                self._finished.append(Result(place, "failed", note))
                continue
            links = [relative(p, out) for p in (place.source, self._videos[place.source]) if p]
            pose_basis = digest(ascii((status.st_size, status.st_mtime_ns, methods[0])).encode())
            basis = digest(ascii((links, pose_basis, methods[1], job.names)).encode())
            record, wanted = place.record(), (*SUFFIXES, PICTURE, *[PLOT] * plot)
            if place.has(SUFFIXES) and place.corrected():
                self._finished.append(Result(place, "corrected"))
            elif place.has(wanted) and record and record.basis == basis:
                self._finished.append(Result(place, "up to date"))
            else:
                if record and record.pose_basis == pose_basis and place.poses_file.exists():
                    job = job._replace(kept=(place.poses_file, pose_basis))
                self._open[place.source] = _Task(job, place, pose_basis, basis)
                sizes[place.source] = status.st_size
        # A long file begun last would keep all cores but one waiting.
        self.sizes = dict(sorted(sizes.items(), key=lambda item: -item[1]))

    def annotate(
        self, workers: int, scheduler: str | None, report: Report
    ) -> Generator[Result, None, None]:
        """Kept poses are worked on here, since a cluster need not see the output folder."""
        yield from self._finished
        jobs = [self._open[path].job for path in self.sizes]
        if here := [job for job in jobs if job.kept or not scheduler]:
            if any(is_video(job.path) and not job.kept for job in here):
                _fetch_networks(self._settings)
            yield from self._finish_all(examine_here(here, self._settings, workers, report))
        if scheduler and (away := [job for job in jobs if not job.kept]):
            yield from self._finish_all(examine_on(scheduler, away, self._settings))

    def _finish_all(
        self, outcomes: Generator[tuple[Path, Outcome], None, None]
    ) -> Iterator[Result]:
        with closing(outcomes):
            for path, outcome in outcomes:
                yield self._finish(self._open[path], outcome)

    def _finish(self, task: _Task, outcome: Outcome) -> Result:
        place = task.place
        if isinstance(outcome, str):
            return Result(place, "failed", outcome)
        self._store(task, outcome)
        notes = outcome.summary.notes(bool(outcome.gestures))
        if notes or not outcome.gestures:
            notes.insert(0, outcome.summary.describe())
        note = " ".join(notes + outcome.notes)
        return Result(place, "corrected" if place.corrected() else "annotated", note)

    def _store(self, task: _Task, findings: Findings) -> None:
        place, summary, table = task.place, findings.summary, io.StringIO()
        rows = ([gesture[name] for name in ANNOTATION_COLUMNS] for gesture in findings.gestures)
        write_rows(table, ANNOTATION_COLUMNS, rows)
        tiers, people = [], []
        for number, (name, visible_s, unseen_s) in enumerate(findings.people):
            own = [gesture for gesture in findings.gestures if gesture["person"] == number]
            tiers.append(PersonTier(name, own, unseen_s))
            nods = sum(gesture["kind"] == "nod" for gesture in own)
            people.append(
                PersonRecord(name=name, visible_s=visible_s, nods=nods, shakes=len(own) - nods)
            )
        document = render(
            tiers,
            (summary.first_s, summary.last_s),
            source=place.source,
            video=self._videos[place.source],
            folder=place.file(".eaf").parent,
        )
        contents = {".csv": table.getvalue().encode(), ".eaf": document, PICTURE: findings.picture}
        if findings.plot:
            contents[PLOT] = findings.plot
        record = AnnotationRecord(
            source=relative(place.source, place.out),
            basis=task.basis,
            pose_basis=task.pose_basis,
            digests={suffix: digest(content) for suffix, content in contents.items()},
            nods=sum(person.nods for person in people),
            shakes=sum(person.shakes for person in people),
            seconds=summary.seconds,
            unseen_s=sum(end_s - start_s for start_s, end_s in summary.unseen_s),
            people=people,
        )
        if findings.footage:
            findings.footage.save(place.poses_file, task.pose_basis)
        place.store(contents, record)


def _pose_method(settings: Settings) -> str:
    """All that a video's poses depend on, besides the video."""
    used: dict[str, Any] = {"pose": True, "tracker": True, "camera": {"hfov_deg", "mirrored"}}
    chosen = settings.model_dump_json(include=used | {"nod": {"input"}})
    return importlib.metadata.version("headcue") + chosen


def _gesture_method(settings: Settings) -> str:
    """All that the gestures depend on, besides the poses. A model may be trained again in place."""
    if not settings.nod.model:
        return settings.nod.model_dump_json()
    from headcue.nod import storage

    storage.load(settings.nod)  # a bad one is refused once, and not for every file
    return settings.nod.model_dump_json() + digest(settings.nod.model.read_bytes())


def _fetch_networks(settings: Settings) -> None:
    """Once, and not by every worker at the same time."""
    from headcue.face.networks.fetch import fetch_networks

    fetch_networks(settings.pose.models_dir)
