"""Where pictures come from."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from headcue.config.section import Section
from headcue.messages.camera import DEFAULT_HFOV_DEG, MAX_SIDE_PX, SourceKind


class CameraSettings(Section):
    source: str = Field(default="0", min_length=1, repr=False)
    """A camera's index or path, `auto` for the first that works, an RTSP or HTTP URL,
    `ros2:/TOPIC`, a video, a folder of images, or `demo`."""
    wait: bool = False
    """Keep running if the camera is missing at the start, as `auto` always does."""
    loop: bool = False
    """Start a video or a folder again at its end."""
    mirrored: bool = False
    """The source shows a mirror image, which headcue then undoes."""
    hfov_deg: float = Field(default=DEFAULT_HFOV_DEG, gt=1, lt=179)
    """The field of view across the upright picture's width. If it is not set, a ROS camera's
    own calibration counts."""
    width: int = Field(default=640, ge=16, le=MAX_SIDE_PX)
    """The width to ask a camera for."""
    height: int = Field(default=480, ge=16, le=MAX_SIDE_PX)
    """The height to ask a camera for."""
    fps: float = Field(default=30, ge=0.1, le=240)
    """The rate to ask a camera for, and the rate of a folder of images and of `demo`."""
    timeout_s: float = Field(default=2, gt=0)
    """A stream that is silent for this long is opened again."""
    ca_file: Path | None = None
    """A PEM file with a network camera's own certificate, or its issuer's. It is trusted in place
    of the system's."""
    tls_name: str | None = None
    """The host name in that certificate, if it is not the URL's."""
    ros_peer: str | None = None
    """The address of a ROS camera's machine, on a network with no multicast."""
    topic: Literal["camera.frame", "robot.frame"] = "camera.frame"
    """What the grabber publishes. A second grabber can serve the robot's own camera."""

    @property
    def kind(self) -> SourceKind:
        if self.source.lower() == "demo":
            return "demo"
        if self.is_auto or self.source.isdecimal() or self.source.startswith("/dev/"):
            return "camera"
        if self.source.lower().startswith("ros2:"):
            return "ros2"
        return "stream" if "://" in self.source else "files"

    @property
    def is_auto(self) -> bool:
        return self.source.lower() == "auto"

    @property
    def waits(self) -> bool:
        return self.wait or self.is_auto

    @property
    def given_hfov_deg(self) -> float | None:
        return self.hfov_deg if "hfov_deg" in self.model_fields_set else None
