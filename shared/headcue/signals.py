"""The signals that ask a process to stop, on every system."""

import signal
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


def stop_signals() -> list[int]:
    """Ctrl-C, SIGTERM, and whichever the system has of SIGHUP and Ctrl-Break.

    SIGHUP is left out under `nohup`.
    """
    others = [getattr(signal, name) for name in ("SIGHUP", "SIGBREAK") if hasattr(signal, name)]
    heeded = [number for number in others if signal.getsignal(number) != signal.SIG_IGN]
    return [signal.SIGINT, signal.SIGTERM, *heeded]


@contextmanager
def signal_wakeup() -> Iterator[socket.socket]:
    """A socket that gets a byte for each handled signal, so that the signal ends a poll at once.

    It is no pipe, because Windows polls only sockets. Call it from the main thread.
    """
    reader, writer = socket.socketpair()
    with reader, writer, ExitStack() as restore:
        writer.setblocking(False)
        restore.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(writer.fileno()))
        yield reader
