"""Tuning the detector while it runs."""

from typing import Literal

from pydantic import Field

from headcue.messages.base import Message
from headcue.messages.robot import Answer


class NodCommand(Message):
    """An order to the nod service. It holds until the service starts again."""

    action: Literal["tune"] = "tune"
    """The only one."""
    sensitivity: float = Field(ge=0, le=1, strict=True)
    """The new value of `nod.sensitivity`."""
    id: str | None = Field(default=None, max_length=64)
    """Optional. If given, `nod.state` lists the command under `answers`."""


class NodState(Message):
    """What the detector works with. Sent twice a second, and after each command."""

    sensitivity: float
    """The value in force."""
    answers: list[Answer] | None = None
    """The last few commands that had an `id`."""
