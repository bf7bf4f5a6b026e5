"""Tables of detected gestures."""

from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from headcue.errors import UserError
from headcue.files.table import read_table
from headcue.formats.labels import read_kind


class Event(NamedTuple):
    kind: str
    face_id: int
    start_s: float
    detected_s: float
    end_s: float
    confidence: float


def read_events(path: Path) -> list[Event] | None:
    """A table as `headcue detect` writes it, or None if the file is no such table.

    Another program's events need only `kind` and `detected_s`.
    """
    rows = read_table(path, ("kind", "detected_s"))
    try:
        first = list(islice(rows, 1))
    except UserError:
        return None
    events = []
    for row in chain(first, rows):
        detected_s = row.number("detected_s")
        face_id, start_s, end_s, confidence = (
            default if (value := row.optional_number(name)) is None else value
            for name, default in (
                ("face_id", 0), ("start_s", detected_s), ("end_s", detected_s), ("confidence", 1),
            )
        )  # fmt: skip
        kind = read_kind(row.text("kind"))
        events.append(Event(kind, int(face_id), start_s, detected_s, end_s, confidence))
    return events
