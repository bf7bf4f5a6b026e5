"""Pairing label files with the poses or events that they describe."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from headcue.corpus.folder import find_inputs
from headcue.corpus.results import is_as_written, written_files
from headcue.errors import UserError
from headcue.files.identify import refuse_other_formats
from headcue.formats.elan.document import Document
from headcue.formats.elan.read import read_elan
from headcue.formats.labels import (
    LABEL_TABLE_ENDING,
    Annotations,
    Coding,
    Label,
    Who,
    read_label_table,
)
from headcue.formats.people_table import PeopleTable
from headcue.formats.text import format_names, shortened

LABEL_ENDINGS = (LABEL_TABLE_ENDING, ".eaf")
MAX_OVERRUN_S = 5.0
"""A label further than this outside its poses is in another unit, or of another file."""
_BYSTANDERS = {".pfsx", ".wav"}
"""ELAN's preferences and the sound, which labs keep under the same name."""
_HOW_TO_MAP = "To count a value, add for example --value 'small nod=nod'. To choose tiers, --tier."


@dataclass(frozen=True)
class Reading:
    """What the user has said about the labels."""

    coding: Coding = field(default_factory=Coding)
    people: PeopleTable = field(default_factory=PeopleTable)
    checked: bool = False
    """Whether ELAN files that are as `annotate` wrote them have been found correct."""


class Labelled(NamedTuple):
    """A file of poses or events, with its labels."""

    name: str
    path: Path
    label_path: Path
    annotations: Annotations
    person: str
    """Whom the file's name stands for."""
    names: dict[int, str]
    """Those that the user gave to its places."""

    @property
    def labels(self) -> list[Label]:
        return self.annotations.labels

    def people_named(self) -> set[Who]:
        return {x.person for x in self.labels if x.person is not None} | {*self.annotations.people}

    def number_of(self, who: Who | None) -> Who | None:
        """The place of a name, if it has one."""
        return next((number for number, name in self.names.items() if name == who), who)

    def name_of(self, who: Who, count: int) -> str:
        """For the row of one of `count` people in this file. Places are not pooled over files,
        since other people may sit there."""
        if isinstance(who, int) and who in self.names:
            return self.names[who]
        return self.person if count == 1 else f"{self.name}/{who}"


def read_annotations(path: Path, coding: Coding, described: Path | None = None) -> Annotations:
    if path.suffix.lower() == ".eaf":
        return read_elan(path, coding, described)
    return read_label_table(path, coding)


def read_labels(path: Path) -> list[Label]:
    """From a table with `kind`, `start_s` and `end_s`, or from an ELAN file."""
    return read_annotations(path, Coding()).labels


def is_label_file(path: Path) -> bool:
    return _labelled_name(path) is not None


def labelled_files(
    source: Path,
    labels: Path | None = None,
    annotated_first: bool = False,
    reading: Reading | None = None,
) -> list[Labelled]:
    """Each `NAME.labels.csv` or `NAME.eaf` under `labels`, with the `NAME.*` under `source`.

    An ELAN file also remembers what was annotated. That is used where no name matches or, with
    `annotated_first`, wherever it still exists. `source` may be a single file.
    """
    pairs = (
        _one_pair(source, labels) if source.is_file() else _pairs(source, labels, annotated_first)
    )
    return _read(pairs, reading or Reading())


def files_with_any_labels(
    source: Path, labels: Path | None = None, reading: Reading | None = None
) -> list[Labelled]:
    """Every video and table under `source`. One that has no label file gets no labels."""
    reading, place = reading or Reading(), labels or (source.parent if source.is_file() else source)
    names = {_labelled_name(path) for path in (_files(place) if place.is_dir() else ())} - {None}
    pairs: dict[Path, Path | None] = {}
    if place.is_file() or (source.stem in names if source.is_file() else names):
        pairs |= _one_pair(source, labels) if source.is_file() else _pairs(source, labels, False)
    used = {path.with_suffix("") for path in pairs}
    # A table comes last and so wins, as in `_pairs`.
    inputs = sorted(find_inputs(source, source)[0], key=lambda path: path.suffix.lower() == ".csv")
    rest = {path.with_suffix(""): path for path in inputs if path.with_suffix("") not in used}
    return _read(pairs | {p: None for p in rest.values() if not reading.people.is_at(p)}, reading)


def _one_pair(source: Path, labels: Path | None) -> dict[Path, Path]:
    if labels is None or not is_label_file(source):
        refuse_other_formats(source)
    place = labels or source.parent
    if place.is_dir():
        names = (source.stem, source.name)
        own = [p for p in place.iterdir() if _labelled_name(p) in names and not p.samefile(source)]
        place = max(own, default=place / f"{source.stem}.labels.csv")
    return {source: place}


