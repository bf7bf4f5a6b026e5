"""Run by test_counterparts.py, inside its namespace. Each source gets a process of its own."""

import sys
import time
from pathlib import Path

import cv2
import numpy as np
from pytest import approx  # noqa: PT013

from headcue.media.frames import to_image
from support.counterparts import FAST_DDS_ON_LOOPBACK, assert_isolated, running
from support.stack import Stack, first

assert_isolated()
picture = cv2.resize(np.array([[[200, 90, 0], [0, 30, 250]]], np.uint8), (640, 480))
Path("picture.rgb").write_bytes(picture[..., ::-1].tobytes())
cv2.imwrite("picture.jpg", picture)


def driver():
    return running(sys.argv[2], Path(__file__).with_name("ros_camera.py"), **FAST_DDS_ON_LOOPBACK)


def grab(topic):
    return stack.serve("grabber", f"--source=ros2:{topic}")


def expect_trouble(words):
    stack.heartbeat(lambda beat: beat.pid == grabber.pid and words in (beat.trouble or ""))


def expect_frame(hfov_deg):
    since = time.time()
    frame = first(
        frames, lambda e: e.message.stamp > since and e.message.hfov_deg == approx(hfov_deg, 0.001)
    ).message
    assert np.abs(to_image(frame).astype(int) - picture).mean() < 2
    return frame


with Stack(Path.cwd()) as stack:
    stack.serve("broker", wait=False)
    frames = stack.client("camera.frame")
    grabber = grab("/head/image_raw")
    expect_trouble("Nothing publishes images on /head/image_raw")
    with driver():
        stamp = expect_frame(90).stamp
        assert stamp == approx(round(stamp, 2), abs=1e-5), "it is the header's"
    expect_trouble("/head/image_raw")
    with driver():
        expect_frame(90)
        for topic, hfov_deg in [
            ("/chest/image_raw/compressed", 53.13),
            ("/uncalibrated/image_raw", 65),
            ("/chest/image_raw", 53.13),
            ("/mistyped", None),
        ]:
            grabber.terminate()
            assert grabber.wait() == 0
            grabber = grab(topic)
            if hfov_deg:
                expect_frame(hfov_deg)
        expect_trouble("There are images on /chest/image_raw/compressed, /head/image_raw")
