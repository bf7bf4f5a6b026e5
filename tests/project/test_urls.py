import pytest

from headcue.urls import redact


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("ws://robot.local:9090", "ws://robot.local:9090"),
        ("robot.local:9090", "robot.local:9090"),
        ("admin:secret@robot.local:9090", "robot.local:9090"),
        ("http://[::1]:80/", "http://[::1]:80"),
        ("rtsp://admin:secret@cam:554/live", "rtsp://cam:554/..."),
        ("rtsp://admin:se[c@ret@cam", "rtsp://cam"),
        ("rtsp://cam/user=admin_password=secret", "rtsp://cam/..."),
        ("http://cam?pwd=secret", "http://cam/..."),
        ("http://cam/video?pwd=sec@ret", "http://..."),
        ("rtsp://admin:12/34@cam/live", "rtsp://..."),
        ("rtsp://admin:s@ec#ret@cam/live", "rtsp://..."),
        ("rtsp://admin:secret", "rtsp://..."),
        ("rtsp:/admin:secret@cam", "..."),
        ("", "..."),
    ],
)
def test_only_what_cannot_be_a_password_is_shown(url, shown):
    assert redact(url) == shown
