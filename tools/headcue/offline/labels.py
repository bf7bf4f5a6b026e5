"""Labelled gestures, and the files that they belong to."""

from collections.abc import Sequence, Set
from pathlib import Path
from typing import NamedTuple

from headcue.errors import UserError
from headcue.files.table import read_table

LABEL_ENDINGS = (".labels.csv", ".eaf")
MAX_OVERRUN_S = 5.0
"""A label further than this outside its poses is in another unit, or of another file."""


class Label(NamedTuple):
    kind: str
    """`nod` or `shake`. Anything else is another movement, and counts as neither."""
    start_s: float
    end_s: float
    face_id: int | None = None
    """None if the label is for whoever is in view."""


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
        from headcue.corpus import elan

        return elan.read_labels(path)
    labels = []
    for row in read_table(path, ("kind", "start_s", "end_s")):
        face_id = row.optional_number("face_id")
        label = Label(
            row.text("kind").lower(),
            row.number("start_s"),
            row.number("end_s"),
            None if face_id is None else int(face_id),
        )
        if label.end_s < label.start_s:
            raise row.error("end_s is before start_s")
        labels.append(label)
    return sorted(labels, key=lambda label: label.start_s)


def labelled_files(folder: Path, label_folder: Path | None = None) -> list[Labelled]:
    """Each `NAME.labels.csv` in `label_folder`, paired with the `NAME.*` in `folder`.

    A file in place of `folder` is paired with the labels given, or those named after it.
    """
    if folder.is_file():
        place = label_folder or folder.parent
        if place.is_dir():
            own = (path for path in _files(place) if _labelled_name(path) == folder.stem)
            place = max(own, default=place / f"{folder.stem}.labels.csv")
        return [Labelled(folder.stem, folder, place, read_labels(place))]
    label_folder = label_folder or folder
    candidates = [path for path in _files(folder) if _labelled_name(path) is None]
    pairs = {}
    for path in _files(label_folder):
        if (name := _labelled_name(path)) is None:
            continue
        matches = [
            candidate for candidate in candidates if name in (candidate.stem, candidate.name)
        ]
        if not matches:
            raise UserError(
                f"The labels in {path} match no file in {folder}. "
                f"Put {name}.csv there, or rename the labels."
            )
        # A table is quicker than the video that it was made from.
        source = min(matches, key=lambda match: match.suffix.lower() != ".csv")
        pairs[name] = Labelled(name, source, path, read_labels(path))
    if not pairs:
        raise UserError(f"{label_folder} has no labels. Put NAME.labels.csv beside each NAME.csv.")
    return list(pairs.values())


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


def of_kind(labels: Sequence[Label], kind: str) -> list[Label]:
    return [label for label in labels if label.kind == kind]


def _files(folder: Path) -> list[Path]:
    try:
        return sorted(p for p in folder.iterdir() if p.is_file() and not p.name.startswith("."))
    except OSError as error:
        raise UserError(f"Cannot list {folder}: {error.strerror}. Give a folder.") from None


def _labelled_name(path: Path) -> str | None:
    endings = (ending for ending in LABEL_ENDINGS if path.name.lower().endswith(ending))
    return next((path.name[: -len(ending)] for ending in endings), None)
