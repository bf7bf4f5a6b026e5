"""Reading a camera that is attached to this machine."""

import contextlib
import functools
import logging
import os
import sys
import time
from pathlib import Path

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.config.camera import CameraSettings
from headcue.errors import UserError
from headcue.grabber.devices import list_cameras
from headcue.grabber.live import Feed, FeedFrame

MAX_CORRUPT_FRAMES = 10
"""After this many in a row, a device is opened again."""
MAX_FIRST_AGE_S = 5.0
"""A driver whose first timestamp is further than this from the monotonic clock uses another."""
PERMISSION_WAIT_S = 60.0
PERMISSION_POLL_S = 1.0

_BACKENDS = {"linux": cv2.CAP_V4L2, "darwin": cv2.CAP_AVFOUNDATION, "win32": cv2.CAP_DSHOW}
"""DirectShow opens faster than Media Foundation, and numbers cameras as `list_cameras` does."""
_PERMISSIONS = {
    "darwin": "your terminal is allowed in System Settings > Privacy & Security > Camera",
    "win32": "desktop apps are allowed in Settings > Privacy & security > Camera",
}
NO_CAMERA = (
    "No camera is found. Plug one in, or choose the browser's camera or the demo on the dashboard."
)

log = logging.getLogger(__name__)


def request_permission(settings: CameraSettings) -> None:
    """Call it from the main thread: on no other can macOS show its prompt.

    OpenCV asks for permission and fails without waiting for the answer, so this tries again.
    """
    if sys.platform == "darwin":
        source = "0" if settings.is_auto else settings.source
        if _opens(source) or settings.waits:
            return
        log.warning("Waiting for the camera. If macOS asks, allow it. %s", _advice(source))
        deadline_s = time.monotonic() + PERMISSION_WAIT_S
        while time.monotonic() < deadline_s and not _opens(source):
            time.sleep(PERMISSION_POLL_S)


def first_camera_feed(settings: CameraSettings) -> Feed:
    """The first camera that gives pictures. One that is plugged in again may have a new number."""
    failures = []
    for device in list_cameras():
        with contextlib.closing(camera_feed(device.source, settings)) as feed:
            try:
                first = next(feed)
            except UserError as error:
                failures.append(error)
                continue
            yield first
            yield from feed
    raise failures[0] if failures else UserError(NO_CAMERA)


def camera_feed(source: str, settings: CameraSettings) -> Feed:
    capture = _open(source)
    try:
        if not capture.isOpened():
            raise UserError(f"Cannot open camera {source}. {_advice(source)}")
        # DirectShow forgets the format when the rate changes, and V4L2 limits the rate by format.
        capture.set(cv2.CAP_PROP_FPS, settings.fps)
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, settings.width)
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, settings.height)
        if settings.width * settings.height > 640 * 480:  # more than USB 2 carries uncompressed
            capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        capture.set(cv2.CAP_PROP_FPS, settings.fps)
        monotonic = None
        while (image := _read(capture)) is not None:
            read = functools.partial(np.asarray, image)
            captured_s = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            age_s = time.monotonic() - captured_s
            if monotonic is None:
                monotonic = abs(age_s) < MAX_FIRST_AGE_S
            if monotonic:
                yield FeedFrame(captured_s, read, monotonic=True, stamp=time.time() - age_s)
            else:
                yield FeedFrame(None, read)
        raise UserError(f"Camera {source} gives no pictures. Check its cable, and other programs.")
    finally:
        capture.release()


def _open(source: str) -> cv2.VideoCapture:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    backend = _BACKENDS.get(sys.platform, cv2.CAP_ANY)
    return cv2.VideoCapture(int(source) if source.isdecimal() else source, backend)


def _opens(source: str) -> bool:
    capture = _open(source)
    try:
        return capture.isOpened()
    finally:
        capture.release()


def _advice(source: str) -> str:
    others = "`headcue doctor` lists the cameras, and --source demo needs none."
    if permission := _PERMISSIONS.get(sys.platform):
        return (
            f"Check that it is plugged in, that no other program has it and that {permission}. "
            f"{others}"
        )
    path = Path(f"/dev/video{source}" if source.isdecimal() else source)
    try:
        group = path.stat().st_gid
    except OSError:
        return f"There is no such device: plug it in. {others}"
    if not os.access(path, os.R_OK | os.W_OK):
        return (
            f"You may not use it. Join its group, {group}, which is usually named video, and log "
            f"in again. Under Compose, set VIDEO_GROUP={group}."
        )
    return f"Check that it is a camera, and that no other program has it. {others}"


def _read(capture: cv2.VideoCapture) -> Array | None:
    """The next frame that decodes. None if the device gives no more, or only corrupt ones."""
    for _ in range(MAX_CORRUPT_FRAMES):
        if not capture.grab():
            break
        with contextlib.suppress(cv2.error):
            decoded, image = capture.retrieve()
            if decoded:
                return image
    return None
