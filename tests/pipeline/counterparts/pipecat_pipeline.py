"""A real Pipecat pipeline around the example, fed a video in real time as a transport would."""

import asyncio
import sys
from pathlib import Path

from pipecat.frames.frames import LLMMessagesAppendFrame, UserImageRawFrame
from pipecat.tests.utils import SleepFrame, run_test
from pipecat_nods import HeadCues

from headcue.media.video import read_video
from headcue.pipeline import Pipeline


async def main():
    decoded, frames = list(read_video(Path(sys.argv[1]))), []
    with Pipeline() as warm_up:  # so that no frame waits for a compiler
        for each in decoded:
            warm_up.process(each.image, each.time_s)
    for each in [decoded[0]] * 20 + decoded:
        size, rgb = each.image.shape[1::-1], each.image[..., ::-1].tobytes()
        frames += [UserImageRawFrame(user_id="a", image=rgb, size=size, format="RGB")]
        frames += [SleepFrame(1 / 30)]
    received, _ = await run_test(HeadCues(), frames_to_send=frames, start_timeout=60)
    for frame in received:
        if isinstance(frame, LLMMessagesAppendFrame):
            print(f"{frame.messages[0]['content']} run_llm={frame.run_llm}")


asyncio.run(main())
