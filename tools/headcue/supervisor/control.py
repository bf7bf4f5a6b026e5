"""The service's end of the supervisor's handshake, which is all on its standard input.

A first line says "import your code". A second says "start", and holds the `run` id by which the
supervisor knows the service's heartbeats. A process id would not do: on Windows, a virtual
environment's launcher has another one than its Python. The end of the input says "stop", so no
service outlives even a killed supervisor.
"""

import os
import queue
import signal
import threading


class ControlPipe:
    def __init__(self) -> None:
        """Waits for the first line."""
        # Windows makes every use of a pipe wait for a pending read, and loading a library touches
        # the standard input. So the pipe moves to a descriptor of its own.
        self._pipe = os.fdopen(os.dup(0), "rb", buffering=0)
        with open(os.devnull, "rb") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), 0)
        if not self._pipe.readline():
            os._exit(0)
        self._run: queue.SimpleQueue[str] = queue.SimpleQueue()
        threading.Thread(target=self._read, name="control", daemon=True).start()

    def await_start(self) -> str:
        """Gives the run id."""
        return self._run.get()

    def _read(self) -> None:
        if not (line := self._pipe.readline()):
            os._exit(0)  # nothing has been opened yet
        self._run.put(line.decode().strip())
        self._pipe.read(1)
        signal.raise_signal(signal.SIGTERM)  # Windows can raise it, though not send it
