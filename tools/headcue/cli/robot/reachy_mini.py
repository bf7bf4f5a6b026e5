"""Makes a Reachy Mini ready through its daemon's HTTP interface: awake, and with a camera."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import httpx

from headcue.actuator.drivers.reachy_mini import PORT
from headcue.actuator.drivers.wire import address_of
from headcue.actuator.profile import load_profile
from headcue.actuator.safety.interlock import STOPPED
from headcue.actuator.safety.stop_latch import StopLatch
from headcue.config.settings import Settings
from headcue.errors import UserError
from headcue.grabber.devices import list_cameras

CAMERA_NAMES = ("Reachy", "Arducam_12MP")
"""What the daemon knows its USB cameras by."""
PATIENCE_S, POLL_S = 30.0, 0.1


class Daemon:
    def __init__(self, host: str, port: int) -> None:
        self._url = httpx.URL(scheme="http", host=host, port=port, path="/api/")

    def ask(self, method: str, path: str) -> Any:
        try:
            reply = httpx.request(
                method,
                self._url.join(path),
                headers={"Host": "localhost"},  # it refuses most other names
                timeout=10,
                trust_env=False,
            )
            return reply.raise_for_status().json()
        except (httpx.HTTPError, ValueError) as error:
            reason = str(error).partition("\n")[0]
            raise UserError(
                f"No working Reachy Mini daemon is at {self._url.netloc.decode()}: {reason}. "
                "Start it, or give --address, which for a Wireless is reachy-mini.local."
            ) from None

    def wake(self) -> None:
        """The daemon's own move, which does nothing to a robot that is awake and at home."""
        if self.ask("GET", "daemon/status")["state"] in ("not_initialized", "stopped"):
            self.ask("POST", "daemon/start?wake_up=false")
        _wait(lambda: self.ask("GET", "daemon/status")["state"] == "running", "start its motors")
        self.ask("POST", "motors/set_mode/enabled")
        self.ask("POST", "move/play/wake_up")
        _wait(lambda: not self.ask("GET", "move/running"), "end its move")

    def camera_settings(self) -> dict[str, object]:
        """For the camera's default mode, which is a crop of the calibrated picture."""
        specs = self.ask("GET", "camera/specs")
        mode, (focal_px, _, centre_px) = specs["default_resolution"], specs["K"][0]
        hfov_deg = 2 * math.degrees(math.atan(centre_px / (focal_px * mode["crop_factor"])))
        return {"width": mode["width"], "height": mode["height"], "hfov_deg": round(hfov_deg, 1)}


@contextmanager
def ready(settings: Settings, report: Callable[[str], None]) -> Iterator[dict[str, object]]:
    """Gives the settings that the robot's camera, or the lack of it, calls for."""
    if StopLatch(settings.actuator).stopped:
        raise UserError(STOPPED)
    daemon = Daemon(*address_of(load_profile(settings.actuator), PORT))
    report("Waking the robot.")
    daemon.wake()
    source = _head_camera(settings)
    if source is None:
        report("The robot's own camera is not in use. Put the camera beside it, facing as it does.")
        yield {"actuator.camera_in_head": False}
        return
    camera = daemon.camera_settings()
    camera |= settings.camera.model_dump(include=set(camera), exclude_unset=True)
    camera["source"] = source
    report(f"Using the camera in its head, which is {camera['hfov_deg']:g}° wide.")
    borrowed = not daemon.ask("GET", "media/status")["released"]
    daemon.ask("POST", "media/release")
    try:
        yield {f"camera.{key}": value for key, value in camera.items()}
    finally:
        if borrowed:
            with suppress(UserError):  # the robot may have been switched off
                daemon.ask("POST", "media/acquire")


def _head_camera(settings: Settings) -> str | None:
    """The source that shows what the head sees, unless another camera is to be used."""
    camera, in_head = settings.camera, settings.actuator.camera_in_head
    own = [one.source for one in list_cameras() if any(n in one.name for n in CAMERA_NAMES)]
    if "source" not in camera.model_fields_set or camera.is_auto:
        return own[0] if own and in_head is not False else None
    is_own = camera.source in own or f"/dev/video{camera.source}" in own
    return camera.source if is_own or in_head else None


def _wait(done: Callable[[], bool], what: str) -> None:
    deadline_s = time.monotonic() + PATIENCE_S
    while not done():
        if time.monotonic() > deadline_s:
            raise UserError(f"The robot's daemon does not {what}. Check its power, and its log.")
        time.sleep(POLL_S)
