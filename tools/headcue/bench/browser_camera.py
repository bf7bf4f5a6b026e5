"""Chromium with a video as its camera."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageOps
from playwright.sync_api import Page, sync_playwright

from headcue.media.video import read_video

FPS = 30
WIDTH_PX, HEIGHT_PX = 640, 480
STILL_S = 1.0
"""The first and last frames are held this long, so that a short clip can loop."""


def write_camera_file(video: Path, path: Path) -> Path:
    """In the format that Chromium plays, with borders to fill a webcam's picture."""
    pictures = list(read_video(video))
    with av.open(path, "w", "yuv4mpegpipe") as container:
        stream = container.add_stream("rawvideo", FPS)
        assert isinstance(stream, av.VideoStream)
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = WIDTH_PX, HEIGHT_PX, "yuv420p"
        for index in range(round((pictures[-1].time_s + 2 * STILL_S) * FPS)):
            nearest = min(pictures, key=lambda p: abs(p.time_s + STILL_S - index / FPS))
            padded = ImageOps.pad(Image.fromarray(nearest.image), (WIDTH_PX, HEIGHT_PX))
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.array(padded), "bgr24")))
    return path


@contextlib.contextmanager
def page_with_camera(chromium: str, camera_file: Path, patience_s: float) -> Iterator[Page]:
    flags = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={camera_file}",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        page = browser.new_page()
        page.set_default_timeout(1000 * patience_s)
        yield page
