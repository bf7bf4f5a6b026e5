"""Results that appear whole or not at all."""

import csv
import os
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from headcue.errors import UserError

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
TABLE_SUFFIXES = {".csv", ".tsv", ".txt"}


@contextmanager
def whole_file(path: Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Give a draft to write to, with the same suffix. It becomes `path` if all goes well."""
    try:
        if path.exists():
            if any(source.exists() and path.samefile(source) for source in inputs):
                raise UserError(f"{path} is also an input. Choose another name for the output.")
            if not path.is_file():
                raise UserError(f"{path} is not an ordinary file. Give the output a file's name.")
        target = Path(os.path.realpath(path))  # a link stays one
        # Containers that share a folder may have the same process id.
        draft = target.with_name(f".{path.stem[:40]}.{secrets.token_hex(4)}.part{path.suffix}")
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.touch()
            yield draft
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Free some space or choose another place."
        ) from None


def write_table(
    path: Path,
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    inputs: Iterable[Path] = (),
) -> None:
    """Write a CSV file, a row at a time. None is an empty cell."""
    if path.suffix.lower() not in {"", *TABLE_SUFFIXES} and _holds_data(path):
        raise UserError(f"{path} exists, and a table would replace it. End the name in .csv.")
    with (
        whole_file(path, inputs) as draft,
        draft.open("w", newline="", encoding="utf-8", errors="replace") as file,
    ):
        write_rows(file, columns, rows)


def write_rows(file: TextIO, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_cell(value) for value in row] for row in rows)


def _holds_data(path: Path) -> bool:
    try:
        return path.is_file() and path.stat().st_size > 0
    except OSError:  # writing will say why
        return False


def _cell(value: object) -> object:
    if isinstance(value, float):
        return round(float(value), 6) + 0.0
    if isinstance(value, str) and value.startswith(_FORMULA_STARTS):
        return "'" + value  # a spreadsheet would otherwise run it
    return value
