"""Outputs that appear whole or not at all, and that never replace a user's own file.

A command calls `check_outputs` before its work, and writes through `whole_file`.
"""

import atexit
import csv
import os
import secrets
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, TextIO

from headcue.errors import UserError
from headcue.signals import stop_signals

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
TABLE_SUFFIXES = {".csv", ".tsv", ".txt"}

_drafts: set[Path] = set()


class OutputKind(NamedTuple):
    """One kind of file that headcue writes."""

    name: str
    """Completes "it is not ...", as in "a pose table from `headcue pose`"."""
    recognises: Callable[[Path], bool]
    """Whether headcue wrote this file, judged by its content. An exception means no."""


IRREPLACEABLE = OutputKind("a file that can be made again", lambda _: False)
"""For recordings and secret keys, where even an earlier output of the kind takes `force`."""


def check_outputs(
    *outputs: tuple[Path | None, OutputKind], force: bool, inputs: Iterable[Path] = ()
) -> None:
    """Refuse outputs that would destroy something, or that cannot be written.

    An output may replace an empty file, or an earlier output of its kind. `force` lets it replace
    any other file, but never an input or another output. A path of None is skipped.
    """
    inputs, targets = list(inputs), set()
    for path, kind in outputs:
        if path is None:
            continue
        with _write_errors(path):
            _check_place(path, inputs)
            target = Path(os.path.realpath(path))
            if target in targets:
                raise UserError(f"{path} is named for two outputs. Give each its own name.")
            targets.add(target)
            if not force and path.exists() and path.stat().st_size and not _is_of_kind(path, kind):
                raise UserError(
                    f"{path} exists, and is not {kind.name}. "
                    "Choose another name, or add --force to replace it."
                )
            folder = next(parent for parent in target.parents if parent.exists())
            with _draft(folder / target.name):  # shows that the place is writable
                pass


def _is_of_kind(path: Path, kind: OutputKind) -> bool:
    try:
        return kind.recognises(path)
    except Exception:  # the file may be anything, and parsers fail in many ways
        return False


@contextmanager
def whole_file(path: Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Give a draft to write to, with the same suffix. It becomes `path` if all goes well."""
    with _write_errors(path):
        _check_place(path, inputs)
        target = Path(os.path.realpath(path))  # a link stays one
        path.parent.mkdir(parents=True, exist_ok=True)
        with _draft(target, path.suffix) as draft:
            yield draft
            draft.replace(target)


def _check_place(path: Path, inputs: Iterable[Path]) -> None:
    if path.exists():
        if any(source.exists() and path.samefile(source) for source in inputs):
            raise UserError(f"{path} is also an input. Choose another name for the output.")
        if not path.is_file():
            raise UserError(f"{path} is not an ordinary file. Give the output a file's name.")


@contextmanager
def _write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Free some space or choose another place."
        ) from None


@contextmanager
def _draft(target: Path, suffix: str = "") -> Iterator[Path]:
    # Containers that share a folder may have the same process id.
    draft = target.with_name(f".{target.stem[:40]}.{secrets.token_hex(4)}.part{suffix}")
    remove_drafts_on_signals()
    _drafts.add(draft)
    try:
        draft.touch()
        yield draft
    finally:
        draft.unlink(missing_ok=True)
        _drafts.discard(draft)


def remove_drafts_on_signals() -> None:
    """Let the stop signals remove this process's drafts before they end it.

    A signal that is ignored (`nohup`) or already handled is left alone. Only the main thread can
    set handlers, so a program that writes from other threads calls this when it starts.
    """
    if threading.current_thread() is threading.main_thread():
        for number in stop_signals():
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, _end_by_signal)


def _end_by_signal(number: int, _frame: object) -> None:
    _remove_drafts()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # a container's first process survives that


@atexit.register
def _remove_drafts() -> None:
    """At exit, those of daemon threads and of unfinished generators are still there."""
    for draft in list(_drafts):
        with suppress(OSError):
            draft.unlink()


def write_table(
    path: Path,
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    inputs: Iterable[Path] = (),
) -> None:
    """Write a CSV file, a row at a time. None is an empty cell."""
    with (
        whole_file(path, inputs) as draft,
        draft.open("w", newline="", encoding="utf-8", errors="replace") as file,
    ):
        write_rows(file, columns, rows)


def read_header(path: Path) -> tuple[str, ...]:
    """A table's columns, if `write_table` wrote it. A spreadsheet saves the line differently."""
    with path.open("rb") as file:
        return tuple(file.readline(4096).decode().removesuffix("\n").split(","))


def write_rows(file: TextIO, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_cell(value) for value in row] for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, float):
        return round(float(value), 6) + 0.0
    if isinstance(value, str) and value.startswith(_FORMULA_STARTS):
        return "'" + value  # a spreadsheet would otherwise run it
    return value
