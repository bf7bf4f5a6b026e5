"""Finding this machine's cameras."""

import contextlib
import os
import struct
import sys
from pathlib import Path
from typing import NamedTuple

import av

DEVICE_FOLDER = Path("/dev")
_VIDIOC_QUERYCAP = 0x80685600
_CAPABILITY = struct.Struct("16x32s32s8xI12x")
"""Of `struct v4l2_capability`: the card's name, its bus, and what this one node can do."""
_VIDEO_CAPTURE = 0x1
_NEEDS_MEDIA_CONTROLLER = 0x20000000
"""A bare sensor, as on a Raspberry Pi. It gives pictures only through libcamera."""


class Device(NamedTuple):
    source: str
    """What `camera.source` calls it."""
    name: str


def list_cameras() -> list[Device]:
    """It starts none of them, so it can be called while they are in use."""
    if sys.platform == "linux":
        return _v4l2_cameras()
    names = []
    with contextlib.suppress(av.FFmpegError):  # DirectShow's answer when there is none
        found = av.enumerate_input_devices("dshow" if sys.platform == "win32" else "avfoundation")
        names = [device.description for device in found if "video" in device.media_types]
    cameras = (name for name in names if not name.startswith("Capture screen"))
    return [Device(str(index), name) for index, name in enumerate(cameras)]


if sys.platform == "linux":
    import fcntl

    def _v4l2_cameras() -> list[Device]:
        """USB cameras come first. Nodes for metadata and for codecs are left out."""
        usb: list[Device] = []
        others: list[Device] = []
        for path in sorted(DEVICE_FOLDER.glob("video*"), key=lambda p: (len(p.name), p.name)):
            try:
                with os.fdopen(os.open(path, os.O_RDWR | os.O_NONBLOCK), "rb", 0) as node:
                    answer = fcntl.ioctl(node, _VIDIOC_QUERYCAP, bytes(_CAPABILITY.size))
            except PermissionError:
                others.append(Device(str(path), "no permission to open it"))
            except OSError:
                continue
            else:
                card, bus, abilities = _CAPABILITY.unpack(answer)
                if abilities & _VIDEO_CAPTURE and not abilities & _NEEDS_MEDIA_CONTROLLER:
                    name = card.partition(b"\0")[0].decode(errors="replace")
                    (usb if bus.startswith(b"usb") else others).append(Device(str(path), name))
        return usb + others
