"""Tells a Pipecat agent when the user answers with their head, from the call's own video.

Turn on the transport's `video_in_enabled`, and put this before the user's context aggregator:

    Pipeline([transport.input(), stt, HeadCues(), aggregators.user(), llm, tts, transport.output()])
"""

import asyncio
import time

import numpy as np
from PIL import Image
from pipecat.frames.frames import Frame, InputImageRawFrame, LLMMessagesAppendFrame
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor

from headcue.client import Event
from headcue.pipeline import Pipeline

WORDS = {"nod": "[The user nods.]", "shake": "[The user shakes their head.]"}


class HeadCues(FrameProcessor):
    """Adds each nod or shake that is an answer to the context, without making the agent speak."""

    def __init__(self) -> None:
        super().__init__()
        self._pipelines: dict[object, Pipeline] = {}  # one for each participant's video

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        await self.push_frame(frame, direction)
        if isinstance(frame, InputImageRawFrame) and frame.transport_source != "screenVideo":
            time_s = time.monotonic()  # `pts` has another unit in each transport, or is missing
            for event in await asyncio.to_thread(self._watch, frame, time_s):
                if event.topic == "answer.verdict" and event.message.accepted:
                    message = {"role": "user", "content": WORDS[event.message.gesture.kind]}
                    await self.push_frame(LLMMessagesAppendFrame([message], run_llm=False))

    def _watch(self, frame: InputImageRawFrame, time_s: float) -> list[Event]:
        video = getattr(frame, "user_id", None), frame.transport_source
        if video not in self._pipelines:
            self._pipelines[video] = Pipeline()
        image = Image.frombytes(frame.format or "RGB", frame.size, frame.image).convert("RGB")
        return self._pipelines[video].process(np.asarray(image)[..., ::-1], time_s)
