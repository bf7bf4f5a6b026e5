"""Attached cameras, with a stand-in for OpenCV's capture. `counterparts` has the kernel's."""

import contextlib
import sys
import threading
import time

import av
import cv2
import numpy as np
import pytest

from headcue.checks import doctor
from headcue.config.camera import CameraSettings
from headcue.config.settings import Settings
from headcue.errors import UserError
from headcue.grabber import cameras, devices
from headcue.grabber.devices import Device, list_cameras
from headcue.grabber.sources import open_source
from support.stack import wait_until


@pytest.fixture
def fake(monkeypatch):
    class FakeCapture:
        opens, clock_s = staticmethod(lambda source: True), staticmethod(lambda: 0)

        def __init__(self, source, backend):
            self.opened = self.opens(source)

        def isOpened(self):
            return self.opened

        def grab(self):
            time.sleep(0.005)
            return True

        def retrieve(self):
            return True, np.full((4, 4, 3), time.monotonic())

        def get(self, name):
            return 1000 * self.clock_s()

        def set(self, *_):
            pass

        release = set

    monkeypatch.setattr(cv2, "VideoCapture", FakeCapture)
    return FakeCapture


def first_capture(**settings):
    with contextlib.closing(open_source(CameraSettings(**settings))) as source:
        return wait_until(lambda: source.next_frame(0.1))


@pytest.mark.parametrize(("clock", "age_s"), [(lambda: time.monotonic() - 3, 3), (time.time, 0)])
def test_the_drivers_time_counts_if_it_is_on_the_monotonic_clock(fake, clock, age_s):
    fake.clock_s = staticmethod(clock)
    capture = first_capture()
    read_s = capture.image[0, 0, 0]
    assert read_s - capture.time_s == pytest.approx(age_s, abs=1)
    assert time.time() - capture.stamp == pytest.approx(time.monotonic() - capture.time_s, abs=1)


def test_auto_waits_for_a_camera_and_passes_over_one_that_does_not_open(fake, monkeypatch):
    attached = []
    monkeypatch.setattr(cameras, "list_cameras", lambda: attached)
    fake.opens = staticmethod(lambda source: source in (0, 7) and bool(attached))
    with contextlib.closing(open_source(CameraSettings(source="auto"))) as source:
        assert "No camera is found" in wait_until(lambda: source.trouble)
        attached += [Device("6", "busy"), Device("7", "free")]
        assert wait_until(lambda: source.next_frame(0.1))


def test_on_macos_permission_is_asked_on_the_main_thread_and_waited_for(fake, monkeypatch, caplog):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(cameras, "PERMISSION_POLL_S", 0)
    askers = []

    def opens(source):
        askers.append(threading.current_thread())
        return askers.count(threading.main_thread()) > 3

    fake.opens = staticmethod(opens)
    assert first_capture()
    assert askers[0] is threading.main_thread()
    assert "If macOS asks" in caplog.text


@pytest.mark.parametrize(
    ("platform", "advice"),
    [("darwin", "System Settings"), ("win32", "desktop apps"), ("linux", "no such device")],
)
def test_the_advice_fits_the_system(fake, monkeypatch, platform, advice):
    monkeypatch.setattr(sys, "platform", platform)
    monkeypatch.setattr(cameras, "PERMISSION_WAIT_S", 0)
    fake.opens = staticmethod(lambda source: False)
    with pytest.raises(UserError, match=advice):
        first_capture(source="63")


@pytest.mark.parametrize("platform", ["darwin", "win32"])
def test_microphones_and_screens_are_not_listed_as_cameras(monkeypatch, platform):
    found = {"Microphone": "audio", "Webcam": "video", "Capture screen 0": "video"}
    listed = [av.DeviceInfo("id", name, False, [kind]) for name, kind in found.items()]
    monkeypatch.setattr(sys, "platform", platform)
    monkeypatch.setattr(av, "enumerate_input_devices", lambda _: listed)
    assert list_cameras() == [Device("0", "Webcam")]


def test_a_file_with_a_cameras_name_is_not_listed(monkeypatch, tmp_path):
    (tmp_path / "video0").touch()
    monkeypatch.setattr(devices, "DEVICE_FOLDER", tmp_path)
    assert list_cameras() == []


def test_the_doctor_lists_the_cameras_with_the_flag_that_chooses_each(monkeypatch, stack):
    attached = [Device("/dev/video0", "Webcam"), Device("/dev/video2", "Head")]
    monkeypatch.setattr(doctor, "list_cameras", lambda: attached)
    findings = doctor.examine(Settings(bus=stack.bus, gateway={"port": stack.http_port}), 1)
    listing = next(finding for finding in findings if finding.subject == "cameras")
    assert listing.text == "--source /dev/video0 (Webcam); --source /dev/video2 (Head)."
