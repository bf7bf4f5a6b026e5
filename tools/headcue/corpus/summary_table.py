"""One table for a whole output folder, with a row for each person in each file."""

import io
import itertools
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from headcue.corpus.results import (
    AnnotationRecord,
    ResultFiles,
    SummaryRecord,
    digest,
    digest_of,
    records,
)
from headcue.errors import UserError
from headcue.files.output import whole_file, write_rows
from headcue.formats.elan.read import read_elan
from headcue.formats.labels import Coding

COLUMNS = (
    "file", "person", "name", "minutes_visible", "nods", "shakes",
    "nods_per_min", "shakes_per_min", "gestures_per_min", "counted_from",
)  # fmt: skip


def write_summary(out: Path) -> Path:
    """To `summary.csv`, or to `summary.2.csv` and so on if that is a result, or was changed."""
    known, table = dict(records(out)), io.StringIO()
    rows = (row for name, record in known.items() for row in _rows(out, name, record))
    write_rows(table, COLUMNS, rows)
    content, earlier = table.getvalue().encode(errors="replace"), SummaryRecord.read(out)

    def is_free(name: str) -> bool:
        file = out / f"{name}.csv"
        is_ours = earlier.digests.get(name) == digest_of(file)
        return name not in map(str.casefold, known) and (is_ours or not os.path.lexists(file))

    names = itertools.chain(["summary"], (f"summary.{n}" for n in itertools.count(2)))
    name = next(filter(is_free, names))
    with whole_file(file := out / f"{name}.csv") as draft:
        draft.write_bytes(content)
        file.unlink(missing_ok=True)  # or a kill would leave the old one to pass for a user's
        SummaryRecord(digests=earlier.digests | {name: digest(content)}).write(out)
    return file


def _rows(out: Path, name: str, record: AnnotationRecord) -> Iterator[list[object]]:
    """A record of version 1 knows no people, and gets one row."""
    whole = (None, "", record.seconds - record.unseen_s, record.nods, record.shakes)
    people: list[tuple[int | None, str, float, int, int]]
    people = [(n, p.name, p.visible_s, p.nods, p.shakes) for n, p in enumerate(record.people)]
    corrected = _corrected_counts(ResultFiles(out / record.source, out, name), record)
    for number, person, visible_s, *counts in people or [whole]:
        if corrected is not None:
            counts = [corrected[number, kind] for kind in ("nod", "shake")]
        minutes = visible_s / 60
        rates = [round(n / minutes, 3) if minutes else None for n in (*counts, sum(counts))]
        origin = "detector" if corrected is None else "corrected ELAN file"
        yield [name, number, person, round(minutes, 3), *counts, *rates, origin]


def _corrected_counts(
    place: ResultFiles, record: AnnotationRecord
) -> Counter[tuple[object, str]] | None:
    """None unless the ELAN file is corrected, and says whose each gesture is."""
    if place.file(".eaf") not in place.corrected():
        return None
    try:
        labels = read_elan(place.file(".eaf"), Coding()).labels
    except UserError:
        return None
    if len(record.people) <= 1:
        return Counter((0 if record.people else None, label.kind) for label in labels)
    if all(isinstance(label.person, int) for label in labels):
        return Counter((label.person, label.kind) for label in labels)
    return None
