"""Run by Windows' Python: prints what an asyncio program hears in the default event loop."""

import asyncio

from headcue.client import AsyncClient
from headcue.config.settings import load_settings


async def main():
    async with AsyncClient(bus=load_settings().bus) as client:
        event = await client.receive(90)
        print(type(asyncio.get_running_loop()).__name__, event.message.origin)


asyncio.run(main())
