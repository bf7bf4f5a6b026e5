"""One service's process, started again when it dies or hangs."""

import contextlib
import logging
import subprocess
import sys
import time
import uuid

from headcue.config.settings import Settings
from headcue.supervisor.forked import Forked, can_fork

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


class Child:
    def __init__(self, name: str, settings: Settings):
        self.name = name
        self.restarts = 0
        self.run = ""
        """The `run` id in the present process's messages."""
        self.silent_s: float | None = None
        """Time since this process's last heartbeat. None before its first."""
        self.was_ready = False
        self._environment = settings.environment()
        self._process: subprocess.Popen[bytes] | Forked | None = None
        self._prepared = self._started = False
        self._hung_after_s = HUNG_S
        self._spawned_s = 0.0
        self._pause_s = FIRST_RESTART_S
        self._restart_at_s: float | None = None

    @property
    def status(self) -> int | None:
        """The exit status, if it has run and is not running now."""
        return self._process.poll() if self._process else None

    def spawn(self) -> None:
        """The process waits for `prepare`. It is a fork for as long as that is safe."""
        if self._process:
            return
        self._spawned_s, self.run = time.monotonic(), uuid.uuid4().hex[:12]
        arguments = ["serve", self.name, "--supervised"]
        if can_fork():
            self._process = Forked(arguments, self._environment)
        else:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "headcue", *arguments],
                stdin=subprocess.PIPE,
                bufsize=0,
                env=self._environment,
                # It does not see Ctrl-C, which lets the parent stop the services in order.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        if self._prepared:
            self._send("")
        if self._started:
            self._send(self.run)

    def prepare(self) -> None:
        """Let it import its code."""
        self.spawn()
        if not self._prepared:
            self._prepared = True
            self._send("")

    def start(self) -> None:
        """Let this process run, and any that replaces it. `control.py` has the other end."""
        self.prepare()
        if not self._started:
            self._started = True
            self._send(self.run)

    def restart_when_due(self) -> None:
        """Call repeatedly while it is dead. Restarts back off exponentially."""
        now_s = time.monotonic()
        if self._restart_at_s is None:
            lived = now_s - self._spawned_s > RECOVERED_S
            self._pause_s = 0.0 if lived else min(2 * self._pause_s, LAST_RESTART_S)
            self._restart_at_s = now_s + self._pause_s
            self._pause_s = max(self._pause_s, FIRST_RESTART_S)
            self.silent_s = None
            log.warning("%s stopped (status %s). Starting it again.", self.name, self.status)
        if now_s >= self._restart_at_s:
            self.ask_to_stop()
            self._process = self._restart_at_s = None
            self.restarts += 1
            self.spawn()

    def note_silence(self, seconds: float) -> None:
        if self.silent_s is not None:
            self.silent_s += seconds
            if self.silent_s > self._hung_after_s:
                log.warning("%s has not answered for %g s.", self.name, self._hung_after_s)
                self._hung_after_s *= 2
                self._kill()

    def ask_to_stop(self) -> None:
        if self._process and self._process.stdin:
            self._process.stdin.close()

    def wait(self) -> None:
        if self._process:
            try:
                self._process.wait(STOP_S)
            except subprocess.TimeoutExpired:
                self._kill()

    def _kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()

    def _send(self, line: str) -> None:
        if self._process and self._process.stdin:
            with contextlib.suppress(OSError):  # its death is noticed by its status
                self._process.stdin.write(f"{line}\n".encode())
