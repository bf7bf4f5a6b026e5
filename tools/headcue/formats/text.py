"""Tables and lists of files, as text for a terminal."""

import io
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

MAX_NAMES = 8
"""Files named for each suffix. The rest are counted."""


def format_table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The first column holds names, and the others numbers. No cell is ever wrapped or cut."""
    from rich.console import Console
    from rich.table import Column, Table

    numbers = (Column(name, justify="right") for name in columns[1:])
    table = Table(columns[0], *numbers, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    text = io.StringIO()
    Console(file=text, width=10_000, color_system=None, markup=False, emoji=False).print(table)
    return text.getvalue().rstrip("\n")


def format_names(paths: Iterable[Path], folder: Path) -> str:
    """The paths within `folder`, on one line. However many there are, every suffix appears."""
    by_suffix = defaultdict(list)
    for path in sorted(paths):
        name = str(path.relative_to(folder))
        by_suffix[path.suffix.lower()].append(name if name.isprintable() else ascii(name))
    return "; ".join(map(shortened, by_suffix.values()))


def shortened(names: Sequence[str], most: int = MAX_NAMES) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
