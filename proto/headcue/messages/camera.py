"""Pictures, and where they come from."""

from collections.abc import Callable
from typing import Any, Literal, Self

from pydantic import Field, field_serializer, field_validator, model_validator

from headcue.messages.base import Message

DEFAULT_HFOV_DEG = 65.0
MAX_SIDE_PX = 8192

SourceKind = Literal["camera", "stream", "ros2", "files", "demo"]
ActiveSource = Literal[SourceKind, "browser", "none"]
GrabberAction = Literal["demo", "stop-demo"]


class Frame(Message):
    """One picture, upright and unmirrored."""

    time_s: float
    """Seconds on the source's own clock."""
    width: int = Field(ge=1, le=MAX_SIDE_PX)
    """Pixels."""
    height: int = Field(ge=1, le=MAX_SIDE_PX)
    """Pixels."""
    hfov_deg: float = Field(default=DEFAULT_HFOV_DEG, gt=1, lt=179)
    """The camera's horizontal field of view."""
    encoding: Literal["bgr8", "jpeg"] = "bgr8"
    """`bgr8` is rows from the top, three bytes a pixel, with no padding."""
    virtual: bool | None = None
    """True from a virtual robot's camera, which yields the topic to any other."""
    data: bytes = Field(repr=False, strict=True)
    """The pixels, as msgpack binary."""

    @field_validator("data", mode="wrap")
    @classmethod
    def _may_be_a_view(cls, data: object, as_bytes: Callable[[object], bytes]) -> object:
        """A sender need not copy its pixels."""
        return data if isinstance(data, memoryview) else as_bytes(data)

    @field_serializer("data")
    def _as_it_is(self, data: bytes) -> Any:
        return data

    @model_validator(mode="after")
    def _has_every_pixel(self) -> Self:
        if self.encoding == "bgr8" and len(self.data) != self.width * self.height * 3:
            raise ValueError("bgr8 data must be width x height x 3 bytes")
        return self


class GrabberState(Message):
    """Where `camera.frame` comes from."""

    active: ActiveSource
    """The source at work."""
    accepts_browser: bool
    """Whether `browser.frame` would be used. It never replaces a working camera or a file."""
    demo: bool
    """Whether the demo plays while no browser sends."""
    fault: str | None = None
    """Why the camera gives no pictures. Only while it does not can the demo be asked for."""


class GrabberCommand(Message):
    """Play the demo in place of a missing camera, until that works, or stop doing so."""

    action: GrabberAction
    """What to do."""
