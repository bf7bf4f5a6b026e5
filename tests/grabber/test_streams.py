import base64
import contextlib
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import pytest

from headcue.config.camera import CameraSettings
from headcue.errors import UserError
from headcue.grabber.feeds import stream_feed
from headcue.grabber.service import open_source
from support.films import write_video
from support.stack import free_port, wait_until


class NetworkCamera(ThreadingHTTPServer):
    """Serves noisy MJPEG of one grey. `mood` is serve, stall or drop."""

    mood, grey = "serve", 50

    def __init__(self, port):
        super().__init__(("127.0.0.1", port), Handler)
        self.logins, self.corrupt = [], []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.mood = "drop"
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        login = self.headers.get("Authorization")
        if not login:
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            self.end_headers()
            return
        self.server.logins.append(base64.b64decode(login.split()[1]).decode())
        rng = np.random.default_rng(0)
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        stalled = False
        with contextlib.suppress(OSError):
            while self.server.mood != "drop":
                time.sleep(0.02)
                stalled |= self.server.mood == "stall"  # for good, as a half-open connection is
                if not stalled:
                    image = rng.integers(0, 6, (120, 160, 3), np.uint8) + self.server.grey
                    jpeg = cv2.imencode(".jpg", image)[1].tobytes()
                    if self.server.corrupt:
                        jpeg = self.server.corrupt.pop()(jpeg)
                    head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
                    self.wfile.write(head % len(jpeg) + jpeg + b"\r\n")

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


def capture_of(source, grey):
    def wanted():
        capture = source.next_frame(0.1)
        return capture if capture and abs(capture.image.mean() - grey) < 5 else None

    return wait_until(wanted, f"a picture of grey {grey}")


def test_a_stream_that_starts_late_stalls_and_drops_is_picked_up_each_time(source, port):
    assert "refused" in wait_until(lambda: source.trouble)
    with NetworkCamera(port) as camera:
        times = [capture_of(source, 50).time_s]
        for mood, grey in (("stall", 120), ("drop", 200)):
            camera.mood = mood
            wait_until(lambda: source.trouble)
            camera.mood, camera.grey = "serve", grey
            times.append(capture_of(source, grey).time_s)
    assert times[0] < times[1] < times[2]


@pytest.mark.parametrize(
    "form",
    [
        "rtsp://admin:hunter2@{host}/live",
        "rtsp://admin:hunter/hunter@{host}/live",
        "http://admin:hunter#hunter@{host}/live",
        "http://admin:hunter[hunter@{host}/live",
        "http://admin:hunter@hunter@{host}/live",
        "rtsp://{host}/user=admin_password=hunter2_channel=1",
        "http://{host}/video?pwd=hunter@hunter",
    ],
)
def test_a_streams_password_stays_out_of_its_trouble_and_the_log(form, port, capfd, caplog):
    settings = CameraSettings(source=form.format(host=f"127.0.0.1:{port}"))
    with contextlib.closing(open_source(settings)) as source:
        trouble = wait_until(lambda: source.trouble)
    assert "refused" in trouble
    assert "hunter" not in f"{trouble}{capfd.readouterr()}{caplog.text}{settings!r}"


@pytest.mark.parametrize("typed", ["rtsp:/admin:hunter2@camera", "camera/password=hunter2"])
def test_a_mistyped_url_is_not_repeated(typed):
    with pytest.raises(UserError, match="neither a file nor a URL") as raised:
        open_source(CameraSettings(source=typed))
    assert "hunter" not in str(raised.value)


def test_a_password_with_reserved_characters_reaches_the_camera(port):
    settings = CameraSettings(source=f"http://admin:a/b#c[d?@127.0.0.1:{port}/video")
    with NetworkCamera(port) as camera, contextlib.closing(open_source(settings)) as source:
        capture_of(source, 50)
    assert set(camera.logins) == {"admin:a/b#c[d?"}


def test_a_corrupt_frame_does_not_drop_the_connection(port):
    settings = CameraSettings(source=f"http://a:b@127.0.0.1:{port}/video", timeout_s=60)
    with NetworkCamera(port) as camera, contextlib.closing(open_source(settings)) as source:
        capture_of(source, 50)
        camera.corrupt += [lambda jpeg: jpeg[::-1], lambda jpeg: jpeg[:200], lambda _: b""]
        wait_until(lambda: not camera.corrupt)
        camera.grey = 200
        capture_of(source, 200)
    assert len(camera.logins) == 1


def test_a_file_behind_a_url_does_not_race_ahead(tmp_path):
    video = write_video(tmp_path / "a.mp4", [np.zeros((48, 64, 3), np.uint8)] * 12)
    began_s = time.monotonic()
    with contextlib.closing(stream_feed(video.as_uri(), CameraSettings(timeout_s=60))) as feed:
        frames = [next(feed) for _ in range(11)]
    assert (frames[-1].time_s, frames[-1].recorded) == (pytest.approx(0.4), True)
    assert time.monotonic() - began_s > 0.35
