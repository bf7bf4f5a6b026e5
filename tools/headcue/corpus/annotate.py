"""Annotating a folder: finding the files that need work, and storing their results."""

import importlib.metadata
import io
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import Literal, NamedTuple

from headcue.config.settings import Settings
from headcue.corpus.cluster import examine_on
from headcue.corpus.findings import Findings, Outcome
from headcue.corpus.folder import find_inputs, videos_by_input
from headcue.corpus.local import Report, examine_here
from headcue.corpus.results import (
    RECORDS_FOLDER,
    AnnotationRecord,
    ResultFiles,
    assign_places,
    digest,
    relative,
)
from headcue.errors import UserError
from headcue.files.output import TABLE_SUFFIXES, write_rows
from headcue.formats import elan
from headcue.formats.labels import Label
from headcue.messages.gesture import GESTURE_COLUMNS


class Result(NamedTuple):
    place: ResultFiles
    state: Literal["annotated", "up to date", "corrected", "failed"]
    note: str = ""
    """Why it failed, or doubts about an input that was annotated."""


class Corpus:
    """`sizes` has the bytes of each file that is still to be read, largest first."""

    def __init__(self, folder: Path, out: Path, settings: Settings):
        inputs, self.skipped = find_inputs(folder, out)
        try:  # now, and not after the first hour of video
            (out / RECORDS_FOLDER).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"Cannot write to {out}: {error.strerror}. Give a folder.") from None
        self.count = len(inputs)
        self._settings, self._videos = settings, videos_by_input(inputs)
        self._method = _method(settings)
        self._finished: list[Result] = []
        self._open: dict[Path, tuple[ResultFiles, str]] = {}
        sizes = {}
        for place in assign_places(inputs, folder.parent if folder.is_file() else folder, out):
            try:
                if not place.source.is_file():
                    raise OSError(0, "it is forbidden, or no ordinary file")
                status = place.source.stat()
            except OSError as error:
                note = f"Cannot read {place.source}: {error.strerror}. Check the path."
                self._finished.append(Result(place, "failed", note))
                continue
            links = [relative(p, out) for p in (place.source, self._videos[place.source]) if p]
            basis = digest(
                ascii((links, status.st_size, status.st_mtime_ns, self._method)).encode()
            )
            record = place.record()
            if place.is_whole() and place.corrected():
                self._finished.append(Result(place, "corrected"))
            elif place.is_whole() and record and record.basis == basis:
                self._finished.append(Result(place, "up to date"))
            else:
                self._open[place.source], sizes[place.source] = (place, basis), status.st_size
        # A long file begun last would keep all cores but one waiting.
        self.sizes = dict(sorted(sizes.items(), key=lambda item: -item[1]))

    def annotate(
        self, jobs: int, scheduler: str | None, report: Report
    ) -> Generator[Result, None, None]:
        yield from self._finished
        if not (paths := list(self.sizes)):
            return
        if scheduler:
            outcomes = examine_on(scheduler, paths, self._settings)
        else:
            if any(path.suffix.lower() not in TABLE_SUFFIXES for path in paths):
                _fetch_networks(self._settings)
            outcomes = examine_here(paths, self._settings, jobs, report)
        with closing(outcomes):
            for path, outcome in outcomes:
                yield self._finish(*self._open[path], outcome)

    def _finish(self, place: ResultFiles, basis: str, outcome: Outcome) -> Result:
        if isinstance(outcome, str):
            return Result(place, "failed", outcome)
        self._store(place, basis, outcome)
        notes = outcome.summary.notes(bool(outcome.gestures))
        if notes or not outcome.gestures:
            notes.insert(0, outcome.summary.describe())
        return Result(place, "corrected" if place.corrected() else "annotated", " ".join(notes))

    def _store(self, place: ResultFiles, basis: str, findings: Findings) -> None:
        summary, gestures, table = findings.summary, findings.gestures, io.StringIO()
        write_rows(table, GESTURE_COLUMNS, (list(gesture.values()) for gesture in gestures))
        document = elan.render(
            [Label(g["kind"], g["start_s"], g["end_s"], g["face_id"]) for g in gestures],
            sorted(summary.face_first_s),
            summary.unseen_s,
            first_s=summary.first_s,
            source=place.source,
            video=self._videos[place.source],
            folder=place.file(".eaf").parent,
        )
        contents = {".csv": table.getvalue().encode(), ".eaf": document}
        nods = sum(gesture["kind"] == "nod" for gesture in gestures)
        record = AnnotationRecord(
            source=relative(place.source, place.out),
            basis=basis,
            digests={suffix: digest(content) for suffix, content in contents.items()},
            nods=nods,
            shakes=len(gestures) - nods,
            seconds=summary.seconds,
            unseen_s=sum(end_s - start_s for start_s, end_s in summary.unseen_s),
        )
        place.store(contents, record)


def _method(settings: Settings) -> str:
    """All that a result depends on, besides its input. A model may be trained again in place."""
    parts = [
        importlib.metadata.version("headcue"),
        settings.model_dump_json(
            include={"nod": True, "pose": True, "tracker": True, "camera": {"hfov_deg", "mirrored"}}
        ),
    ]
    if settings.nod.model:
        from headcue.nod import storage

        storage.load(settings.nod)  # a bad one is refused once, and not for every file
        parts.append(digest(settings.nod.model.read_bytes()))
    return "\n".join(parts)


def _fetch_networks(settings: Settings) -> None:
    """Once, and not by every worker at the same time."""
    from headcue.face.networks.fetch import fetch_networks

    fetch_networks(settings.pose.models_dir)
