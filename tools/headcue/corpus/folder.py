"""Which files of a folder are annotated."""

import os
from collections.abc import Iterator
from pathlib import Path

from headcue.corpus.results import RECORDS_FOLDER, written_files
from headcue.errors import UserError
from headcue.files.output import TABLE_SUFFIXES
from headcue.formats.labels import LABEL_TABLE_ENDING
from headcue.formats.text import format_names

VIDEO_SUFFIXES = {
    ".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".m2v", ".vob", ".ts",
    ".mts", ".m2ts", ".wmv", ".asf", ".flv", ".ogv", ".3gp", ".mxf", ".dv", ".gif",
}  # fmt: skip
_INPUT_SUFFIXES = VIDEO_SUFFIXES | (TABLE_SUFFIXES - {".txt"})
"""A `.txt` in a corpus is a transcript, or OpenFace's notes."""


def find_inputs(folder: Path, out: Path) -> tuple[list[Path], list[Path]]:
    """Videos and tables at any depth, and the other files, which are skipped.

    Hidden files, labels and earlier results are in neither list.
    """
    if folder.is_file():
        return [folder], []
    inputs: list[Path] = []
    skipped: list[Path] = []
    for path in _walk(folder, out.resolve(), set(), set()):
        wanted = path.suffix.lower() in _INPUT_SUFFIXES or os.path.isdir(path)  # noqa: PTH112
        (inputs if wanted else skipped).append(path)
    if not inputs:
        only = f", only {format_names(skipped, folder)}" if skipped else ""
        raise UserError(f"{folder} holds no videos or CSV pose tables{only}. Give another folder.")
    return inputs, skipped


def videos_by_input(inputs: list[Path]) -> dict[Path, Path | None]:
    """The video to show with each one's annotations: itself, or a table's namesake."""
    tables = {path for path in inputs if path.suffix.lower() in TABLE_SUFFIXES}
    videos = {path.with_suffix(""): path for path in inputs if path not in tables}
    return {path: videos.get(path.with_suffix("")) if path in tables else path for path in inputs}


def _walk(folder: Path, out: Path, results: set[Path], visited: set[Path]) -> Iterator[Path]:
    visited.add(folder.resolve())  # links may form a circle
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        if len(visited) == 1:
            raise UserError(f"Cannot list {folder}: {error.strerror}. Give a folder.") from None
        yield folder  # to be named among the failures
        return
    if (folder / RECORDS_FOLDER).is_dir():
        results = results | written_files(folder)
    for path in paths:
        if os.path.isdir(path):  # noqa: PTH112 (pathlib's raises on a forbidden link)
            if path.resolve() not in visited and path.resolve() != out:
                yield from _walk(path, out, results, visited)
        elif not path.name.lower().endswith(LABEL_TABLE_ENDING) and path not in results:
            yield path
