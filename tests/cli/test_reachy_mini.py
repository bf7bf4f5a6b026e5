"""`headcue robot reachy-mini`, against a mock of the daemon's answers."""

import socket

import pytest

from headcue.actuator.safety.stop_latch import StopLatch
from headcue.cli.robot import reachy_mini
from headcue.config.settings import load_settings
from headcue.errors import UserError
from headcue.grabber.devices import Device

LAPTOP, OWN = Device("/dev/video0", "Webcam"), Device("/dev/video2", "Reachy Mini Camera")
LITE = {"camera.width": 1920, "camera.height": 1080, "camera.hfov_deg": 81.0}
ON_DESK = {"actuator.camera_in_head": False}
WAKING = ["daemon/start?wake_up=false", "motors/set_mode/enabled", "move/play/wake_up"]


@pytest.fixture
def posted(monkeypatch):
    paths = []

    def ask(_, method, path):
        if method == "POST":
            return paths.append(path)
        mode = {"width": 1920, "height": 1080, "crop_factor": 1.115}
        return {
            "daemon/status": {"state": "running" if paths else "stopped"},
            "move/running": [],
            "media/status": {"released": False},
            "camera/specs": {"default_resolution": mode, "K": [[2001.8, 0, 1905.9]]},
        }[path]

    monkeypatch.setattr(reachy_mini.Daemon, "ask", ask)
    return paths


def ready(**flags):
    flags = {name.replace("__", "."): value for name, value in flags.items()}
    return reachy_mini.ready(load_settings(flags={"actuator.robot": "reachy-mini"} | flags), print)


@pytest.mark.parametrize(
    ("cameras", "flags", "expected"),
    [
        ([LAPTOP, OWN], {}, LITE | {"camera.source": "/dev/video2"}),
        ([LAPTOP, OWN], {"camera__source": "2"}, LITE | {"camera.source": "2"}),
        (
            [OWN],
            {"camera__hfov_deg": 70},
            LITE | {"camera.source": OWN.source, "camera.hfov_deg": 70},
        ),
        ([LAPTOP, OWN], {"camera__source": "0"}, ON_DESK),
        ([LAPTOP], {}, ON_DESK),
    ],
)
def test_the_robot_is_woken_and_its_camera_borrowed_if_it_is_used(
    posted, monkeypatch, cameras, flags, expected
):
    monkeypatch.setattr(reachy_mini, "list_cameras", lambda: cameras)
    borrows = expected != ON_DESK
    with ready(**flags) as found:
        assert found == expected
        assert posted == WAKING + ["media/release"] * borrows
    assert ("media/acquire" in posted) == borrows


def test_a_stopped_robot_is_not_woken(posted):
    StopLatch(load_settings().actuator).stop(0)
    with pytest.raises(UserError, match="release"), ready():
        pass
    assert not posted


def test_a_missing_daemon_is_named():
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unserved.getsockname()[1]}"
        with pytest.raises(UserError, match=f"is at {address}"), ready(actuator__address=address):
            pass
