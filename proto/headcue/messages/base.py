"""The fields that every message has."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

PROTOCOL_VERSION = 1

Origin = Literal["live", "demo", "replay"]
Whole = Annotated[int, Field(ge=-(2**63), lt=2**64)]
"""Unbounded, 1e30 and long strings of digits are read as integers that msgpack cannot send on."""
Count = Annotated[int, Field(ge=0, lt=2**64)]


class Record(BaseModel):
    """A map on the wire. Unknown fields are ignored, and no number is NaN or infinite."""

    model_config = ConfigDict(
        extra="ignore",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        ser_json_bytes="base64",
        defer_build=True,
    )


class Message(Record):
    """A service gives `stamp` and `origin`; its publisher fills in the rest when it sends."""

    v: int = Field(default=PROTOCOL_VERSION, ge=1, le=PROTOCOL_VERSION)
    """Protocol version."""
    source: str = Field(default="", max_length=200)
    """The sender's name."""
    run: str = Field(default="", max_length=200)
    """New at each start of the sender."""
    seq: Count = 0
    """Counts this run's messages on this topic."""
    stamp: float
    """Capture time of the frame that the message stems from, in UTC seconds."""
    origin: Origin = "live"
    """Whether that frame shows the world, the synthetic person or a replayed recording."""


ENVELOPE = ("v", "source", "run", "seq", "stamp")
"""Required on the wire, although a service may leave all but `stamp` to its publisher."""
