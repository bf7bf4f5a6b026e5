"""The newest picture of a topic as a JPEG, made only when a viewer asks for it."""

import asyncio
import contextlib
import io
from collections.abc import Iterator
from typing import NamedTuple

from PIL import Image

from headcue.client import AsyncClient
from headcue.config.bus import BusSettings
from headcue.gateway.demand import Demand
from headcue.gateway.messages import PICTURES, RefusedError
from headcue.messages.camera import Frame

MAX_SIDE_PX = 1280
QUALITY = 80
"""More of either makes a finer picture, for more CPU and more of a tablet's Wi-Fi."""
STALE_S = 2.0


class Picture(NamedTuple):
    frame: Frame
    jpeg: bytes


class Channel:
    def __init__(self) -> None:
        self._frame: Frame | None = None
        self._encoding: asyncio.Task[bytes] | None = None
        self._arrived = asyncio.Event()

    def show(self, frame: Frame | None) -> None:
        self._frame, self._encoding = frame, None
        self._arrived.set()

    async def next(self, after: Frame | None = None) -> Picture:
        """The newest picture, once that is not `after`. Viewers share its encoding."""
        while (frame := self._frame) is None or frame is after:
            self._arrived.clear()
            await self._arrived.wait()
        if frame.encoding == "jpeg":
            return Picture(frame, frame.data)
        self._encoding = self._encoding or asyncio.create_task(asyncio.to_thread(_encode, frame))
        return Picture(frame, await asyncio.shield(self._encoding))


class Pictures:
    def __init__(self, bus: BusSettings, tasks: asyncio.TaskGroup):
        self._bus = bus
        self._channels = {topic: Channel() for topic in PICTURES}
        self._demand = Demand(tasks, self._receive)

    @contextlib.contextmanager
    def watch(self, topic: str) -> Iterator[Channel]:
        if topic not in PICTURES:
            raise RefusedError(404, f"No such pictures. Choose from {', '.join(sorted(PICTURES))}.")
        with self._demand.wanting([topic]):
            yield self._channels[topic]

    async def _receive(self, topic: str) -> None:
        channel = self._channels[topic]
        try:
            async with AsyncClient(topic, self._bus) as client:
                while True:  # an old picture must not pass for the present one
                    event = await client.receive(STALE_S)
                    channel.show(event.message if event else None)
        finally:
            channel.show(None)


def _encode(frame: Frame) -> bytes:
    # Pillow, since OpenCV is several times its size in memory.
    image = Image.frombytes("RGB", (frame.width, frame.height), frame.data, "raw", "BGR")
    factor = -(-max(image.size) // MAX_SIDE_PX)
    file = io.BytesIO()
    (image.reduce(factor) if factor > 1 else image).save(file, "JPEG", quality=QUALITY)
    return file.getvalue()
