"""The pixels of ROS's `sensor_msgs/Image`, as BGR."""

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.errors import UserError
from headcue.messages.camera import MAX_SIDE_PX

_ENCODINGS: dict[str, tuple[int, int | None]] = {
    "bgr8": (3, None),
    "8uc3": (3, None),
    "rgb8": (3, cv2.COLOR_RGB2BGR),
    "bgra8": (4, cv2.COLOR_BGRA2BGR),
    "rgba8": (4, cv2.COLOR_RGBA2BGR),
    "mono8": (1, cv2.COLOR_GRAY2BGR),
    "8uc1": (1, cv2.COLOR_GRAY2BGR),
    "yuv422": (2, cv2.COLOR_YUV2BGR_UYVY),
    "uyvy": (2, cv2.COLOR_YUV2BGR_UYVY),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2BGR_YUYV),
    "yuyv": (2, cv2.COLOR_YUV2BGR_YUYV),
    "nv12": (1, cv2.COLOR_YUV2BGR_NV12),
    "nv21": (1, cv2.COLOR_YUV2BGR_NV21),
    "bayer_rggb8": (1, cv2.COLOR_BayerRGGB2BGR),
    "bayer_bggr8": (1, cv2.COLOR_BayerBGGR2BGR),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGBRG2BGR),
    "bayer_grbg8": (1, cv2.COLOR_BayerGRBG2BGR),
}
"""Each one's channels, and its conversion. Those that end in 8 also come with 16 bits."""


def raw_to_bgr(
    data: bytes, encoding: str, width: int, height: int, step: int, big_endian: bool = False
) -> Array:
    name = encoding.lower()
    depth = 2 if name.endswith("16") else 1
    name = name.removesuffix("16") + "8" if depth == 2 else name
    if name not in _ENCODINGS:
        raise UserError(
            f"The ROS images are encoded as {encoding[:40]}, which headcue cannot read. "
            "Choose a topic with colour or grey pictures, such as rgb8 or mono8."
        )
    channels, conversion = _ENCODINGS[name]
    rows = height * 3 // 2 if name.startswith("nv") else height
    row_bytes = width * channels * depth
    _check_size(width, height)
    if step < row_bytes or len(data) < rows * step:
        raise UserError("A ROS image has fewer bytes than its size needs. Check its publisher.")
    pixels = np.frombuffer(data, np.uint8, rows * step).reshape(rows, step)[:, :row_bytes]
    if depth == 2:
        pixels = pixels[:, 0 if big_endian else 1 :: 2]
    image = np.ascontiguousarray(pixels).reshape(rows, width, channels)
    return image if conversion is None else cv2.cvtColor(image, conversion)


def compressed_to_bgr(data: bytes) -> Array:
    image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR) if data else None
    if image is None:
        raise UserError("The compressed ROS images are not JPEG or PNG. Choose another topic.")
    _check_size(image.shape[1], image.shape[0])
    return image


def _check_size(width: int, height: int) -> None:
    if not (0 < width <= MAX_SIDE_PX and 0 < height <= MAX_SIDE_PX):
        raise UserError(
            f"A ROS image is {width} x {height}. Each side must have 1 to {MAX_SIDE_PX} pixels."
        )
