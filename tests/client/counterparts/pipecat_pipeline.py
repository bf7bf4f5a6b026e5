"""A real Pipecat pipeline around the example, which ends at the first message for the agent."""

import asyncio
import sys

from pipecat.frames.frames import EndWorkerFrame, LLMMessagesAppendFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.tests.utils import run_test
from pipecat_nods import HeadCues


class Agent(FrameProcessor):
    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        await self.push_frame(frame, direction)
        if isinstance(frame, LLMMessagesAppendFrame):
            print(f"{frame.messages[0]['content']} run_llm={frame.run_llm}")
            await self.push_frame(EndWorkerFrame(), FrameDirection.UPSTREAM)


async def main():
    pipeline = Pipeline([HeadCues(subscribe_port=int(sys.argv[1])), Agent()])
    await run_test(pipeline, frames_to_send=[], send_end_frame=False, start_timeout=60)


asyncio.run(main())
