"""Pairing label files with the poses or events that they describe."""

from collections.abc import Sequence, Set
from pathlib import Path
from typing import NamedTuple

from headcue.corpus.folder import find_inputs
from headcue.errors import UserError
from headcue.files.identify import refuse_other_formats
from headcue.formats import elan
from headcue.formats.labels import LABEL_TABLE_ENDING, Label, read_label_table
from headcue.formats.text import format_names

LABEL_ENDINGS = (LABEL_TABLE_ENDING, ".eaf")
MAX_OVERRUN_S = 5.0
"""A label further than this outside its poses is in another unit, or of another file."""


class Labelled(NamedTuple):
    """A file of poses or events, with its labels."""

    name: str
    path: Path
    label_path: Path
    labels: list[Label]

    @property
    def person(self) -> str:
        """The file's name up to the first underscore."""
        return self.name.partition("_")[0]


def read_labels(path: Path) -> list[Label]:
    """A table with `kind`, `start_s`, `end_s` and perhaps `face_id`. Or an ELAN file."""
    if path.suffix.lower() == ".eaf":
        return elan.read_labels(path)
    return read_label_table(path)


def labelled_files(
    source: Path, labels: Path | None = None, annotated_first: bool = False
) -> list[Labelled]:
    """Each `NAME.labels.csv` or `NAME.eaf` under `labels`, with the `NAME.*` under `source`.

    An ELAN file also remembers what was annotated. That is used where no name matches or, with
    `annotated_first`, wherever it still exists. `source` may be a single file.
    """
    if source.is_file():
        refuse_other_formats(source)
        place = labels or source.parent
        if place.is_dir():
            own = [p for p in place.iterdir() if _labelled_name(p) in (source.stem, source.name)]
            place = max(own, default=place / f"{source.stem}.labels.csv")
        return [Labelled(source.stem, source, place, read_labels(place))]
    labels = labels or source
    named: dict[Path, Path] = {}
    # A table comes last and so wins: it is quicker than the video that it was made from.
    for path in sorted(_files(source), key=lambda path: path.suffix.lower() == ".csv"):
        if _labelled_name(path) is None:
            named |= {path: path, path.with_suffix(""): path}
    pairs = {}
    for path in _files(labels):
        if (name := _labelled_name(path)) is None:
            continue
        match = named.get(source / path.parent.relative_to(labels) / name)
        if path.suffix.lower() == ".eaf" and (annotated_first or not match):
            match = elan.source_of(path) or match
        if match is None:
            raise UserError(
                f"The labels in {path} match no file in {source}. "
                f"Put {name}.csv there, or rename the labels."
            )
        pairs[match] = Labelled(match.stem, match, path, read_labels(path))
    if not pairs:
        held = format_names(_files(labels), labels) or "nothing"
        raise UserError(
            f"{labels} has no labels (it holds {held}). Put NAME.labels.csv beside each NAME.csv."
        )
    return list(pairs.values())


def files_with_any_labels(source: Path, labels: Path | None = None) -> list[Labelled]:
    """Every video and table under `source`. One that has no label file gets no labels."""
    place = labels or (source.parent if source.is_file() else source)
    names = {_labelled_name(path) for path in (_files(place) if place.is_dir() else ())} - {None}
    has_labels = place.is_file() or (source.stem in names if source.is_file() else bool(names))
    files = labelled_files(source, labels) if has_labels else []
    used = {file.path.with_suffix("") for file in files}
    # A table comes last and so wins, as above.
    inputs = sorted(find_inputs(source, source)[0], key=lambda path: path.suffix.lower() == ".csv")
    rest = {path.with_suffix(""): path for path in inputs if path.with_suffix("") not in used}
    return [*files, *(Labelled(path.stem, path, path, []) for path in rest.values())]


def skipped_notes(files: Sequence[Labelled], *folders: Path | None) -> list[str]:
    """A line for each folder that holds more than these files, and the videos behind them."""
    used = {path.resolve() for file in files for path in (file.path, file.label_path)}
    paired = {file.path.with_suffix("") for file in files}
    # `annotate` writes NAME.csv beside NAME.eaf.
    paired |= {f.label_path.with_suffix("") for f in files if f.label_path.suffix == ".eaf"}
    notes = []
    for folder in dict.fromkeys(folder for folder in folders if folder and folder.is_dir()):
        skipped = [
            path
            for path in _files(folder)
            if path.resolve() not in used
            and (_labelled_name(path) or path.with_suffix("") not in paired)
        ]
        if skipped:
            notes.append(
                f"Skipped in {folder}, as they are not in a pair of NAME.* with NAME.labels.csv "
                f"or NAME.eaf: {format_names(skipped, folder)}."
            )
    return notes


def check_labels(file: Labelled, face_ids: Set[int], seen_s: tuple[float, float]) -> None:
    """Refuse labels that cannot be those of these poses, which last for the span `seen_s`."""
    for label in file.labels:
        if label.face_id is not None and label.face_id not in face_ids:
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
