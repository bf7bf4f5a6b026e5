"""Tables of detected gestures."""

from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from headcue.errors import UserError
from headcue.files.output import OutputKind, read_header
from headcue.files.table import has_columns, read_table
from headcue.formats.labels import LABEL_TABLE_ENDING, Who, doubt_about, read_kind, read_who
from headcue.messages.gesture import GESTURE_COLUMNS

_REQUIRED = ("kind", "detected_s")
EVENT_COLUMNS = (*GESTURE_COLUMNS, "answer_s")
_FIRST_COLUMNS = (
    "id", "kind", "face_id", "start_s", "detected_s", "confidence", "end_s", "cycles",
    "amplitude_deg",
)  # fmt: skip
"""Those of version 1 of the table."""


class Event(NamedTuple):
    kind: str
    face_id: int
    start_s: float
    detected_s: float
    end_s: float
    confidence: float
    answer_s: float | None = None
    person: Who | None = None


def read_events(path: Path) -> list[Event] | None:
    """A table as `headcue detect` writes it, or None if the file is no such table.

    Another program's events need only `kind` and `detected_s`.
    """
    rows = read_table(path, _REQUIRED)
    try:
        first = list(islice(rows, 1))
    except UserError:
        if has_columns(path, _REQUIRED):
            raise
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
        if doubt := doubt_about(kind):
            raise row.error(doubt)
        optional = row.optional_number("answer_s"), read_who(row.text("person"))
        events.append(Event(kind, int(face_id), start_s, detected_s, end_s, confidence, *optional))
    return events


def _is_event_table(path: Path) -> bool:
    """One that a person has turned into labels is not: by its name, or by rows added or removed."""
    if path.name.lower().endswith(LABEL_TABLE_ENDING):
        return False
    return read_header(path) in (EVENT_COLUMNS, _FIRST_COLUMNS) and all(
        row.text("id") == str(number) and all(map(row.text, _FIRST_COLUMNS))
        for number, row in enumerate(read_table(path, _FIRST_COLUMNS), start=1)
    )


EVENT_TABLE = OutputKind("a table as `headcue detect` wrote it", _is_event_table)
