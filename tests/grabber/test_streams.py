import contextlib
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import pytest

from headcue.config.camera import CameraSettings
from headcue.grabber.feeds import stream_feed
from headcue.grabber.service import open_source
from support.films import write_video
from support.stack import free_port, wait_until


class NetworkCamera(ThreadingHTTPServer):
    """Serves MJPEG of one grey. `mood` is serve, stall or drop."""

    mood, grey = "serve", 50

    def __init__(self, port):
        super().__init__(("127.0.0.1", port), Handler)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.mood = "drop"
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        stalled = False
        with contextlib.suppress(OSError):
            while self.server.mood != "drop":
                time.sleep(0.02)
                stalled |= self.server.mood == "stall"  # for good, as a half-open connection is
                if not stalled:
                    jpeg = cv2.imencode(".jpg", np.full((120, 160, 3), self.server.grey, np.uint8))[
                        1
                    ]
                    head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
                    self.wfile.write(head % jpeg.size + jpeg.tobytes() + b"\r\n")

    def log_message(self, *_):
        pass


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def source(port):
    url = f"http://admin:secret@127.0.0.1:{port}/video?key=secret"
    with contextlib.closing(open_source(CameraSettings(source=url, timeout_s=0.5))) as source:
        yield source


def shot_of(source, grey):
    def wanted():
        shot = source.next_shot(0.1)
        return shot if shot and abs(shot.image.mean() - grey) < 5 else None

    return wait_until(wanted, f"a picture of grey {grey}")


def test_a_stream_that_starts_late_stalls_and_drops_is_picked_up_each_time(source, port):
    assert "refused" in wait_until(lambda: source.trouble)
    with NetworkCamera(port) as camera:
        times = [shot_of(source, 50).time_s]
        for mood, grey in (("stall", 120), ("drop", 200)):
            camera.mood = mood
            wait_until(lambda: source.trouble)
            camera.mood, camera.grey = "serve", grey
            times.append(shot_of(source, grey).time_s)
    assert times[0] < times[1] < times[2]


def test_a_streams_password_stays_out_of_the_log(source, port):
    trouble = wait_until(lambda: source.trouble)
    assert f"127.0.0.1:{port}/video" in trouble
    assert "secret" not in trouble


def test_a_file_behind_a_url_does_not_race_ahead(tmp_path):
    video = write_video(tmp_path / "a.mp4", [np.zeros((48, 64, 3), np.uint8)] * 12)
    began_s = time.monotonic()
    with contextlib.closing(stream_feed(video.as_uri(), CameraSettings(timeout_s=60))) as feed:
        own_s = [next(feed)[0] for _ in range(11)]
    assert own_s[-1] == pytest.approx(0.4)
    assert time.monotonic() - began_s > 0.35
