"""The output folder. A record for each input tells headcue's files from corrected ones."""

import hashlib
import itertools
import json
import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from headcue.errors import UserError
from headcue.files.output import whole_file

RECORDS_FOLDER = ".headcue"
SUFFIXES = (".csv", ".eaf")
"""Of the files that people correct."""
PICTURE, PLOT = ".people.jpg", ".plot.png"
_ALL_SUFFIXES = (*SUFFIXES, PICTURE, PLOT)


class PersonRecord(BaseModel):
    name: str
    visible_s: float
    nods: int
    shakes: int


class AnnotationRecord(BaseModel):
    version: Literal[1, 2] = 2
    source: str
    """The input, relative to the output folder."""
    basis: str
    """A digest of all that the result depends on."""
    pose_basis: str = ""
    """The same for the poses alone."""
    digests: dict[str, str]
    """Of the files as headcue wrote them, by suffix."""
    nods: int
    shakes: int
    seconds: float
    unseen_s: float
    """With nobody in view."""
    people: list[PersonRecord] = []
    """From left to right. Version 1 has none."""

    def names(self) -> dict[int, str]:
        """Those that the user gave, by place."""
        return {n: p.name for n, p in enumerate(self.people) if p.name != f"person {n}"}


class SummaryRecord(BaseModel):
    version: Literal[1] = 1
    digests: dict[str, str] = {}
    """Of the summary tables as headcue wrote them, by name."""

    @classmethod
    def read(cls, out: Path) -> "SummaryRecord":
        try:
            return cls.model_validate_json((out / RECORDS_FOLDER / ".summary.json").read_bytes())
        except (OSError, ValueError):
            return cls()

    def write(self, out: Path) -> None:
        with whole_file(out / RECORDS_FOLDER / ".summary.json") as draft:
            draft.write_text(self.model_dump_json(indent=1) + "\n")


@dataclass(frozen=True)
class ResultFiles:
    """Where one input's results go: `out/name.csv` and `out/name.eaf`."""

    source: Path
    out: Path
    name: str

    def file(self, suffix: str) -> Path:
        return self.out / (self.name + suffix)

    def record(self) -> AnnotationRecord | None:
        return _read_record(self._record_file)

    def corrected(self, suffixes: Sequence[str] = SUFFIXES) -> list[Path]:
        """Its files that are not as headcue wrote them."""
        digests = record.digests if (record := self.record()) else {}
        present = [suffix for suffix in suffixes if os.path.lexists(self.file(suffix))]
        return [self.file(s) for s in present if digest_of(self.file(s)) != digests.get(s)]

    def has(self, suffixes: Iterable[str]) -> bool:
        return all(os.path.lexists(self.file(suffix)) for suffix in suffixes)

    def store(self, contents: Mapping[str, bytes], record: AnnotationRecord) -> None:
        """Killed at any point, this leaves no file that would pass for a correction."""
        # Asked again, since somebody may have been at work meanwhile.
        corrected = self.corrected(_ALL_SUFFIXES)
        ours = [suffix for suffix in _ALL_SUFFIXES if self.file(suffix) not in corrected]
        try:
            for suffix in ours:
                self.file(suffix).unlink(missing_ok=True)
        except OSError as error:
            raise UserError(f"Cannot replace {error.filename}: {error.strerror}.") from None
        with whole_file(self._record_file) as draft:
            draft.write_text(json.dumps(record.model_dump(), indent=1) + "\n")
        for suffix in filter(contents.__contains__, ours):
            with whole_file(self.file(suffix)) as draft:
                draft.write_bytes(contents[suffix])

    @property
    def poses_file(self) -> Path:
        return self.out / RECORDS_FOLDER / f"{self.name}.poses.npz"

    @property
    def _record_file(self) -> Path:
        return self.out / RECORDS_FOLDER / f"{self.name}.json"


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def relative(source: Path, out: Path) -> str:
    return Path(os.path.relpath(source.parent.resolve() / source.name, out.resolve())).as_posix()


def written_files(out: Path) -> set[Path]:
    results = {out / (name + suffix) for name, _ in records(out) for suffix in _ALL_SUFFIXES}
    return results | {out / f"{name}.csv" for name in SummaryRecord.read(out).digests}


def is_result(file: Path) -> bool:
    """Whether `annotate` wrote a file of this name, which somebody may have corrected since."""
    file = file.resolve()
    return any(
        file in written_files(out) for out in file.parents if (out / RECORDS_FOLDER).is_dir()
    )


def record_of(file: Path) -> AnnotationRecord | None:
    """That of a table or an ELAN file which lies where `annotate` wrote it."""
    file = file.resolve()
    found = (
        _read_record(out / RECORDS_FOLDER / f"{file.relative_to(out).with_suffix('')}.json")
        for out in file.parents
    )
    record = next(filter(None, found), None)
    return record if file.suffix in SUFFIXES else None


def is_as_written(file: Path) -> bool:
    return bool((record := record_of(file)) and record.digests.get(file.suffix) == digest_of(file))


def assign_places(inputs: list[Path], root: Path, out: Path) -> list[ResultFiles]:
    """An input keeps the name that it had. Otherwise it gets its stem, or failing that, its whole
    name: when two share a stem, or the result would land on an input."""
    earlier = {record.source: name for name, record in records(out)}
    taken = {_folded(name) for source, name in earlier.items() if os.path.lexists(out / source)}
    taken |= set(SummaryRecord.read(out).digests)
    originals = {_folded(str(path.resolve())) for path in inputs}
    stems = Counter(_folded(str(path.with_suffix(""))) for path in inputs)

    def is_free(name: str) -> bool:
        files = (_folded(str((out / (name + suffix)).resolve())) for suffix in SUFFIXES)
        return _folded(name) not in taken and originals.isdisjoint(files)

    places = []
    for source in inputs:
        name = earlier.get(relative(source, out))
        if name is None:
            whole = source.relative_to(root)
            alone = stems[_folded(str(source.with_suffix("")))] == 1
            names = itertools.chain(
                [whole.with_suffix("").as_posix()] if alone else [],
                [whole.as_posix()],
                (f"{whole.as_posix()}.{number}" for number in itertools.count(2)),
            )
            name = next(filter(is_free, names))
            taken.add(_folded(name))
        places.append(ResultFiles(source, out, name))
    return places


def _folded(name: str) -> str:
    """Names that are one file on a Mac, or a memory stick."""
    return unicodedata.normalize("NFC", name).casefold()


def records(out: Path) -> Iterator[tuple[str, AnnotationRecord]]:
    for file in sorted((out / RECORDS_FOLDER).rglob("[!.]*.json")):
        if record := _read_record(file):
            yield file.relative_to(out / RECORDS_FOLDER).with_suffix("").as_posix(), record


def _read_record(file: Path) -> AnnotationRecord | None:
    """Without a sound one, the files count as somebody's own, and are kept."""
    try:
        return AnnotationRecord.model_validate(json.loads(file.read_bytes()))
    except (OSError, ValueError):
        return None


def digest_of(file: Path) -> str:
    try:
        return digest(file.read_bytes())
    except OSError:
        return "unreadable"
