"""Reading a camera that a ROS 2 driver owns."""

import functools
import math
import re
import time
from typing import Any

import numpy as np
from cyclonedds.core import InstanceState, ReadCondition, SampleState, ViewState, WaitSet
from cyclonedds.util import duration

from headcue.arrays import Array
from headcue.config.camera import CameraSettings
from headcue.config.section import ROS_TOPIC
from headcue.errors import UserError
from headcue.grabber.live import MAX_CLOCK_ERROR_S, Feed, FeedFrame
from headcue.grabber.ros_images import compressed_to_bgr, raw_to_bgr
from headcue.ros import types as ros
from headcue.ros.node import Node, Publication, default_domain_id

DISCOVERY_S = 3.0
"""A running publisher has been found by then."""
POLL_S = 0.1
INFO_WAIT_S = 1.0
"""The first pictures wait this long for `camera_info`, since a new field of view moves the pose."""
_IMAGE_TYPES = {kind.__idl_typename__: kind for kind in (ros.Image, ros.CompressedImage)}
_COMPRESSED = "/compressed"


class RosCamera:
    def __init__(self, settings: CameraSettings):
        self._topic = "/" + settings.source.partition(":")[2].strip("/")
        if not re.fullmatch(ROS_TOPIC, self._topic):
            raise UserError("camera.source names no ROS topic. Write it as ros2:/camera/image_raw.")
        self._settings, self._domain_id = settings, default_domain_id()
        self._node = Node(self._domain_id, settings.ros_peer)
        self._calibration = _Calibration(self._node, self._topic)

    def feed(self) -> Feed:
        publication, timeout_s = self._find_images(), self._settings.timeout_s
        kind = _IMAGE_TYPES[publication.type_name]
        reader = self._node.newest_reader(publication, kind)
        unread = ReadCondition(reader, SampleState.NotRead | ViewState.Any | InstanceState.Any)
        waiting = WaitSet(self._node.participant)
        waiting.attach(unread)
        began_s, last_s = time.monotonic(), 0.0
        deadline_s = began_s + DISCOVERY_S + timeout_s
        while (left_s := deadline_s - time.monotonic()) > 0:
            waiting.wait(duration(seconds=left_s))
            if (message := _newest(reader, kind)) is None:
                continue
            deadline_s = time.monotonic() + timeout_s
            hfov_deg = self._settings.given_hfov_deg or self._calibration.hfov_deg()
            if hfov_deg is None and time.monotonic() < began_s + INFO_WAIT_S:
                continue
            stamp = message.header.stamp.seconds()
            yield FeedFrame(
                None if stamp in (0, last_s) else stamp,
                functools.partial(np.asarray, _to_bgr(message)),
                recorded=True,  # a simulator's still scene has no sensor noise
                stamp=stamp if abs(time.time() - stamp) < MAX_CLOCK_ERROR_S else None,
                hfov_deg=hfov_deg,
            )
            last_s = stamp
        raise UserError(f"No pictures arrive on {publication.topic}. Check the camera's ROS node.")

    def _find_images(self) -> Publication:
        deadline_s = time.monotonic() + DISCOVERY_S
        while True:
            found = {p.topic: p for p in self._node.publications() if p.type_name in _IMAGE_TYPES}
            if self._topic in found:
                return found[self._topic]
            if time.monotonic() > deadline_s:
                break
            time.sleep(POLL_S)
        if compressed := found.get(self._topic + _COMPRESSED):
            return compressed
        remedy = (
            f"There are images on {', '.join(sorted(found)[:8])}."
            if found
            else "Start the camera's node, and check ROS_DOMAIN_ID."
        )
        raise UserError(
            f"Nothing publishes images on {self._topic} in ROS domain {self._domain_id}. {remedy}"
        )


class _Calibration:
    """Follows the `camera_info` topic beside an image topic."""

    def __init__(self, node: Node, images: str):
        namespace, _, name = images.removesuffix(_COMPRESSED).rpartition("/")
        self._node, self._topic = node, f"{namespace}/camera_info"
        self._rectified = "rect" in name
        self._reader: Any = None
        self._search_due_s = 0.0
        self._hfov_deg: float | None = None

    def hfov_deg(self) -> float | None:
        """None until a calibration has arrived."""
        if self._reader is None and time.monotonic() >= self._search_due_s:
            self._search_due_s = time.monotonic() + INFO_WAIT_S / 2
            for publication in self._node.publications():
                if publication.topic == self._topic:
                    self._reader = self._node.newest_reader(publication, ros.CameraInfo)
        if self._reader is not None and (info := _newest(self._reader, ros.CameraInfo)):
            focal_px = (self._rectified and info.p[0]) or info.k[0]  # zero if not calibrated
            hfov_deg = math.degrees(2 * math.atan2((info.roi.width or info.width) / 2, focal_px))
            self._hfov_deg = hfov_deg if 1 < hfov_deg < 179 else None
        return self._hfov_deg


def _newest(reader: Any, kind: type) -> Any:
    """A reader also gives notices, such as that a publisher has gone."""
    return next((sample for sample in reader.take(2) if isinstance(sample, kind)), None)


def _to_bgr(image: ros.Image | ros.CompressedImage) -> Array:
    if isinstance(image, ros.CompressedImage):
        return compressed_to_bgr(image.data)
    size = (image.width, image.height, image.step)
    return raw_to_bgr(image.data, image.encoding, *size, bool(image.is_bigendian))
