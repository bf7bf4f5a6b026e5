"""Candide's `.wfm` wireframe format: lists under `# TITLE:` lines, each led by its length."""

import re
from collections import deque
from pathlib import Path
from typing import NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.errors import UserError

MAX_BYTES = 1_000_000
MAX_VERTICES = 1000
MAX_TRIANGLES = 2000
MAX_UNITS = 200
MAX_COORDINATE = 1e6
_LISTS = ("VERTEX", "FACE", "ANIMATION UNITS", "SHAPE UNITS")
_TITLE = re.compile(r"#\s*([A-Z][A-Z ]*):")


class Wireframe(NamedTuple):
    """In the file's axes: x right, y up, z to the viewer, at any scale."""

    vertices: Array
    """(V, 3)"""
    triangles: Array
    """(T, 3)"""
    actions: dict[str, Array]
    """(V, 3) for each animation unit, by the comment above it."""
    shapes: dict[str, Array]


class _Section:
    def __init__(self) -> None:
        self.lines: deque[tuple[int, str]] = deque()
        self.comments: dict[int, str] = {}
        """By line number: the first comment since the line of numbers before."""

    def rows(self, width: int, most: int, vertex_count: int = 0, indices: int = 0) -> Array:
        """A length, then that many rows, whose first `indices` cells name vertices."""
        rows = np.empty((self.count(most), width))
        for row in rows:
            number, row[:] = self._next(width)
            if not all(cell % 1 == 0 and 0 <= cell < vertex_count for cell in row[:indices]):
                raise ValueError(f"line {number} names a vertex that there is not")
        return rows

    def count(self, most: int) -> int:
        number, (count,) = self._next(1)
        if count % 1 or not 0 <= count <= most:
            raise ValueError(f"line {number} should be a count of at most {most}")
        return int(count)

    def units(self, vertex_count: int) -> dict[str, Array]:
        units = {}
        for _ in range(self.count(MAX_UNITS)):
            name = self.comments.get(self.lines[0][0], "") if self.lines else ""
            rows = self.rows(4, vertex_count, vertex_count, indices=1)
            units[name] = np.zeros((vertex_count, 3))
            units[name][rows[:, 0].astype(int)] = rows[:, 1:]
        return units

    def _next(self, width: int) -> tuple[int, list[float]]:
        if not self.lines:
            raise ValueError("a list is missing or cut short")
        number, line = self.lines.popleft()
        try:
            cells = [float(cell) for cell in line.split()]
        except ValueError:
            cells = []
        if len(cells) != width or not all(abs(cell) <= MAX_COORDINATE for cell in cells):
            raise ValueError(f"line {number} should hold {width} ordinary number(s)")
        return number, cells


def read_wfm(path: Path) -> Wireframe:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        return _parse(data)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check tracker.mesh.") from None
    except ValueError as error:
        raise UserError(
            f"{path} is not a usable .wfm mesh: {error}. Give a file like candide3.wfm."
        ) from None


def _parse(data: bytes) -> Wireframe:
    if len(data) > MAX_BYTES:
        raise ValueError("it is larger than 1 MB")
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        data = data.decode("utf-16", "replace").encode()
    sections = {f"{name} LIST": _Section() for name in _LISTS}
    section, comment = _Section(), ""
    for number, raw in enumerate(data.removeprefix(b"\xef\xbb\xbf").splitlines(), 1):
        line = " ".join(raw.decode("latin-1").split())
        if title := _TITLE.fullmatch(line):
            section, comment = sections.get(title[1], _Section()), ""
        elif line.startswith("#"):
            comment = comment or line[1:].strip()
        elif line:
            section.lines.append((number, line))
            section.comments[number], comment = comment, ""
    vertex_list, face_list, action_list, shape_list = sections.values()
    vertices = vertex_list.rows(3, MAX_VERTICES)
    count = len(vertices)
    triangles = face_list.rows(3, MAX_TRIANGLES, count, indices=3).astype(np.int32)
    return Wireframe(vertices, triangles, action_list.units(count), shape_list.units(count))


def format_wfm(wireframe: Wireframe, heading: str) -> str:
    def numbers(row: Array) -> str:
        return " ".join(f"{value:.4f}" for value in row.round(4) + 0.0)

    def units(by_name: dict[str, Array]) -> list[str]:
        lines = [str(len(by_name))]
        for name, moves in by_name.items():
            moved = np.flatnonzero(moves.round(4).any(1))
            lines += ["", f"# {name}", str(len(moved))]
            lines += [f"{index} {numbers(moves[index])}" for index in moved]
        return lines

    vertices, triangles, actions, shapes = wireframe
    bodies = (
        [str(len(vertices)), *map(numbers, vertices)],
        [str(len(triangles)), *(" ".join(map(str, corners)) for corners in triangles)],
        units(actions),
        units(shapes),
    )
    lines = [f"# {heading}"]
    for name, body in zip(_LISTS, bodies, strict=True):
        lines += ["", f"# {name} LIST:", *body]
    return "\n".join([*lines, "", "# END OF FILE", ""])
