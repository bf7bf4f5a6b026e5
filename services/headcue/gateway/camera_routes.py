"""The routes that stand in for a missing camera: a page's own camera, and the demo."""

import asyncio
import contextlib
import time
from typing import Annotated

from fastapi import FastAPI, Query, WebSocket

from headcue.bus.service import Now
from headcue.client import AsyncClient
from headcue.errors import UserError
from headcue.gateway.browser_frames import BrowserFrames
from headcue.gateway.guard import MAX_FRAME_BYTES
from headcue.gateway.hub import Hub
from headcue.gateway.messages import RefusedError
from headcue.gateway.streams import next_message, while_open
from headcue.messages.camera import DEFAULT_HFOV_DEG, GrabberAction, GrabberCommand, GrabberState
from headcue.messages.topics import BROWSER_FRAME, GRABBER_COMMAND, GRABBER_STATE

GRABBER_WAIT_S = 5.0
IDLE_S = 5.0
"""A page from which no frame is taken for this long gives up its place."""
CLOSE_CODE_BASE = 4000
"""A page cannot read why a handshake failed, so a refusal closes with this plus its HTTP status."""


def add_camera_routes(app: FastAPI, hub: Hub) -> None:
    sending = asyncio.Lock()

    def connect() -> AsyncClient:
        return AsyncClient(GRABBER_STATE, hub.settings.bus, name="gateway")

    @app.websocket("/camera")
    async def camera(
        socket: WebSocket, hfov_deg: Annotated[float, Query(gt=1, lt=179)] = DEFAULT_HFOV_DEG
    ) -> None:
        async def serve() -> None:
            try:
                if sending.locked():
                    raise RefusedError(409, "Another page is sending its camera. Stop that first.")
                async with sending, connect() as client:
                    await _relay(socket, client, BrowserFrames(hfov_deg))
            except RefusedError as refusal:
                await socket.close(CLOSE_CODE_BASE + refusal.status, refusal.detail)

        with hub.client_slot():
            await while_open(socket, serve())

    @app.post("/camera/{action}", response_model_exclude_none=True)
    async def command_grabber(action: GrabberAction) -> GrabberState:
        """Play the demo while there is no camera, or stop it. Gives the state that confirms it."""
        with hub.client_slot():
            async with connect() as client:
                return await _command(client, action)


async def _relay(socket: WebSocket, client: AsyncClient, frames: BrowserFrames) -> None:
    """Each reply asks for one more frame, so a page that waits for it never queues any."""
    _check_accepts(await _next_state(client))
    taken = None
    try:
        async with asyncio.timeout(IDLE_S) as idle:
            while True:
                await socket.send_json({"ready": True, "taken": taken})
                message = await next_message(socket, MAX_FRAME_BYTES)
                frame = frames.accept(message, Now(time.time(), time.monotonic()))
                while event := await client.receive(0):
                    _check_accepts(event.message)
                taken = False
                if frame:
                    with contextlib.suppress(UserError):  # no grabber subscribes at the moment
                        await client.send(BROWSER_FRAME, frame, timeout_s=0)
                        taken = True
                        idle.reschedule(asyncio.get_running_loop().time() + IDLE_S)
                await asyncio.sleep(0)  # a flood must not hold up the other clients
    except TimeoutError:
        raise RefusedError(408, f"No frame could be used for {IDLE_S:g} s.") from None


async def _command(client: AsyncClient, action: GrabberAction) -> GrabberState:
    state, deadline_s = await _next_state(client), time.monotonic() + GRABBER_WAIT_S
    while state.demo != (action == "demo"):
        if state.fault is None:
            raise RefusedError(409, f"The source is {state.active}, and only a restart changes it.")
        if time.monotonic() > deadline_s:
            raise RefusedError(504, "The grabber did not confirm the command. See /healthz.")
        try:
            await client.send(GRABBER_COMMAND, GrabberCommand(stamp=time.time(), action=action))
        except UserError as error:
            raise RefusedError(503, str(error)) from None
        state = await _next_state(client)
    return state


async def _next_state(client: AsyncClient) -> GrabberState:
    if event := await client.receive(GRABBER_WAIT_S):
        state: GrabberState = event.message
        return state
    raise RefusedError(503, "No grabber answers. Start it, or see /healthz.")


def _check_accepts(state: GrabberState) -> None:
    if not state.accepts_browser:
        raise RefusedError(409, "headcue has pictures of its own, which a page cannot replace.")
