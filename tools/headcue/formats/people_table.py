"""A user's table of who is in which file."""

import re
from collections import defaultdict
from pathlib import Path, PurePosixPath

from headcue.files.table import read_table

MAX_PLACE = 1000


def doubt_about_name(name: str) -> str | None:
    """Why a name could be confused with a tier that headcue writes, if so."""
    if re.fullmatch(r"person \d+|.* (not visible|cycles|\w+_(deg|deg_s|hz|direction))", name):
        return f"{name!r} is how headcue names a tier of its own, and cannot be a person's name"
    return None


class PeopleTable:
    """Columns `file` and `person`, and perhaps `place`, which counts from 0 on the left.

    Without a place, a file's rows are taken from left to right.
    """

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self._names: defaultdict[str, dict[int, str]] = defaultdict(dict)
        for row in read_table(path, ("file", "person")) if path else ():
            names = self._names[PurePosixPath(row.text("file").replace("\\", "/")).as_posix()]
            place = len(names) if (given := row.optional_number("place")) is None else given
            if not row.text("file") or not row.text("person"):
                raise row.error("the file or the person is empty")
            if place not in range(MAX_PLACE) or place in names:
                raise row.error("place must be 0, 1, 2 and so on, each once for a file")
            if row.text("person") in names.values():
                raise row.error("this person has a place in this file already")
            if doubt := doubt_about_name(row.text("person")):
                raise row.error(doubt)
            names[int(place)] = row.text("person")
        self._unused = set(self._names)

    def names_in(self, *files: Path) -> dict[int, str]:
        """By place. The table may give any of these, with or without folders and suffix."""
        for tail in (PurePosixPath(*f.parts[n:]) for f in files for n in range(len(f.parts))):
            for key in (tail.as_posix(), (tail.parent / tail.stem).as_posix()):
                if key in self._names:
                    self._unused.discard(key)
                    return self._names[key]
        return {}

    def is_at(self, path: Path) -> bool:
        """The table may lie among the inputs, and is none."""
        return self.path is not None and path.resolve() == self.path.resolve()

    def notes(self) -> list[str]:
        """On the rows that no call of `names_in` has used."""
        unused = ", ".join(map(repr, sorted(self._unused)))
        return [f"{self.path} names files that are not among the inputs: {unused}."] * bool(unused)
