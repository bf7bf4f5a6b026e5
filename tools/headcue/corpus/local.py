"""Examining files on this machine's cores.

`concurrent.futures` gives up all work when one process dies, as one may of a damaged video.
"""

import contextlib
import functools
import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path

from headcue.config.settings import Settings
from headcue.corpus.findings import Outcome, examine

Report = Callable[[Path, float], None]


def examine_here(
    paths: Sequence[Path], settings: Settings, jobs: int, report: Report
) -> Iterator[tuple[Path, Outcome]]:
    """Each file's outcome, as it is ready."""
    if len(paths) == 1:
        yield paths[0], examine(paths[0], settings, functools.partial(report, paths[0]))
        return
    waiting = deque(paths)
    workers: list[BaseProcess] = []
    idle: list[Connection] = []
    busy: dict[Connection, Path] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < jobs:
                pipe = idle.pop() if idle else _start(settings, workers)
                busy[pipe] = waiting.popleft()
                with contextlib.suppress(OSError):  # its death is noticed below
                    pipe.send(busy[pipe])
            ready = wait(list(busy))
            for pipe in [pipe for pipe in busy if pipe in ready]:
                try:
                    news = pipe.recv()
                except (EOFError, OSError):
                    path = busy.pop(pipe)
                    yield path, f"The process reading {path} died. Try it again, with fewer --jobs."
                    continue
                if isinstance(news, float):
                    report(busy[pipe], news)
                else:
                    idle.append(pipe)
                    yield busy.pop(pipe), news
    finally:
        for worker in workers:
            worker.kill()  # they write nothing, so nothing is left half done
            worker.join()


def _start(settings: Settings, workers: list[BaseProcess]) -> Connection:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    workers.append(context.Process(target=_serve, args=(theirs, settings)))
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)  # inherited, so it holds while importing
    try:
        workers[-1].start()
    finally:
        signal.signal(signal.SIGINT, handler)
    theirs.close()
    return ours


def _serve(pipe: Connection, settings: Settings) -> None:
    with contextlib.suppress(EOFError, OSError):  # the parent is gone
        while True:
            pipe.send(examine(pipe.recv(), settings, pipe.send))
