"""A page's camera, and the demo, in place of a missing camera."""

import json
import math
import shutil
import struct
import time

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from headcue.bench.browser_camera import page_with_camera, write_camera_file
from headcue.bus.service import Now
from headcue.gateway.browser_frames import MAX_RATE_HZ, BrowserFrames
from headcue.gateway.guard import MAX_FRAME_BYTES
from headcue.gateway.messages import RefusedError
from support.needs import need
from support.proxy import StallingProxy
from support.stack import PATIENCE_S, first, wait_until

NO_CAMERA = ["--source=/dev/no-camera", "--set=camera.wait=true"]


def message(captured_s, sent_s=None, size=(48, 64), suffix=".jpg"):
    picture = cv2.imencode(suffix, np.random.default_rng(0).integers(0, 256, size, np.uint8))[1]
    return struct.pack("<dd", captured_s, sent_s or captured_s) + picture.tobytes()


def at(steady_s):
    return Now(1000 + steady_s, steady_s)


def test_a_frame_is_stamped_with_its_capture_whatever_the_pages_clock():
    frames = BrowserFrames(70)
    frame = frames.accept(message(500.00, 500.02), at(7))
    assert (frame.time_s, frame.stamp) == (500, pytest.approx(1006.98))
    assert (frame.width, frame.height, frame.hfov_deg) == (64, 48, 70)
    delayed = frames.accept(message(500.10, 500.12), at(7.2))
    assert delayed.stamp == pytest.approx(1007.08, abs=0.001)


def test_frames_that_waited_in_a_queue_are_dropped():
    frames = BrowserFrames(65)
    assert frames.accept(message(1), at(0))
    burst = [frames.accept(message(1 + n / 10), at(2 + n / 1000)) for n in range(1, 21)]
    assert not any(burst[:17])
    assert any(burst[17:])


def test_frames_above_the_rate_or_out_of_order_are_dropped():
    frames = BrowserFrames(65)
    taken = [frames.accept(message(1 + n / 200), at(n / 200)) for n in range(200)]
    assert sum(map(bool, taken)) == pytest.approx(MAX_RATE_HZ, abs=2)
    assert frames.accept(message(1.9, 2.05), at(1.05)) is None


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        ("text of more than sixteen letters", 400),
        (b"", 400),
        (message(1)[:30], 400),
        (message(1, suffix=".png"), 400),
        (message(math.nan), 400),
        (message(1.8e12), 400),
        (message(1, size=(8, 1921)), 413),
    ],
    ids=["text", "empty", "cut", "png", "nan", "milliseconds", "wide"],
)
def test_what_is_no_frame_is_refused(sent, status):
    with pytest.raises(RefusedError) as raised:
        BrowserFrames(65).accept(sent, at(0))
    assert raised.value.status == status


def close_code(socket):
    with pytest.raises(ConnectionClosed) as raised:
        list(iter(lambda: socket.recv(PATIENCE_S), None))
    return raised.value.rcvd.code


def test_the_route_takes_one_page_and_never_replaces_a_working_source(own_site, tmp_path):
    site, stack = own_site.start(), own_site.stack
    grabber = stack.serve("grabber", *NO_CAMERA)
    frames, states = stack.client("camera.frame"), stack.client("grabber.state")
    first(states, lambda event: event.message.active == "none")
    assert site.http.post("/camera/demo").json()["active"] == "demo"
    assert first(frames).message.origin == "demo"

    with site.socket("/camera?hfov_deg=80") as page:

        def relayed():
            assert json.loads(page.recv(PATIENCE_S))["ready"]
            page.send(message(time.monotonic(), size=(240, 320)))
            return (event := frames.receive(0.05)) and event.message.origin == "live" and event

        frame = wait_until(relayed).message
        assert (frame.source, frame.width, frame.hfov_deg) == ("grabber", 320, 80)
        with site.socket("/camera") as second:
            assert close_code(second) == 4409
        page.send(bytes(MAX_FRAME_BYTES + 1))
        assert close_code(page) == 1009
    first(frames, lambda event: event.message.origin == "demo")
    assert not site.http.post("/camera/stop-demo").json()["demo"]
    with pytest.raises(InvalidStatus, match="403"):
        site.socket("/camera", origin="http://localhost:1")

    grabber.terminate()
    cv2.imwrite(str(tmp_path / "a.png"), np.zeros((8, 8), np.uint8))
    stack.serve("grabber", f"--source={tmp_path}", "--loop")
    first(states, lambda event: event.message.active == "files")
    with site.socket("/camera") as page:
        assert close_code(page) == 4409
    assert site.http.post("/camera/demo").status_code == 409


@pytest.mark.slow
def test_a_real_nod_before_chromiums_camera_arrives_as_an_event(own_site, data, tmp_path):
    need(chromium := shutil.which("chromium"), "Chromium, from .ci/setup")
    site, stack, token = own_site, own_site.stack, "sixteen-letters-or-more"
    for name in ("pose", "nod", "grabber"):
        stack.serve(name, *NO_CAMERA, wait=False)
    site.start(token=token)
    film = write_camera_file(data / "videos/answers/ukgebaerden_nod.mp4", tmp_path / "nod.y4m")
    gestures, states = stack.client(), stack.client("grabber.state")
    sent = []
    with StallingProxy(site.port) as link, page_with_camera(chromium, film, PATIENCE_S) as page:
        page.on("websocket", lambda socket: socket.on("framesent", lambda data: sent.append(data)))
        page.goto(f"{link.url}/?token={token}")
        page.get_by_role("button", name="Play the demo").wait_for()
        expect(page.locator("#camera .empty")).to_contain_text("Cannot open camera")
        page.get_by_role("button", name="Use this device's camera").click()
        event = first(gestures)
        assert (event.topic, event.message.origin) == ("gesture.nod", "live")
        page.locator("#events li.nod").first.wait_for()

        link.flowing.clear()
        page.wait_for_timeout(500)
        sent.clear()
        page.wait_for_timeout(1500)
        assert sum(isinstance(data, bytes) for data in sent) <= 1, "a stalled link queues nothing"
        link.flowing.set()
        resumed = time.time()
        first(gestures, lambda event: event.message.stamp > resumed)
        page.get_by_role("button", name="Stop my camera").click()
        page.get_by_role("button", name="Play the demo").click()
        first(states, lambda event: event.message.active == "demo")
