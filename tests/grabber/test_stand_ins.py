"""Which of the camera, a browser and the demo the grabber publishes."""

import cv2
import numpy as np
import pytest

from headcue.bus.jpeg import compressed
from headcue.bus.service import Now
from headcue.config.camera import CameraSettings
from headcue.grabber.capture import Capture, FrameSource
from headcue.grabber.service import BROWSER_SILENT_S, CUT_S, Grabber
from headcue.grabber.sources import open_source
from headcue.media.frames import to_frame, to_image
from headcue.messages.camera import GrabberCommand
from headcue.messages.topics import BROWSER_FRAME, CAMERA_FRAME, GRABBER_COMMAND, GRABBER_STATE


class PluggableCamera(FrameSource):
    trouble, time_s = "No camera is found.", 5000.0

    def next_frame(self, wait_s):
        return None if self.trouble else Capture(0, self.time_s, np.zeros((8, 8, 3), np.uint8))


class Rig:
    def __init__(self, source, /, **settings):
        self.grabber, self.now_s = Grabber(source, CameraSettings(**settings)), 0.0

    def tick(self, after_s=0.01):
        """The frame, if there is one."""
        self.now_s += after_s
        sent = dict(self.grabber.tick(Now(self.now_s, self.now_s)))
        self.state = sent.get(GRABBER_STATE) or self.state
        return sent.get(CAMERA_FRAME)

    def browse(self, time_s=900.0, origin="live"):
        image = cv2.hconcat([np.full((16, 16, 3), grey, np.uint8) for grey in (200, 0)])
        frame = to_frame(image, stamp=12.5, time_s=time_s, hfov_deg=80, origin=origin)
        return dict(self.grabber.handle(BROWSER_FRAME, compressed(frame))).get(CAMERA_FRAME)

    def command(self, action):
        assert not list(
            self.grabber.handle(GRABBER_COMMAND, GrabberCommand(stamp=0, action=action))
        )


@pytest.fixture
def camera():
    return PluggableCamera()


def test_with_no_camera_it_says_so_and_nobody_nods(camera):
    rig = Rig(camera)
    assert rig.tick() is None
    assert (rig.state.active, rig.state.accepts_browser) == ("none", True)
    assert rig.grabber.trouble == rig.state.fault == "No camera is found."


def test_a_browser_takes_over_from_the_demo_and_hands_back():
    rig = Rig(open_source(CameraSettings(source="demo")), source="demo")
    assert rig.tick().origin == "demo"
    frame = rig.browse()
    assert (frame.origin, frame.stamp, frame.time_s, frame.hfov_deg) == ("live", 12.5, 900, 80)
    assert rig.tick() is None
    assert rig.state.active == "browser"
    assert rig.tick(BROWSER_SILENT_S).origin == rig.state.active == "demo"


def test_a_working_camera_is_replaced_by_nothing(camera):
    camera.trouble, rig = None, Rig(camera)
    rig.command("demo")
    assert rig.browse() is None
    assert rig.tick().width == 8
    assert (rig.state.active, rig.state.accepts_browser, rig.state.demo) == ("camera", False, False)


def test_a_browser_stands_in_until_the_camera_is_plugged_in(camera):
    rig = Rig(camera, mirrored=True)
    assert to_image(rig.browse())[0, 0, 0] > 190, "only the camera is mirrored"
    rig.tick()
    assert (rig.state.active, rig.grabber.trouble) == ("browser", None)
    camera.trouble = None
    assert rig.tick().width == 8
    assert rig.browse(901) is None


def test_the_demo_plays_on_request_and_does_not_return_after_a_camera(camera):
    rig = Rig(camera)
    rig.command("demo")
    assert rig.tick().origin == "demo"
    rig.command("stop-demo")
    assert rig.tick() is None
    rig.command("demo")
    camera.trouble = None
    assert rig.tick().origin == "live"
    camera.trouble = "unplugged"
    assert rig.tick() is None
    assert rig.state.active == "none"


def test_two_sources_whose_clocks_agree_do_not_pass_for_one(camera):
    rig = Rig(camera)
    assert rig.browse(camera.time_s - 0.03)
    camera.trouble = None
    assert rig.tick() is None
    camera.time_s += CUT_S
    assert rig.tick()


def test_a_replayed_browser_is_not_taken_for_a_live_one(camera):
    assert Rig(camera).browse(origin="replay") is None
