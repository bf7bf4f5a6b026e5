"""The one reader of tables, as people and spreadsheets save them."""

import csv
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

from headcue.errors import UserError

MAX_TITLE_LINES = 50
MAX_LINE_CHARACTERS = 1_000_000
_SEPARATORS = ",;\t| "
_NO_VALUE = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-"}


@dataclass(slots=True)
class Row:
    """One line of a table. Cells are found by their column's name, in lower case."""

    path: Path
    line: int
    columns: dict[str, int]
    cells: list[str]

    def text(self, column: str) -> str:
        """The cell without surrounding space; empty if the table has no such column."""
        index = self.columns.get(column, len(self.cells))
        return self.cells[index].strip() if index < len(self.cells) else ""

    def optional_number(self, column: str) -> float | None:
        text = self.text(column)
        if text.lower() in _NO_VALUE:
            return None
        try:
            # No column here is large enough to have its thousands grouped by commas.
            value = float(text.replace(",", ".").replace("−", "-").removesuffix("°"))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(f"{column} is {text[:40]!r}, which is not a number")
        return value

    def number(self, column: str) -> float:
        value = self.optional_number(column)
        if value is None:
            raise self.error(f"{column} is empty")
        return value

    def error(self, cause: str) -> UserError:
        return UserError(f"{self.path}, line {self.line}: {cause}. Correct or remove that line.")


def read_table(path: Path, required: Sequence[str]) -> Iterator[Row]:
    """The rows under the first line that names every required column, one at a time.

    The separator, letter case, titles above the header and empty rows make no difference.
    """
    try:
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            lines = _lines(file, path)
            header_line, separator, names = _find_header(lines, path, required)
            columns = {name: index for index, name in enumerate(names)}
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
            for cells in reader:
                if not "".join(cells).strip() or cells[0].startswith("# "):
                    continue
                row = Row(path, header_line + reader.line_num, columns, cells)
                if "".join(cells[len(names) :]).strip():
                    raise row.error(f"{len(cells)} cells stand under {len(names)} columns")
                yield row
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except csv.Error as error:
        raise UserError(f"{path} is not a table ({error}). Save it as CSV UTF-8.") from None


def _lines(file: TextIO, path: Path) -> Iterator[str]:
    while line := file.readline(MAX_LINE_CHARACTERS):
        if len(line) == MAX_LINE_CHARACTERS:
            raise UserError(f"{path} has a line of a million characters. Save it as CSV UTF-8.")
        yield line


def _find_header(
    lines: Iterator[str], path: Path, required: Sequence[str]
) -> tuple[int, str, list[str]]:
    missing = list(required)
    for number, line in enumerate(islice(lines, MAX_TITLE_LINES), start=1):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = [re.sub(r"\W+", "_", cell.lower()).strip("_") for cell in cells]
            absent = [name for name in required if name not in names]
            if absent:
                missing = min(missing, absent, key=len)
                continue
            for name in required:
                if names.count(name) > 1:
                    raise UserError(f"{path} has two columns named {name}. Remove one.")
            return number, separator, names
    raise UserError(
        f"{path} has no column {', '.join(missing)}. "
        f"Save it as CSV UTF-8, with a header that names {', '.join(required)}."
    )
