"""Work that goes on only while somebody wants it."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Callable, Coroutine, Iterable, Iterator

LINGER_S = 2.0
"""Work outlasts its last user by this, so that a run of short requests subscribes only once."""


class Demand:
    """Runs `work(name)` while `name` is wanted. A failure in it ends the task group."""

    def __init__(
        self, tasks: asyncio.TaskGroup, work: Callable[[str], Coroutine[None, None, None]]
    ):
        self._tasks, self._work = tasks, work
        self._users: Counter[str] = Counter()
        self._running: dict[str, asyncio.Task[None]] = {}
        self._endings: dict[str, asyncio.TimerHandle] = {}

    @contextlib.contextmanager
    def wanting(self, names: Iterable[str]) -> Iterator[None]:
        names = list(names)
        for name in names:
            self._users[name] += 1
            if ending := self._endings.pop(name, None):
                ending.cancel()
            if name not in self._running:
                self._running[name] = self._tasks.create_task(self._work(name))
        try:
            yield
        finally:
            for name in names:
                self._users[name] -= 1
                if not self._users[name]:
                    loop = asyncio.get_running_loop()
                    self._endings[name] = loop.call_later(LINGER_S, self._end, name)

    def _end(self, name: str) -> None:
        self._running.pop(name).cancel()