def _pairs(source: Path, labels: Path | None, annotated_first: bool) -> dict[Path, Path]:
    labels = labels or source
    named: dict[Path, Path] = {}
    coded: dict[Path, Path] = {}
    # A table comes last and so wins: it is quicker than the video that it was made from.
    for path in sorted(_files(source), key=lambda path: path.suffix.lower() == ".csv"):
        if (name := _labelled_name(path)) is None:
            if path.suffix.lower() not in _BYSTANDERS:
                named |= {path: path, path.with_suffix(""): path}
        elif not annotated_first and source.resolve() != labels.resolve():
            coded[path.with_name(name)] = path  # a second coder's
    pairs = {}
    for path in _files(labels):
        if (name := _labelled_name(path)) is None:
            continue
        namesake = source / path.parent.relative_to(labels) / name
        match = named.get(namesake) or coded.get(namesake)
        if path.suffix.lower() == ".eaf" and (annotated_first or not match):
            match = Document(path).source() or match
        if match is None:
            raise UserError(
                f"The labels in {path} match no file in {source}. "
                f"Put {name}.csv there, or rename the labels."
            )
        pairs[match] = path
    if not pairs:
        held = format_names(_files(labels), labels) or "nothing"
        raise UserError(
            f"{labels} has no labels (it holds {held}). Put NAME.labels.csv beside each NAME.csv."
        )
    return pairs


def _read(pairs: Mapping[Path, Path | None], reading: Reading) -> list[Labelled]:
    files: list[Labelled] = []
    spellings: dict[str, str] = {}
    for path, label_path in pairs.items():
        marked = read_annotations(label_path, reading.coding, path) if label_path else Annotations()
        names = {n: name for n, name in marked.people.items() if name and isinstance(n, int)}
        listed = reading.people.names_in(path, *filter(None, [label_path]))
        person = listed[0] if set(listed) == {0} else person_in_name(path.stem)
        person = spellings.setdefault(person.casefold(), person)
        files.append(Labelled(path.stem, path, label_path or path, marked, person, names | listed))
    unchanged = [
        str(file.label_path)
        for file in files
        if file.label_path.suffix.lower() == ".eaf"
        and (file.annotations.unchanged or is_as_written(file.label_path))
    ]
    if unchanged and not reading.checked:
        raise UserError(
            f"Nobody has corrected {shortened(unchanged)}, so the detector would be compared with "
            "itself. Correct each in ELAN or leave it out; or add --checked if all are right."
        )
    return files


def person_in_name(stem: str) -> str:
    """Up to the first underscore or, if there is none, to the first hyphen, space or point."""
    return re.split("_" if "_" in stem else r"[-\s.(]", stem)[0] or stem


def ignored_notes(read: Iterable[Annotations]) -> list[str]:
    """A line for each tier with values that count as neither a nod nor a shake."""
    notes: list[str] = []
    places: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for annotations in read:
        notes += annotations.notes
        for (where, value), count in annotations.ignored.items():
            places[where][repr(value.strip()[:40]) if value.strip() else "empty"] += count
    for where, values in places.items():
        counted = shortened([f"{value} ({count})" for value, count in values.most_common()], 20)
        notes.append(f"Ignored, as neither nod nor shake, in {where}: {counted}.")
    return notes + [_HOW_TO_MAP] * bool(places)


def unused_tier_notes(read: Sequence[Annotations], reading: Reading) -> list[str]:
    absent = [t for t in reading.coding.tiers if not any(t in each.tiers for each in read)]
    return [f"No file has a tier {tier!r}, which --tier names." for tier in absent]


def skipped_notes(
    files: Sequence[Labelled], *folders: Path | None, people: Path | None = None
) -> list[str]:
    """A line for each folder that holds more than these files, and the videos behind them."""
    used = {
        path.resolve() for file in files for path in (file.path, file.label_path, people) if path
    }
    paired = {file.path.with_suffix("") for file in files}
    notes = []
    for folder in dict.fromkeys(folder for folder in folders if folder and folder.is_dir()):
        results = written_files(folder)
        skipped = [
            path
            for path in _files(folder)
            if path.resolve() not in used
            and (_labelled_name(path) or not (path.with_suffix("") in paired or path in results))
        ]
        if skipped:
            notes.append(
                f"Skipped in {folder}, as they are not in a pair of NAME.* with NAME.labels.csv "
                f"or NAME.eaf: {format_names(skipped, folder)}."
            )
    return notes


def check_labels(file: Labelled, face_ids: Set[int] | None, seen_s: tuple[float, float]) -> None:
    """Refuse labels that cannot be those of these poses, which last for the span `seen_s`."""
    for label in file.labels:
        if face_ids and label.face_id is not None and label.face_id not in face_ids:
            cause = f"are for face {label.face_id}, which {file.path} never shows"
        elif label.start_s > seen_s[1] + MAX_OVERRUN_S or label.end_s < seen_s[0] - MAX_OVERRUN_S:
            cause = (
                f"have a gesture at {label.start_s:g} s, and {file.path} runs from "
                f"{seen_s[0]:g} to {seen_s[1]:g} s"
            )
        else:
            continue
        raise UserError(
            f"The labels in {file.label_path} {cause}. "
            "Check that they belong to it, and are in seconds."
        )


def _files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise UserError(f"There is no folder {folder}. Check the path.")
    return sorted(
        path
        for path in folder.rglob("*")
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and path.is_file()
    )


def _labelled_name(path: Path) -> str | None:
    endings = (ending for ending in LABEL_ENDINGS if path.name.lower().endswith(ending))
    return next((path.name[: -len(ending)] for ending in endings), None)
