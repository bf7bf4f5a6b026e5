"""Server-sent events and the WebSockets."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator, Coroutine
from typing import Any

from starlette.responses import StreamingResponse
from starlette.status import WS_1009_MESSAGE_TOO_BIG
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketDisconnect

from headcue.gateway.commands import TARGETS, Commands
from headcue.gateway.guard import MAX_BODY_BYTES
from headcue.gateway.hub import Hub
from headcue.gateway.journal import Item, Journal, Listener
from headcue.gateway.messages import REPLY, RefusedError
from headcue.gateway.pictures import Channel

RETRY_MS = 500
KEEP_ALIVE_S = 15.0
"""A comment this often keeps proxies from closing a quiet stream, and finds a dead client."""
MAX_UNANSWERED = 256
"""A WebSocket with this many commands whose replies it has not read is itself not read."""


class EventStream(StreamingResponse):
    """It listens from the moment it is made, so a refusal comes before any of the response."""

    media_type = "text/event-stream"

    def __init__(self, hub: Hub, topics: str | None, last_id: str | None, status_code: int = 200):
        with contextlib.ExitStack() as held:
            held.enter_context(hub.client_slot())
            listener = held.enter_context(hub.listen(hub.topics_named(topics), last_id))
            self._held = held.pop_all()
        super().__init__(_lines(hub.journal, listener), status_code, {"x-accel-buffering": "no"})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._held:
            await super().__call__(scope, receive, send)


async def _lines(journal: Journal, listener: Listener) -> AsyncIterator[str]:
    # The id lets a client resume even if it is cut off before its first event.
    yield f"retry: {RETRY_MS}\nid: {listener.first_id}\n\n"
    while not journal.closed:
        yield "".join(map(_event, await listener.next(KEEP_ALIVE_S))) or ":\n\n"


def _event(item: Item) -> str:
    id_line = f"id: {item.id}\n" if item.id else ""
    return f"{id_line}event: {item.topic}\ndata: {item.json}\n\n"


async def converse(socket: WebSocket, listener: Listener, commands: Commands) -> None:
    """Events go out, commands come in."""

    async def send_events() -> None:
        while items := await listener.next():
            for item in items:
                await socket.send_text(item.json_with_id)

    async def execute(text: str | bytes) -> None:
        await socket.send_text(json.dumps(await _outcome(text, commands)))
        slots.release()

    async def receive_commands() -> None:
        async with asyncio.TaskGroup() as executing:  # a long save must not hold up a stop
            while True:
                await slots.acquire()
                executing.create_task(execute(await next_message(socket)))
                await asyncio.sleep(0)  # lets it begin, so that a stop outlasts a hang-up

    slots = asyncio.Semaphore(MAX_UNANSWERED)
    await while_open(socket, send_events(), receive_commands())


async def _outcome(text: str | bytes, commands: Commands) -> dict[str, Any]:
    reply: dict[str, Any] = {"topic": REPLY}
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        fields = None
    try:
        if not isinstance(fields, dict):
            raise RefusedError(400, "A command is a JSON object, with a topic and an action.")
        if isinstance(name := fields.pop("id", None), str | int):
            reply["id"] = name
        if (topic := str(fields.pop("topic", ""))) not in TARGETS:
            raise RefusedError(400, f"A command's topic is {' or '.join(TARGETS)}.")
        state = await commands.give(topic, fields.pop("action", None), fields)
        return reply | {"status": 200, "state": state.model_dump(exclude_none=True)}
    except RefusedError as refusal:
        return reply | {"status": refusal.status, "detail": refusal.detail}


async def show(socket: WebSocket, channel: Channel) -> None:
    """Each message from the viewer asks for one picture, so a slow viewer is never behind."""

    async def send_pictures() -> None:
        frame = None
        while await asked.wait():
            asked.clear()
            frame, jpeg = await channel.next(after=frame)
            await socket.send_text(frame.model_dump_json(exclude={"data", "encoding"}))
            await socket.send_bytes(jpeg)

    async def receive_requests() -> None:
        while True:
            await next_message(socket)
            asked.set()

    asked = asyncio.Event()
    await while_open(socket, send_pictures(), receive_requests())


async def next_message(socket: WebSocket, max_bytes: int = MAX_BODY_BYTES) -> str | bytes:
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    data: str | bytes = message.get("text") or message.get("bytes") or ""
    if len(data) > max_bytes:
        await socket.close(WS_1009_MESSAGE_TOO_BIG, f"A message may have {max_bytes} bytes.")
        raise WebSocketDisconnect
    return data


async def while_open(socket: WebSocket, *jobs: Coroutine[None, None, None]) -> None:
    await socket.accept()
    try:
        async with asyncio.TaskGroup() as tasks:
            for job in jobs:
                tasks.create_task(job)
    except* WebSocketDisconnect:
        pass
