"""Who is being addressed, and which gestures are their answers."""

from typing import Literal

from pydantic import Field

from headcue.messages.base import Message, Whole
from headcue.messages.gesture import Gesture

DEFAULT_MIN_PROBABILITY = 0.75
"""What a question asks of an answer, unless it says otherwise: odds of three to one."""

Doubt = Literal[
    "not the addressee", "turned away", "not seen",
    "too small or slow", "too few swings", "off its axis", "head already moving",
]  # fmt: skip


class AddresseeChange(Message):
    """Somebody else, or nobody, is the addressee from now on."""

    time_s: float
    """Seconds on the source's own clock."""
    face_id: Whole | None = None
    """The person who is near and faces the camera. Absent if there is none."""


class Turn(Message):
    """A person has turned towards the camera, or away from it."""

    time_s: float
    """Seconds on the source's own clock."""
    face_id: Whole
    """Who."""
    facing: bool
    """True if they now face the camera."""


class AttentionState(Message):
    """How things stand. Sent twice a second, and at every change."""

    time_s: float | None = None
    """Seconds on the source's own clock. Absent while no poses arrive."""
    addressee: Whole | None = None
    """The addressee's `face_id`. Absent if there is none."""
    facing: list[Whole]
    """The `face_id` of everyone in view who faces the camera."""


class Verdict(Message):
    """Whether a gesture was meant as an answer. The first comes about 0.85 s after its start,
    another whenever the probability reaches a new height, and a last one when it is over."""

    gesture: Gesture
    """The announcement."""
    time_s: float
    """The time of the newest pose behind this verdict."""
    probability: float = Field(ge=0, le=1)
    """That it is an answer, for a person who is as likely to answer as to go on talking."""
    by_addressee: bool
    """Whether it is the addressee's, made while they face the camera."""
    accepted: bool
    """True in the one verdict at which a question with default options takes the gesture."""
    final: bool = False
    """True in the gesture's last verdict, whose `probability` is the highest that it reached."""
    doubt: Doubt | None = None
    """In the last verdict on a gesture that was not accepted: what spoke most against it."""
