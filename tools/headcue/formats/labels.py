"""Labelled gestures, and tables of them."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from headcue.files.table import read_table

LABEL_TABLE_ENDING = ".labels.csv"
_SPELLINGS = {"nod": r"nod(s|ding)?", "shake": r"shak(es?|ing)"}


class Label(NamedTuple):
    kind: str
    """`nod` or `shake`. Anything else is another movement, and counts as neither."""
    start_s: float
    end_s: float
    face_id: int | None = None
    """None if the label is for whoever is in view."""


def read_label_table(path: Path) -> list[Label]:
    """Needs `kind`, `start_s` and `end_s`. May have `face_id`. Sorted by start."""
    labels = []
    for row in read_table(path, ("kind", "start_s", "end_s")):
        face_id = row.optional_number("face_id")
        label = Label(
            read_kind(row.text("kind")),
            row.number("start_s"),
            row.number("end_s"),
            None if face_id is None else int(face_id),
        )
        if doubt := doubt_about(label.kind):
            raise row.error(doubt)
        if label.end_s < label.start_s:
            raise row.error("end_s is before start_s")
        labels.append(label)
    return sorted(labels, key=lambda label: label.start_s)


def of_kind(labels: Sequence[Label], kind: str) -> list[Label]:
    return [label for label in labels if label.kind == kind]


def read_kind(text: str) -> str:
    """`nod` for `Nod.`, `nodding` or `head nod`, and so for `shake`. Other words are kept."""
    word = unicodedata.normalize("NFKC", text).strip().lower()
    for kind, spelling in _SPELLINGS.items():
        if re.fullmatch(rf"(head[ _-]?)?{spelling}\.?", word):
            return kind
    return word


def doubt_about(kind: str) -> str | None:
    """Why a kind such as `nod?` or `nodd` cannot be taken for some other movement, if so."""
    if not kind:
        return "the kind is empty"
    if kind not in _SPELLINGS and re.search("nod|shak", kind):
        return f"{kind[:40]!r} is not quite nod or shake (for another movement, write other)"
    return None
