"""Tells a Pipecat agent of the user's nods and shakes, without making it speak.

Put it before the user's context aggregator:

    Pipeline([transport.input(), stt, HeadCues(), aggregators.user(), llm, tts, transport.output()])
"""

import asyncio
from typing import Any

from pipecat.frames.frames import Frame, LLMMessagesAppendFrame, StartFrame
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor

from headcue.client import AsyncClient

WORDS = {"nod": "[The user nods.]", "shake": "[The user shakes their head.]"}
STALE_S = 3.0
"""A gesture that an outage held up for longer would seem to answer the wrong sentence."""


class HeadCues(FrameProcessor):
    """`bus_settings` are those of `headcue.client.Client`, such as `host`."""

    def __init__(self, **bus_settings: Any):
        super().__init__()
        self._client = AsyncClient(**bus_settings)
        self._task: asyncio.Task[None] | None = None

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        await self.push_frame(frame, direction)
        if isinstance(frame, StartFrame):
            self._task = self.create_task(self._listen())

    async def cleanup(self) -> None:
        if self._task:
            await self.cancel_task(self._task)
        self._client.close()
        await super().cleanup()

    async def _listen(self) -> None:
        async for event in self._client:
            if not (event.recovered and event.age_s > STALE_S):
                message = {"role": "user", "content": WORDS[event.message.kind]}
                await self.push_frame(LLMMessagesAppendFrame([message], run_llm=False))
