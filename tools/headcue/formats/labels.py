"""Labelled gestures, tables of them, and how a lab's own words become headcue's."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from headcue.errors import UserError
from headcue.files.table import Row, read_table

LABEL_TABLE_ENDING = ".labels.csv"
OTHER = "other"
_SPELLINGS = {"nod": r"nod(s|ding)?", "shake": r"shak(es?|ing)"}

Who = int | str
"""A person's number, from 0 on the left, or a name that has yet to be matched to one."""


class Label(NamedTuple):
    kind: str
    """`nod` or `shake`. Anything else is another movement, and counts as neither."""
    start_s: float
    end_s: float
    face_id: int | None = None
    person: Who | None = None

    @property
    def is_for_anybody(self) -> bool:
        """For whoever is in view."""
        return self.face_id is None and self.person is None


@dataclass
class Annotations:
    """What one label file holds."""

    labels: list[Label] = field(default_factory=list)
    """Sorted by start."""
    people: dict[Who, str] = field(default_factory=dict)
    """Those who have a tier, if only an empty one, and their names where the file gives any."""
    ignored: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Where and what: each value that counts as neither a nod nor a shake."""
    tiers: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    last_s: float = 0.0
    """The end of its last annotation of any sort."""
    unchanged: bool = False
    """Whether these are exactly the gestures that headcue wrote."""


@dataclass(frozen=True)
class Coding:
    """A lab's coding scheme."""

    tiers: Mapping[str, Who | None] = field(default_factory=dict)
    """If there are any, only these tiers are read: each for a person, or whoever is in view."""
    values: Mapping[str, str] = field(default_factory=dict)
    """The kind that each value stands for. `*` is every value that is not known otherwise."""

    @classmethod
    def parse(cls, tiers: Iterable[str], values: Iterable[str]) -> "Coding":
        """From `TIER` or `TIER=PERSON`, and from `VALUE=KIND`."""
        kinds = {}
        for text in values:
            value, equals, kind = text.rpartition("=")
            if not equals or read_kind(kind) not in (*_SPELLINGS, OTHER):
                raise UserError(f"--value {text!r} must end in =nod, =shake or =other.")
            kinds[read_kind(value)] = read_kind(kind)
        pairs = (text.rpartition("=")[::2] if "=" in text else (text, "") for text in tiers)
        return cls({tier.strip(): read_who(who) for tier, who in pairs}, kinds)

    def kind_of(self, value: str) -> str:
        kind = read_kind(value)
        unlisted = kind if kind in (*_SPELLINGS, OTHER) else self.values.get("*", kind)
        return self.values.get(kind, unlisted)


def read_who(text: str) -> Who | None:
    number = re.fullmatch(r"(?:person ?)?([0-9]{1,9})(?:\.0*)?", text.strip(), re.IGNORECASE)
    return int(number[1]) if number else text.strip() or None


def read_label_table(path: Path, coding: Coding) -> Annotations:
    """Needs `kind`, `start_s` and `end_s`. May have `person` or `face_id`."""
    result = Annotations()
    for row in read_table(path, ("kind", "start_s", "end_s")):
        kind = coding.kind_of(row.text("kind"))
        label = Label(kind, row.number("start_s"), row.number("end_s"), *whose(row))
        if doubt := doubt_about(kind):
            raise row.error(doubt)
        if label.end_s < label.start_s:
            raise row.error("end_s is before start_s")
        if kind not in (*_SPELLINGS, OTHER):
            result.ignored["the column kind", row.text("kind")] += 1
        result.labels.append(label)
        result.last_s = max(result.last_s, label.end_s)
    result.labels.sort(key=lambda label: label.start_s)
    return result


def whose(row: Row) -> tuple[int | None, Who | None]:
    """Its `face_id` and its `person`."""
    face_id = row.optional_number("face_id")
    return None if face_id is None else int(face_id), read_who(row.text("person"))


def of_kind(labels: Sequence[Label], kind: str) -> list[Label]:
    return [label for label in labels if label.kind == kind]


def read_kind(text: str) -> str:
    """`nod` for `Nod.`, `nodding` or `head nod`, and so for `shake`. Other words are kept."""
    word = unicodedata.normalize("NFKC", text).strip().lower()
    for kind, spelling in _SPELLINGS.items():
        if re.fullmatch(rf"(head[ _-]?)?{spelling}\.?", word):
            return kind
    return word


def kind_named_in(title: str) -> str | None:
    """`nod` for a tier such as `Nods` or `A_head_nod`, unless it names both kinds."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", title)
    kinds = {read_kind(word) for word in words} & set(_SPELLINGS)
    return kinds.pop() if len(kinds) == 1 else None


def doubt_about(kind: str) -> str | None:
    """Why a kind such as `nod?` or `nodd` cannot be taken for some other movement, if so."""
    if not kind:
        return "the kind is empty"
    if kind not in _SPELLINGS and re.search("nod|shak", kind):
        return (
            f"{kind[:40]!r} is not quite nod or shake (say what it is with --value, or write other)"
        )
    return None
