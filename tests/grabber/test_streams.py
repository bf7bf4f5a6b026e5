import base64
import contextlib
import shutil
import socket
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import pytest

from headcue.config.camera import CameraSettings
from headcue.errors import UserError
from headcue.grabber.sources import open_source
from headcue.grabber.streams import stream_feed
from support.films import write_video
from support.needs import need
from support.stack import free_port, wait_until


class NetworkCamera(ThreadingHTTPServer):
    """Serves noisy MJPEG of one grey. `mood` is serve, stall or drop."""

    mood, grey = "serve", 50

    def __init__(self, port, certificate=None):
        super().__init__(("127.0.0.1", port), Handler)
        if certificate:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(certificate, certificate.with_suffix(".key"))
            self.socket = tls.wrap_socket(self.socket, server_side=True)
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


def self_signed(path, name):
    need(shutil.which("openssl"), "openssl")
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=cam"
    files = ["-keyout", path.with_suffix(".key"), "-out", path]
    extension = ["-addext", f"subjectAltName={name}"]
    subprocess.run([*command.split(), *files, *extension], check=True, capture_output=True)
    return path


@contextlib.contextmanager
def https_source(port, certificate, **settings):
    url = f"https://admin:hunter2@127.0.0.1:{port}/video"
    with (
        NetworkCamera(port, certificate) as camera,
        contextlib.closing(open_source(CameraSettings(source=url, **settings))) as source,
    ):
        yield source, camera


def test_an_https_camera_is_trusted_by_the_systems_roots(port, tmp_path, monkeypatch):
    certificate = self_signed(tmp_path / "a.pem", "IP:127.0.0.1")
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with https_source(port, certificate) as (source, _):
        assert capture_of(source, 50)


@pytest.mark.parametrize(("name", "tls_name"), [("IP:127.0.0.1", None), ("DNS:cam", "cam")])
def test_an_https_camera_is_trusted_by_its_own_certificate(port, tmp_path, name, tls_name):
    certificate = self_signed(tmp_path / "a.pem", name)
    with https_source(port, certificate, ca_file=certificate, tls_name=tls_name) as (source, _):
        assert capture_of(source, 50)


@pytest.mark.parametrize(
    ("name", "trusted", "cause"),
    [
        ("IP:127.0.0.1", None, "self-signed"),
        ("IP:127.0.0.1", "other.pem", "self-signed"),
        ("DNS:cam", "a.pem", "mismatch"),
    ],
)
def test_an_untrusted_camera_is_named_as_such_and_gets_no_password(
    port, tmp_path, name, trusted, cause
):
    certificate = self_signed(tmp_path / "a.pem", name)
    self_signed(tmp_path / "other.pem", name)
    with https_source(port, certificate, ca_file=trusted and tmp_path / trusted) as (
        source,
        camera,
    ):
        trouble = wait_until(lambda: source.trouble or source.next_frame(0))
    assert cause in trouble
    assert "camera.ca_file" in trouble
    assert not camera.logins


@pytest.mark.parametrize(("content", "cause"), [(None, "No such file"), (b"0\x82\x01", "PEM")])
def test_an_unusable_ca_file_is_refused_at_once(tmp_path, port, content, cause):
    if content:
        (tmp_path / "a.cer").write_bytes(content)
    with pytest.raises(UserError, match=cause):
        open_source(CameraSettings(source=f"https://127.0.0.1:{port}", ca_file=tmp_path / "a.cer"))


def test_bare_mjpeg_over_tcp_is_read_as_rpicam_vid_serves_it():
    rng = np.random.default_rng(0)

    def serve():
        with contextlib.suppress(OSError), server.accept()[0] as connection:
            while True:
                image = rng.integers(80, 100, (480, 640, 3), np.uint8)
                connection.sendall(cv2.imencode(".jpg", image)[1])
                time.sleep(0.03)

    with socket.create_server(("127.0.0.1", 0)) as server:
        (serving := threading.Thread(target=serve, daemon=True)).start()
        settings = CameraSettings(source=f"tcp://127.0.0.1:{server.getsockname()[1]}")
        with contextlib.closing(open_source(settings)) as source:
            assert capture_of(source, 90).image.shape == (480, 640, 3)
        serving.join()
