"""Small services for tests of the bus. Run as `python -m support.senders NAME [ARGUMENT...]`."""

import sys
import time

from headcue.bus.runner import Runner
from headcue.bus.service import Service
from headcue.config.settings import load_settings
from headcue.messages.camera import Frame
from headcue.messages.gesture import Gesture
from headcue.messages.topics import CAMERA_FRAME, GESTURE_NOD


def nod(number):
    fields = {"face_id": 0, "start_s": number, "detected_s": number, "confidence": 1}
    return Gesture(stamp=time.time(), id=number, kind="nod", **fields)


class Nods(Service):
    """Numbers its nods from 0. It begins when somebody listens, and goes on through outages."""

    publishes = (GESTURE_NOD,)

    def __init__(self, count, tick_s=0.01):
        self.count, self.tick_s, self.sent = int(count), float(tick_s), 0

    def tick(self, now):
        if self.sent < self.count and (self.sent or GESTURE_NOD.name in self.wanted):
            self.sent += 1
            yield GESTURE_NOD, nod(self.sent - 1)


class NodsAndFrames(Nods):
    publishes = (GESTURE_NOD, CAMERA_FRAME)

    def tick(self, now):
        yield from super().tick(now)
        size = {"width": 1280, "height": 720, "data": bytes(1280 * 720 * 3)}
        yield CAMERA_FRAME, Frame(stamp=now.stamp, time_s=now.steady_s, **size)


def start(stack, name, *arguments):
    environment = stack.env | {"PYTHONPATH": __file__.rpartition("support")[0]}
    return stack.start(sys.executable, "-m", "support.senders", name, *arguments, env=environment)


if __name__ == "__main__":
    Runner("nod", globals()[sys.argv[1]](*sys.argv[2:]), load_settings().bus).run()
