"""The panorama."""

from typing import Literal

from pydantic import Field

from headcue.messages.base import Message, Record, Whole

Action = Literal["start", "stop", "save", "reset"]


class PanoramaCommand(Message):
    """An order to the panorama service."""

    action: Action
    """`start` and `stop` switch the taking of snapshots on and off. `save` stitches those taken so
    far into a new file. `reset` leaves them on disk and goes on with an empty panorama."""
    id: str | None = Field(default=None, max_length=64)
    """Optional. If given, `panorama.state` lists the command under `answers` once it is done."""


class PanoramaAnswer(Record):
    """What became of a command."""

    id: str
    """The command's `id`."""
    refusal: str | None = None
    """Why it failed, in words. Absent if it was carried out."""
    file: str | None = None
    """For `save`: the picture's path, on the service's machine."""


class PanoramaState(Message):
    """How far the panorama has come. Sent twice a second, and at every change."""

    collecting: bool = False
    """True while snapshots are being taken and stored."""
    snapshots: Whole = 0
    """How many the panorama has."""
    unsaved: Whole | None = None
    """How many of them are in no saved picture."""
    coverage: float
    """The share of the sphere that has been seen, from 0 to 1."""
    folder: str | None = None
    """Where the snapshots are, on the service's machine. Absent before the first."""
    delay_s: float | None = None
    """How long before its `stamp` a frame turns out to have been taken, by the joints' clock."""
    saving: bool = False
    """True while a picture is being stitched."""
    saved: str | None = None
    """The path of the last picture that this run saved."""
    preview_left_pan_deg: float | None = None
    """The pan at the left edge of the newest `panorama.preview`. Pan falls to the right."""
    preview_top_tilt_deg: float | None = None
    """The tilt at its top edge."""
    preview_px_per_deg: float | None = None
    """Its scale."""
    answers: list[PanoramaAnswer] = []  # noqa: RUF012
    """What became of the last few commands that had an `id`."""
