"""Real services on ports of their own."""

import contextlib
import os
import random
import socket
import subprocess
import time

import zmq

from headcue.client import Client
from headcue.config.bus import BusSettings
from support.command import HEADCUE

PATIENCE_S = 90
_handed_out = set()


def free_port():
    """Below the range that the kernel gives to outgoing connections, which could take it."""
    while True:
        port = random.SystemRandom().randrange(12000, 32000)
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            if port not in _handed_out:
                _handed_out.add(port)
                return port


def wait_until(condition, what="the condition"):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


def first(client, wanted=lambda event: True):
    """The client's first event that is wanted."""
    deadline = time.monotonic() + PATIENCE_S
    while (left := deadline - time.monotonic()) > 0:
        if (event := client.receive(left)) and wanted(event):
            return event
    raise AssertionError("gave up waiting for an event")


def await_subscriber(sender, topic):
    """`sender` is an XPUB."""
    while not ((note := sender.recv())[0] and topic.encode().startswith(note[1:])):
        pass


class Stack(contextlib.ExitStack):
    """The `stack` fixture. It ends every process and client that it started."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        names = [name for name in BusSettings.model_fields if name.endswith("_port")]
        self.bus = BusSettings(**{name: free_port() for name in names})
        self.http_port = free_port()

    @property
    def env(self):
        return os.environ | {
            "HEADCUE_BUS": self.bus.model_dump_json(exclude_unset=True),
            "HEADCUE_GATEWAY__PORT": str(self.http_port),
            "XDG_DATA_HOME": str(self.folder / "user-data"),
        }

    def start(self, *command, **options):
        """Any program, with this bus's settings in its environment."""
        options = {"env": self.env, "cwd": self.folder, "text": True} | options
        process = self.enter_context(subprocess.Popen(list(map(str, command)), **options))
        self.callback(_end, process)
        return process

    def headcue(self, *arguments, **options):
        return self.start(*HEADCUE, *arguments, **options)

    def serve(self, name, *arguments, wait=True):
        """One service. With `wait`, which needs a broker, it has been heard when this returns."""
        process = self.headcue("serve", name, *arguments, stdout=subprocess.DEVNULL)
        if wait:
            self.heartbeat(lambda beat: beat.pid == process.pid)
        return process

    def client(self, *topics):
        return self.enter_context(Client(*([topics] if topics else []), bus=self.bus))

    def socket(self, kind, lane="events"):
        """A stranger's socket: SUB, or XPUB to send with."""
        raw = self.enter_context(zmq.Context.instance().socket(kind))
        raw.linger, raw.rcvtimeo = 0, PATIENCE_S * 1000
        raw.connect(f"tcp://127.0.0.1:{self.bus.ports(lane)[kind == zmq.SUB]}")
        return raw

    def heartbeat(self, wanted):
        with Client("status.heartbeat", self.bus) as client:
            return first(client, lambda event: wanted(event.message)).message


def _end(process):
    process.terminate()
    try:
        process.wait(20)
    except subprocess.TimeoutExpired:
        process.kill()
