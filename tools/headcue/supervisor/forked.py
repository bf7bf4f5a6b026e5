"""Starting a command of headcue as a fork of this process.

The services then share one copy of Python, pydantic and the settings' code, which is two thirds
of the memory of most of them, and none has to import those again.
"""

import atexit
import contextlib
import gc
import os
import runpy
import signal
import subprocess
import sys
import time
import traceback
from collections.abc import Mapping, Sequence
from pathlib import Path

from headcue.signals import stop_signals

POLL_S = 0.01


def can_fork() -> bool:
    """A fork is safe only on Linux, and while no other thread can be holding a lock."""
    return sys.platform == "linux" and len(list(Path("/proc/self/task").glob("*"))) == 1


class Forked:
    """Like a `subprocess.Popen` of `python -P -m headcue`, in a new session, with a pipe as its
    standard input."""

    def __init__(self, arguments: Sequence[str], environment: Mapping[str, str]) -> None:
        reading, writing = os.pipe()
        _flush()
        gc.freeze()  # a collection would write to every shared page
        self._pid = os.fork()
        if not self._pid:
            status = 1
            try:
                _detach(reading, environment)
                status = _run(arguments)
            finally:
                os._exit(status)
        os.close(reading)
        self.stdin = os.fdopen(writing, "wb", buffering=0)
        self._status: int | None = None

    def poll(self) -> int | None:
        if self._status is None:
            pid, status = os.waitpid(self._pid, os.WNOHANG)
            if pid:
                self._status = os.waitstatus_to_exitcode(status)
        return self._status

    def wait(self, timeout: float = float("inf")) -> None:
        deadline_s = time.monotonic() + timeout
        while self.poll() is None:
            if time.monotonic() > deadline_s:
                raise subprocess.TimeoutExpired("headcue", timeout)
            time.sleep(POLL_S)

    def kill(self) -> None:
        if self.poll() is None:
            os.kill(self._pid, signal.SIGKILL)


def _detach(stdin_fd: int, environment: Mapping[str, str]) -> None:
    os.setsid()
    for number in stop_signals():
        signal.signal(number, signal.SIG_DFL)
    os.dup2(stdin_fd, 0)
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))  # the other services' pipes
    os.environ.clear()
    os.environ.update(environment)
    if not sys.flags.safe_path:
        del sys.path[0]


def _run(arguments: Sequence[str]) -> int:
    sys.argv = ["headcue", *arguments]
    _show_in_ps(sys.argv)
    try:
        runpy.run_module("headcue", run_name="__main__")
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    except BaseException:
        traceback.print_exc()
        return 1
    finally:
        atexit._run_exitfuncs()  # a robot's driver may have some
        _flush()
    return 0


def _show_in_ps(arguments: Sequence[str]) -> None:
    """Overwrite the command line that the kernel shows, as far as there is room."""
    with contextlib.suppress(OSError), Path("/proc/self/mem").open("r+b", buffering=0) as memory:
        fields = Path("/proc/self/stat").read_text().rpartition(")")[2].split()
        start, end = map(int, fields[45:47])  # arg_start and arg_end in proc(5)
        memory.seek(start)
        memory.write("\0".join(arguments).encode()[: end - start - 1].ljust(end - start, b"\0"))


def _flush() -> None:
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with contextlib.suppress(OSError):
            stream.flush()
