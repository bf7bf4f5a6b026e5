"""A real retico network, which prints its first two updates."""

import queue
import sys

import retico_core

from headcue.client.retico import HeadGestureModule

messages = queue.Queue()
source = HeadGestureModule(port=int(sys.argv[1]))
source.subscribe(retico_core.debug.CallbackModule(messages.put))
retico_core.network.run(source)
for _ in range(2):
    for unit, update in messages.get():
        print(f"{update.name}:{unit.payload}:{unit.gesture.id}")
retico_core.network.stop(source)
