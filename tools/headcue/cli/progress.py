"""A progress bar, on a terminal only."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import track

T = TypeVar("T")


def progress(items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    console = Console(stderr=True)
    if not console.is_terminal:
        return iter(items)
    return iter(track(items, escape(label), total=total, console=console, transient=True))
