"""Where pictures come from."""

from typing import Literal

from pydantic import Field

from headcue.config.section import Section
from headcue.messages.camera import DEFAULT_HFOV_DEG, MAX_SIDE_PX


class CameraSettings(Section):
    source: str = Field(default="0", min_length=1, repr=False)
    """A camera's index or path, an RTSP or HTTP URL, a video, a folder of images, or `demo`."""
    loop: bool = False
    """Start a video or a folder again at its end."""
    mirrored: bool = False
    """The source shows a mirror image, which headcue then undoes."""
    hfov_deg: float = Field(default=DEFAULT_HFOV_DEG, gt=1, lt=179)
    """The field of view across the upright picture's width."""
    width: int = Field(default=640, ge=16, le=MAX_SIDE_PX)
    """The width to ask a camera for."""
    height: int = Field(default=480, ge=16, le=MAX_SIDE_PX)
    """The height to ask a camera for."""
    fps: float = Field(default=30, ge=0.1, le=240)
    """The rate to ask a camera for, and the rate of a folder of images and of `demo`."""
    timeout_s: float = Field(default=2, gt=0)
    """A stream that is silent for this long is opened again."""
    topic: Literal["camera.frame", "robot.frame"] = "camera.frame"
    """What the grabber publishes. A second grabber can serve the robot's own camera."""

    @property
    def kind(self) -> Literal["demo", "camera", "stream", "files"]:
        if self.source.lower() == "demo":
            return "demo"
        if self.source.isdecimal() or self.source.startswith("/dev/"):
            return "camera"
        return "stream" if "://" in self.source else "files"
