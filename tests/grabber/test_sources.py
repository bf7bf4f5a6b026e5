import contextlib
import queue
import time

import cv2
import numpy as np
import pytest

from headcue.bus.service import Now
from headcue.config.settings import load_settings
from headcue.errors import UserError
from headcue.grabber import live, playback
from headcue.grabber.live import FROZEN_S, FeedFrame, FreezeDetector, LiveSource
from headcue.grabber.playback import Playback, steady_timeline
from headcue.grabber.service import create
from headcue.media.frames import to_image
from support.command import refusal
from support.stack import wait_until


def grabber(**camera):
    return create(load_settings(flags={f"camera.{key}": value for key, value in camera.items()}))


def frames(service, count):
    found = []
    while len(found) < count and not service.finished:
        found += [
            frame
            for topic, frame in service.tick(Now(time.time(), time.monotonic()))
            if topic.lane == "frames"
        ]
    return found


class Clock:
    """Stands in for the `time` module, so that playback does not depend on the machine's load."""

    now_s = 1000.0

    def monotonic(self):
        return self.now_s

    time = monotonic

    def sleep(self, seconds):
        self.now_s += seconds


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(playback, "time", clock := Clock())
    return clock


@pytest.fixture
def folder(tmp_path, clock):
    for number in (1, 2, 10):
        image = np.zeros((24, 32, 3), np.uint8)
        image[:, :16] = number
        cv2.imwrite(str(tmp_path / f"frame{number}.png"), image)
    return str(tmp_path)


def test_a_folder_is_played_in_counting_order_and_in_real_time(folder, clock):
    began = clock.time()
    service = grabber(source=folder, fps=2)
    played = frames(service, 10)
    assert [to_image(frame)[0, 0, 0] for frame in played] == [1, 2, 10]
    assert [frame.time_s for frame in played] == [0, 0.5, 1]
    assert [frame.stamp - began for frame in played] == pytest.approx([0, 0.5, 1])
    assert service.finished


def test_a_loop_starts_its_times_again(folder):
    times = [frame.time_s for frame in frames(grabber(source=folder, fps=50, loop=True), 12)]
    assert times == [0, 0.02, 0.04] * 4


def test_a_mirrored_source_is_put_right(folder):
    image = to_image(frames(grabber(source=folder, mirrored=True), 1)[0])
    assert (image[0, 0, 0], image[0, -1, 0]) == (0, 1)


def test_a_file_waits_for_its_first_subscriber(folder):
    service = grabber(source=folder, fps=100)
    service.wanted = frozenset()
    for _ in range(10):
        assert not list(service.tick(Now(0, 0)))
    service.wanted = {"camera.frame"}
    assert frames(service, 1)[0].time_s == 0


def test_the_demo_says_that_it_is_not_the_world():
    (frame,) = frames(grabber(source="demo", hfov_deg=70), 1)
    assert (frame.origin, frame.width, frame.height, frame.hfov_deg) == ("demo", 640, 480, 70)


def test_a_slow_reader_of_a_file_skips_to_the_present(clock):
    source = Playback(lambda: steady_timeline(lambda s: np.array(s), 100), loop=False)
    source.next_frame(1)
    clock.sleep(0.505)
    assert (source.next_frame(1).time_s, source.skipped) == (0.41, 40)


def test_a_slow_reader_of_a_camera_gets_the_newest_frame():
    def feed():
        for number in range(5):
            yield FeedFrame(None, lambda number=number: np.array([number]))
        raise UserError("unplugged")

    feeds = iter([feed()])

    def unplugged():
        raise UserError("unplugged")

    source = LiveSource(lambda: next(feeds, None) or unplugged(), must_open=False, timeout_s=600)
    wait_until(lambda: source.trouble)
    assert (source.next_frame(1).image, source.skipped) == (4, 4)
    assert source.next_frame(0.01) is None
    source.close()


def test_a_camera_that_vanishes_is_opened_again():
    plugged = [True]

    def feed():
        while plugged[0]:
            time.sleep(0.005)
            yield FeedFrame(None, lambda: np.array([time.monotonic()]))
        raise UserError("Camera 0 gives no pictures.")

    source = LiveSource(feed, must_open=True, timeout_s=600)
    before = wait_until(lambda: source.next_frame(0.1))
    plugged[0] = False
    assert "no pictures" in wait_until(lambda: source.trouble)
    plugged[0] = True
    wait_until(lambda: source.trouble is None)
    assert wait_until(lambda: source.next_frame(0.1)).time_s > before.time_s
    source.close()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("63", "Cannot open camera 63"),
        ("/dev/null", "Cannot open camera /dev/null"),
        ("absent.mp4", "No such file"),
    ],
)
def test_a_missing_source_gets_one_line(source, cause):
    assert cause in refusal("serve", "grabber", "--source", source)


@pytest.fixture
def camera():
    """A live source, and a function that gives it one frame and returns what comes out."""
    inbox = queue.Queue()

    def feed():
        while frame := inbox.get():
            if isinstance(frame, Exception):
                raise frame
            yield frame

    def send(frame):
        inbox.put(frame)
        return source.next_frame(0 if isinstance(frame, Exception) else 60)

    with contextlib.closing(LiveSource(feed, must_open=False, timeout_s=600)) as source:
        yield source, send
        inbox.put(None)


def flat(grey, recorded=False):
    return FeedFrame(None, lambda: np.full((4, 4), grey), recorded)


def test_only_an_image_that_stays_identical_is_frozen():
    detector, image = FreezeDetector(), np.zeros((100, 100), np.uint8)
    for time_s, frozen in ((0, False), (FROZEN_S / 2, False), (FROZEN_S + 0.1, True)):
        detector.update(image.copy(), time_s)
        assert detector.frozen == frozen
    image[51, 7] = 1
    detector.update(image, FROZEN_S + 0.2)
    assert not detector.frozen


def test_a_frozen_camera_is_a_fault_until_its_image_changes(camera, monkeypatch):
    monkeypatch.setattr(live, "FROZEN_S", 0)
    source, send = camera
    assert send(flat(1))
    assert send(flat(1)) is None
    assert "frozen" in source.trouble
    assert send(flat(2))
    assert source.trouble is None


def test_a_still_recording_is_not_a_frozen_camera(camera, monkeypatch):
    monkeypatch.setattr(live, "FROZEN_S", 0)
    source, send = camera
    assert all(send(flat(1, recorded=True)) for _ in range(3))
    assert source.trouble is None


URL = "rtsp://admin:hunter2@camera"


@pytest.mark.parametrize("fault", [ValueError(URL), FeedFrame(None, lambda: int(URL))])
def test_any_exception_is_reported_without_its_text_and_outlived(fault, camera, caplog):
    source, send = camera
    assert send(fault) is None
    assert "Error" in wait_until(lambda: source.trouble)
    assert "hunter2" not in source.trouble + caplog.text
    assert send(flat(1))
    assert source.trouble is None


def test_a_camera_that_hangs_is_a_fault():
    inbox = queue.Queue()
    source = LiveSource(lambda: (frame for frame in iter(inbox.get, None)), False, timeout_s=0.01)
    assert "no pictures" in wait_until(lambda: source.trouble)
    inbox.put(None)
    source.close()
