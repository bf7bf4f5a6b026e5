"""Examining files on this machine's cores."""

import functools
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, MutableSequence, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from headcue.config.settings import Settings
from headcue.corpus.findings import Job, Outcome, examine

Report = Callable[[Path, float], None]
REPORT_S = 0.25

_shares_done: MutableSequence[float] = []
"""In a worker: shared memory, with the share of each file that has been read."""


def examine_here(
    jobs: Sequence[Job], settings: Settings, workers: int, report: Report
) -> Generator[tuple[Path, Outcome], None, None]:
    """Each file's outcome, as it is ready. Closing the generator ends the workers at once."""
    paths = [job.path for job in jobs]
    if len(paths) == 1:
        yield paths[0], examine(jobs[0], settings, functools.partial(report, paths[0]))
        return
    context = multiprocessing.get_context("spawn")
    shares = context.RawArray("d", len(paths))
    closed_by_parent, parent_end = context.Pipe(duplex=False)
    waiting = deque(range(len(paths)))
    idle: list[ProcessPoolExecutor] = []
    busy: dict[Future[Outcome], tuple[int, ProcessPoolExecutor]] = {}

    def start(index: int) -> None:
        task = (_examine, index, jobs[index], settings)
        while idle:
            pool = idle.pop()
            try:
                busy[pool.submit(*task)] = index, pool
                return
            except BrokenProcessPool:
                continue
        # A pool for each job: a damaged video may crash its worker, which breaks its whole pool.
        pool = ProcessPoolExecutor(1, context, _start_worker, (closed_by_parent, shares))
        pools.enter_context(pool)
        with _handling(signal.SIG_IGN, "SIGINT"):  # inherited, so it holds while importing
            busy[pool.submit(*task)] = index, pool

    # An orderly exit frees the pools' semaphores.
    with (
        _handling(lambda number, _: sys.exit(128 + number), "SIGTERM", "SIGHUP"),
        closed_by_parent,
        ExitStack() as pools,
        parent_end,
    ):
        while waiting or busy:
            while waiting and len(busy) < workers:
                start(waiting.popleft())
            for future in wait(busy, REPORT_S, FIRST_COMPLETED).done:
                index, pool = busy.pop(future)
                idle.append(pool)
                yield paths[index], _outcome(future, paths[index])
            for index, _ in busy.values():
                report(paths[index], shares[index])


def _outcome(future: Future[Outcome], path: Path) -> Outcome:
    try:
        return future.result()
    except BrokenProcessPool:
        return f"The process reading {path} died. Try it again, with fewer --jobs."


@contextmanager
def _handling(handler: Any, *names: str) -> Iterator[None]:
    """Handle these signals so for a while, unless they are ignored, as under `nohup`."""
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    with ExitStack() as restore:
        for number in numbers:
            if signal.getsignal(number) != signal.SIG_IGN:
                restore.callback(signal.signal, number, signal.signal(number, handler))
        yield


def _start_worker(closed_by_parent: Connection, shares: MutableSequence[float]) -> None:
    global _shares_done
    _shares_done = shares

    def exit_with_parent() -> None:
        closed_by_parent.poll(None)
        os._exit(0)  # workers write no files, so nothing is left half done

    threading.Thread(target=exit_with_parent, daemon=True).start()


def _examine(index: int, job: Job, settings: Settings) -> Outcome:
    return examine(job, settings, functools.partial(_shares_done.__setitem__, index))
