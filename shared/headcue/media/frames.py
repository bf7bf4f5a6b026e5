"""Images to and from frame messages."""

from typing import cast

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.messages.base import Origin
from headcue.messages.camera import Frame
from headcue.messages.wire import MalformedMessageError


def to_frame(
    image: Array, *, stamp: float, time_s: float, hfov_deg: float, origin: Origin = "live"
) -> Frame:
    """It shares the image's pixels, so leave those as they are until it is sent."""
    height, width = image.shape[:2]
    return Frame(
        stamp=stamp,
        origin=origin,
        time_s=time_s,
        width=width,
        height=height,
        hfov_deg=hfov_deg,
        data=cast(bytes, np.ascontiguousarray(image).reshape(-1).data),
    )


def to_image(frame: Frame) -> Array:
    """The frame's pixels, which may be read-only."""
    data = np.frombuffer(frame.data, np.uint8)
    if frame.encoding == "bgr8":
        return data.reshape(frame.height, frame.width, 3)
    image = cv2.imdecode(data, cv2.IMREAD_COLOR) if data.size else None
    if image is None or image.shape[:2] != (frame.height, frame.width):
        raise MalformedMessageError("a frame's data is not a JPEG of its width and height")
    return image
