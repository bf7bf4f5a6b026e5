"""The one reader of tables, as people and spreadsheets save them."""

import codecs
import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

from headcue.errors import UserError
from headcue.files.identify import refuse_other_formats

MAX_TITLE_LINES = 50
MAX_LINE_CHARACTERS = 1_000_000
MAX_CELL_LINES = 50
"""A cell in quotes that goes on for longer has swallowed the rows below it."""
_SEPARATORS = ",;\t| "
_NO_VALUE = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-"}
_UNITS = {"s": ("seconds", "sec", "s"), "deg": ("degrees", "deg", "°"), "mm": ("mm",)}
_GROUPED = re.compile(r"[-+]?\d{1,3}([., '])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+")

_UNDECODED = "\ufffd"
"""What a byte that is not UTF-8 is read as. It does no harm in a column that nobody reads."""
_NOT_UTF8 = "not saved as UTF-8 (Excel's plain CSV is Windows-1252)"

_Lines = Iterator[tuple[int, str]]


class MissingColumnError(UserError):
    """The table may be sound, but of another kind."""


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
        text = self.cells[index].strip() if index < len(self.cells) else ""
        if _UNDECODED in text:
            raise UserError(
                f"{self.path}, line {self.line}: {column} cannot be decoded, as the file is "
                f"{_NOT_UTF8}. Save it as CSV UTF-8."
            )
        return text

    def optional_number(self, column: str) -> float | None:
        try:
            value = float(self.cells[self.columns[column]])
        except (ValueError, LookupError):
            value = math.nan
        return value if math.isfinite(value) else self._unusual_number(column)

    def number(self, column: str) -> float:
        value = self.optional_number(column)
        if value is None:
            text = self.text(column)
            raise self.error(f"{column} is {f'{text!r}, not a number' if text else 'empty'}")
        return value

    def _unusual_number(self, column: str) -> float | None:
        text = self.text(column)
        if text.lower() in _NO_VALUE:
            return None
        digits = unicodedata.normalize("NFKC", text).replace("−", "-")
        for unit in _UNITS.get(column.rpartition("_")[2], ()):
            digits = digits.removesuffix(unit).rstrip()
        # A lone comma or point is the decimal mark. Thousands are grouped only before another.
        if grouped := _GROUPED.fullmatch(digits):
            digits = digits.replace(grouped[1], "")
        try:
            if math.isfinite(value := float(digits.replace(",", "."))):
                return value
        except ValueError:
            pass
        raise self.error(f"{column} is {text[:40]!r}, which is not a number")

    def error(self, cause: str) -> UserError:
        return UserError(f"{self.path}, line {self.line}: {cause}. Correct or remove that line.")


def read_table(path: Path, required: Sequence[str]) -> Iterator[Row]:
    """The rows under the first line that names every required column, one at a time.

    The separator, letter case, titles above the header and empty rows make no difference.
    """
    refuse_other_formats(path)
    try:
        with _open(path) as file:
            lines = _lines(file, path)
            header_line, separator, names = _find_header(lines, path, required)
            columns = {name: index for index, name in enumerate(names)}
            for number, line in lines:
                if line.startswith("# "):
                    continue
                row = Row(path, number, columns, [])
                if '"' in line or separator == " ":
                    row.cells = _quoted_cells(row, line, lines, separator)
                else:  # several times quicker, on OpenFace's 700 columns
                    row.cells = line.rstrip("\r\n").split(separator)
                cells = row.cells
                if not (cells and cells[0].strip()) and not "".join(cells).strip():
                    continue
                if len(cells) > len(names) and "".join(cells[len(names) :]).strip():
                    raise row.error(f"{len(cells)} cells stand under {len(names)} columns")
                if number > header_line + 1 or not _gives_units(row, required):
                    yield row
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except csv.Error as error:
        raise UserError(f"{path} is not a table ({error}). Save it as CSV UTF-8.") from None


def has_columns(path: Path, columns: Sequence[str]) -> bool:
    """Whether the file is a table whose header names them all."""
    try:
        with _open(path) as file:
            _find_header(_lines(file, path), path, columns)
    except (UserError, OSError, csv.Error):
        return False
    return True


def _open(path: Path) -> TextIO:
    """Excel's "Unicode Text" and PowerShell's `>` are UTF-16."""
    file = path.open("rb")
    wide = file.peek().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return io.TextIOWrapper(file, "utf-16" if wide else "utf-8-sig", "replace", newline="")


def _lines(file: TextIO, path: Path) -> _Lines:
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS), ""), start=1):
        if len(line) == MAX_LINE_CHARACTERS:
            raise UserError(f"{path} has a line of a million characters. Save it as CSV UTF-8.")
        yield number, line


def _quoted_cells(row: Row, first: str, lines: _Lines, separator: str) -> list[str]:
    """A cell in quotes may go on over more lines."""

    def going_on() -> Iterator[str]:
        yield first
        yield from (line for _, line in islice(lines, MAX_CELL_LINES))
        raise row.error("a quotation mark is never closed")

    return next(csv.reader(going_on(), delimiter=separator, skipinitialspace=True))


def _gives_units(row: Row, required: Sequence[str]) -> bool:
    """Whether the row only repeats the units that the columns' names end in."""
    return all(
        row.text(name).strip("[()]").lower() in ("", "-", *_UNITS.get(name.rpartition("_")[2], ()))
        for name in required
    )


def _find_header(lines: _Lines, path: Path, required: Sequence[str]) -> tuple[int, str, list[str]]:
    missing, decoded = list(required), True
    for number, line in islice(lines, MAX_TITLE_LINES):
        decoded = decoded and _UNDECODED not in line
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            spelt = (cell.lower().replace("°", " deg") for cell in cells)
            names = [re.sub(r"[\W_]+", "_", cell).strip("_") for cell in spelt]
            absent = [name for name in required if name not in names]
            if absent:
                missing = min(missing, absent, key=len)
                continue
            for name in required:
                if names.count(name) > 1:
                    raise UserError(f"{path} has two columns named {name}. Remove one.")
            return number, separator, names
    encoding = "" if decoded else f"is {_NOT_UTF8}, and as read it "
    raise MissingColumnError(
        f"{path} {encoding}has no column {', '.join(missing)}. "
        f"Save it as CSV UTF-8, with a header that names {', '.join(required)}."
    )
