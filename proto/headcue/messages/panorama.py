"""The panorama."""

from typing import Literal

from headcue.messages.base import Message


class PanoramaCommand(Message):
    """An order to the panorama service."""

    action: Literal["start", "save", "reset"]
    """What to do."""


class PanoramaState(Message):
    """How far the panorama has come."""

    coverage: float
    """The share of the sphere that has been seen, from 0 to 1."""
