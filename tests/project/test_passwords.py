import pytest

from headcue.config.settings import load_settings
from headcue.errors import UserError
from headcue.media.video import open_video
from support.command import refusal


@pytest.mark.parametrize(
    "toml",
    [
        "camera.source = rtsp://admin:hunter2@camera",
        "camera = 'rtsp://admin:hunter2@camera'",
        "gateway.webhooks = ['http://me:hunter/2@example.org']",
        "gateway.webhooks = ['example.org/hunter2']",
        "gateway.token = 'hunter2'",
        "gateway.token = hunter2",
    ],
)
def test_a_settings_error_does_not_repeat_a_secret(toml, tmp_path):
    (tmp_path / "a.toml").write_text(toml + "\n")
    with pytest.raises(UserError) as raised:
        load_settings(tmp_path / "a.toml")
    assert "hunter" not in str(raised.value)


def test_a_url_given_as_a_video_is_not_repeated(tmp_path):
    with pytest.raises(UserError, match="URL") as raised:
        open_video(tmp_path / "rtsp://admin:hunter2@camera")
    assert "hunter" not in str(raised.value)


@pytest.mark.parametrize(
    ("command", "url"),
    [("pose", "http://admin:hunter2@camera/still.jpg"), ("stitch", "http://camera/pwd=hunter2/")],
)
def test_a_url_given_as_any_other_input_is_not_repeated(command, url, tmp_path):
    message = refusal(command, url, "-o", tmp_path / "out.jpg")
    assert "http://camera/..." in message
    assert "hunter" not in message
