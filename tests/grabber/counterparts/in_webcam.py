"""The grabber on the kernel's test webcam. `test_counterparts.py` runs this in a virtual machine.

It is a script, since importing pytest there would take as long as the test.
"""

import os
import subprocess
import time
from pathlib import Path

from headcue.config.camera import CameraSettings
from headcue.grabber.cameras import camera_feed
from headcue.grabber.devices import Device, list_cameras
from headcue.grabber.sources import open_source

DRIVER = Path("/sys/bus/platform/drivers/vivid")
SIZE = {"width": 320, "height": 180, "fps": 5}


def wait_until(condition):
    deadline_s = time.monotonic() + 90
    while not (result := condition()):
        assert time.monotonic() < deadline_s, source.trouble
        time.sleep(0.05)
    return result


assert list_cameras() == [Device("/dev/video0", "vivid")]

# A frame that waits in the driver keeps the time at which it was captured.
feed = camera_feed("0", CameraSettings(**SIZE))
before = next(feed)
time.sleep(3)
woken_s, woken, waited = time.monotonic(), time.time(), next(feed)
assert before.time_s < waited.time_s < woken_s, (before, waited, woken_s)
assert waited.stamp < woken
feed.close()

(DRIVER / "unbind").write_text("vivid.0")
source = open_source(CameraSettings(source="auto", **SIZE))
assert "No camera is found" in wait_until(lambda: source.trouble)
(DRIVER / "bind").write_text("vivid.0")
first = wait_until(lambda: source.next_frame(1))
assert first.image.shape == (180, 320, 3)

# While another program holds the old device, the camera comes back under a new number.
held = os.open("/dev/video0", os.O_RDWR)
subprocess.run(["v4l2-ctl", "--set-ctrl", "disconnect=1"], check=False)
wait_until(lambda: source.trouble)
source.pause()
(DRIVER / "unbind").write_text("vivid.0")
(DRIVER / "bind").write_text("vivid.0")
assert wait_until(lambda: source.next_frame(1)).time_s > first.time_s
assert source.trouble is None
assert list_cameras() == [Device("/dev/video1", "vivid")], list_cameras()
source.close()
