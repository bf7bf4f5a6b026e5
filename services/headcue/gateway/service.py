"""The gateway service.

It always subscribes to gestures and heartbeats, and to other topics while a client wants them. It
publishes `robot.command` and `panorama.command`. It does both through the client, in a thread of
its own; the runner gives it only its signals and its heartbeat.
"""

from collections.abc import Iterable

from headcue.bus.service import Now, Out, Service
from headcue.config.settings import Settings
from headcue.gateway.server import Server


class Gateway(Service):
    tick_s = 0.5

    def __init__(self, server: Server):
        self._server = server
        server.start()

    def tick(self, now: Now) -> Iterable[Out]:
        if not self._server.is_alive():
            raise RuntimeError("The gateway's thread has failed, with the error above.")
        self.trouble = self._server.trouble
        self.detector = self._server.detector_last_heard(now.steady_s)  # for a restarted broker
        return ()

    def close(self) -> Iterable[Out]:
        self._server.stop()
        return ()


def create(settings: Settings) -> Service:
    return Gateway(Server(settings))
