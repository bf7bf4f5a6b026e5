"""Everything that the gateway does, in one event loop."""

import asyncio
import contextlib
import functools
import socket
import threading

import uvicorn
from starlette.types import ASGIApp

from headcue.client import AsyncClient
from headcue.config.gateway import GatewaySettings
from headcue.config.settings import Settings
from headcue.errors import UserError, needs_extra
from headcue.gateway.guard import MAX_FRAME_BYTES, Guard, check_exposure
from headcue.gateway.hub import Hub
from headcue.gateway.psi import PsiPublisher
from headcue.messages.status import LastHeard

SPARE_CONNECTIONS = 300
"""Beyond `max_clients`, for requests that are soon over. A stop command needs one."""
SEND_BUFFER_BYTES = 2**16
"""Left to itself, TCP would queue minutes of poses for a stalled client. Less slows pictures."""
STOP_S = 0.5
"""How long open connections get to end. A stalled client would take for ever."""


class Server(threading.Thread):
    """The ports are taken when it is made, so that a refusal comes before any thread."""

    def __init__(self, settings: Settings):
        super().__init__(name="gateway", daemon=True)
        check_exposure(settings.gateway)
        self._settings = settings
        self._socket = listen(settings.gateway)
        self._psi = PsiPublisher(settings.gateway) if settings.gateway.psi_port else None
        self._ros = None
        if topic := settings.gateway.ros_topic:
            with needs_extra("ros2", "gateway.ros_topic"):
                from headcue.gateway.ros2 import RosPublisher

            self._ros = RosPublisher(topic, settings.gateway.ros_peer)
        self._loop = asyncio.SelectorEventLoop()  # the one that pyzmq works with on Windows
        self._stopping = asyncio.Event()
        self._hub: Hub | None = None

    @property
    def trouble(self) -> str | None:
        return self._hub.trouble if self._hub else None

    def detector_last_heard(self, steady_s: float) -> LastHeard | None:
        return self._hub.detector.last_heard(steady_s) if self._hub else None

    def run(self) -> None:
        with contextlib.suppress(asyncio.CancelledError):
            self._loop.run_until_complete(self._serve())

    def stop(self) -> None:
        self._loop.call_soon_threadsafe(self._stopping.set)
        self.join(4 * STOP_S)

    async def _serve(self) -> None:
        settings = self._settings
        async with (
            AsyncClient((), settings.bus, name="gateway") as sender,
            asyncio.TaskGroup() as tasks,
        ):
            hub = self._hub = Hub(settings, tasks)
            if self._psi:
                tasks.create_task(self._psi.run(hub))
            if self._ros:
                tasks.create_task(self._ros.run(hub))
            for url in settings.gateway.webhooks:
                from headcue.gateway.webhooks import post_events

                tasks.create_task(post_events(hub, url))

            @functools.cache
            def app() -> ASGIApp:
                """Made at the first request: an unused gateway starts soon, and is small."""
                from headcue.gateway.api import create_app
                from headcue.gateway.commands import Commands
                from headcue.gateway.pictures import Pictures

                return create_app(hub, Commands(hub, sender), Pictures(settings.bus, tasks))

            web = _Web(_config(Guard(app, settings.gateway), settings.gateway), self._stopping)
            serving = tasks.create_task(web.serve([self._socket]))
            await self._stopping.wait()
            hub.journal.close()
            await asyncio.wait([serving], timeout=STOP_S)
            raise asyncio.CancelledError  # which ends the tasks that would run for ever


class _Web(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, stopping: asyncio.Event):
        super().__init__(config)
        self._stopping = stopping

    async def main_loop(self) -> None:
        """Once a second, for the Date header. Uvicorn's own wakes ten times as often."""
        while not self._stopping.is_set():
            await self.on_tick(0)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._stopping.wait(), 1)


def listen(settings: GatewaySettings) -> socket.socket:
    family = socket.AF_INET6 if settings.bind.version == 6 else socket.AF_INET
    try:
        listening = socket.create_server((str(settings.bind), settings.port), family=family)
    except OSError as error:
        raise UserError(
            f"Cannot listen on {settings.bind} port {settings.port}: "
            f"{str(error.strerror).partition(' (')[0]}. Stop the program that has it (another "
            "headcue?), or change gateway.port or gateway.bind."
        ) from None
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit both
    listening.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SEND_BUFFER_BYTES)
    return listening


def _config(app: ASGIApp, settings: GatewaySettings) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        interface="asgi3",
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,  # a query may hold the token
        proxy_headers=False,
        server_header=False,
        limit_concurrency=settings.max_clients + SPARE_CONNECTIONS,
        ws_max_size=MAX_FRAME_BYTES,
        ws_per_message_deflate=False,
    )
