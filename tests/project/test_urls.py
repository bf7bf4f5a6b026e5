import pytest

from headcue.urls import quote_password, redact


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


@pytest.mark.parametrize(
    ("url", "quoted"),
    [
        ("rtsp://admin:a/b#c@cam:554/live", "rtsp://admin:a%2Fb%23c@cam:554/live"),
        ("rtsp://admin:/a@b@cam", "rtsp://admin:%2Fa%40b@cam"),
        ("http://cam:80/video?user=me@example.org", None),
        ("http://[::1]:80/video?user=me@example.org", None),
        ("http://admin:a/b@cam/video?user=me@example.org", None),
        ("rtsp://admin:a%2Fb@cam", None),
    ],
)
def test_a_password_is_quoted_only_where_its_end_is_certain(url, quoted):
    assert quote_password(url) == (quoted or url)
