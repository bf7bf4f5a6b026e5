"""One service's process, started again when it dies."""

import logging
import subprocess
import sys
import time

from headcue.config.settings import Settings

FIRST_RESTART_S = 0.1
LAST_RESTART_S = 10.0
"""The pause doubles up to this while a service keeps crashing, so that it burns no CPU."""
RECOVERED_S = 5.0
"""A service that lived this long is started again without a pause."""
STOP_S = 5.0

log = logging.getLogger(__name__)


class Child:
    def __init__(self, name: str, settings: Settings):
        self.name = name
        self.restarts = 0
        self.process: subprocess.Popen[bytes] | None = None
        self._environment = settings.environment()
        self._started_s = 0.0
        self._pause_s = FIRST_RESTART_S
        self._restart_at_s: float | None = None

    @property
    def status(self) -> int | None:
        """The exit status, if it has run and is not running now."""
        return self.process.poll() if self.process else None

    def start(self) -> None:
        # It stops when its input closes, so it cannot outlive even a killed parent. In a session
        # of its own it does not see Ctrl-C, which lets the parent stop the services in order.
        self._started_s = time.monotonic()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "headcue", "serve", self.name, "--supervised"],
            stdin=subprocess.PIPE,
            env=self._environment,
            start_new_session=True,
        )

    def revive(self) -> None:
        """Call again and again while it is dead."""
        now_s = time.monotonic()
        if self._restart_at_s is None:
            lived = now_s - self._started_s > RECOVERED_S
            self._pause_s = FIRST_RESTART_S if lived else min(2 * self._pause_s, LAST_RESTART_S)
            self._restart_at_s = now_s + self._pause_s
            log.warning("%s stopped (status %s). Starting it again.", self.name, self.status)
        elif now_s >= self._restart_at_s:
            self.ask_to_stop()
            self._restart_at_s = None
            self.restarts += 1
            self.start()

    def ask_to_stop(self) -> None:
        if self.process and self.process.stdin:
            self.process.stdin.close()
            self.process.terminate()

    def wait(self) -> None:
        if self.process:
            try:
                self.process.wait(STOP_S)
            except subprocess.TimeoutExpired:
                self.process.kill()
                self.process.wait()
