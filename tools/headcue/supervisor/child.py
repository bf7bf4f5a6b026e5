"""One service's process, started again when it dies or hangs."""

import contextlib
import logging
import os
import subprocess
import sys
import time
from enum import IntEnum

from headcue.config.settings import Settings

FIRST_RESTART_S = 0.05
LAST_RESTART_S = 10.0
"""The pause doubles up to this while a service keeps crashing, so that it burns no CPU."""
RECOVERED_S = 5.0
"""A service that lived this long is started again without a pause."""
HUNG_S = 30.0
"""A service with no heartbeat for this long is killed. It may have been compiling, so the next
one gets twice as long."""
STOP_S = 5.0

log = logging.getLogger(__name__)


class Step(IntEnum):
    """How far a child may go. All import at once, but each further step waits for a byte."""

    IMPORT = 0
    CREATE = 1
    RUN = 2


def await_step() -> None:
    """The child's side. It ends if its parent has."""
    if not os.read(sys.stdin.fileno(), 1):
        sys.exit()


class Child:
    def __init__(self, name: str, settings: Settings):
        self.name = name
        self.restarts = 0
        self.process: subprocess.Popen[bytes] | None = None
        self.silent_s: float | None = None
        """Time since this process's last heartbeat. None before its first."""
        self.was_ready = False
        self._environment = settings.environment()
        self._step = Step.IMPORT
        self._hung_after_s = HUNG_S
        self._started_s = 0.0
        self._pause_s = FIRST_RESTART_S
        self._restart_at_s: float | None = None

    @property
    def status(self) -> int | None:
        """The exit status, if it has run and is not running now."""
        return self.process.poll() if self.process else None

    def allow(self, step: Step) -> None:
        if self.process is None:
            self._start()
        if step > self._step:
            self._send_steps(step - self._step)
            self._step = step

    def restart_when_due(self) -> None:
        """Call repeatedly while it is dead. Restarts back off exponentially."""
        now_s = time.monotonic()
        if self._restart_at_s is None:
            lived = now_s - self._started_s > RECOVERED_S
            self._pause_s = 0.0 if lived else min(2 * self._pause_s, LAST_RESTART_S)
            self._restart_at_s = now_s + self._pause_s
            self._pause_s = max(self._pause_s, FIRST_RESTART_S)
            self.silent_s = None
            log.warning("%s stopped (status %s). Starting it again.", self.name, self.status)
        if now_s >= self._restart_at_s:
            self.ask_to_stop()
            self._restart_at_s = None
            self.restarts += 1
            self._start()

    def note_silence(self, seconds: float) -> None:
        if self.silent_s is not None:
            self.silent_s += seconds
            if self.silent_s > self._hung_after_s:
                log.warning("%s has not answered for %g s.", self.name, self._hung_after_s)
                self._hung_after_s *= 2
                self._kill()

    def ask_to_stop(self) -> None:
        if self.process and self.process.stdin:
            self.process.stdin.close()
            self.process.terminate()

    def wait(self) -> None:
        if self.process:
            try:
                self.process.wait(STOP_S)
            except subprocess.TimeoutExpired:
                self._kill()

    def _kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()

    def _start(self) -> None:
        # It stops when its input closes, so it cannot outlive even a killed parent. In a session
        # of its own it does not see Ctrl-C, which lets the parent stop the services in order.
        self._started_s = time.monotonic()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "headcue", "serve", self.name, "--supervised"],
            stdin=subprocess.PIPE,
            bufsize=0,
            env=self._environment,
            start_new_session=True,
        )
        self._send_steps(self._step)

    def _send_steps(self, count: int) -> None:
        if self.process and self.process.stdin:
            with contextlib.suppress(BrokenPipeError):  # its death is noticed by its status
                self.process.stdin.write(b"." * count)
