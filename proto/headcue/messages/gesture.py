"""Nods and shakes."""

from typing import Any, Literal

from headcue.messages.base import Count, Message, Record, Whole

GestureKind = Literal["nod", "shake"]
Direction = Literal["up", "down", "left", "right"]


class Gesture(Message):
    """A gesture, announced once, as early as it is recognised."""

    id: Whole | str
    """Unique within a `run`. The same input gives the same ids."""
    kind: GestureKind
    """`nod` or `shake`."""
    face_id: Whole
    """Who made it."""
    start_s: float
    """When it began, on the source's clock."""
    detected_s: float
    """The time of the newest pose that the detector had seen."""
    confidence: float
    """From 0 to 1."""
    order: Count | None = None
    """Optional. Counts a run's messages across the three gesture topics, from 0."""

    @property
    def key(self) -> tuple[str, int | str]:
        """What tells this gesture from all others."""
        return self.run, self.id


class GestureEnded(Gesture):
    """The end of an announced gesture. Each announcement gets exactly one."""

    end_s: float
    """When it stopped, on the source's clock."""
    cycles: float
    """How many times the head went there and back."""
    amplitude_deg: float
    """The largest swing, peak to peak."""
    peak_speed_deg_s: float | None = None
    """Optional. The head's highest speed about the gesture's axis."""
    frequency_hz: float | None = None
    """Optional. Cycles a second."""
    first_direction: Direction | None = None
    """Optional. Where the first swing went: `up` or `down`, or the person's `left` or `right`."""


GESTURE_COLUMNS = (
    "id", "kind", "face_id", "start_s", "detected_s", "confidence",
    "end_s", "cycles", "amplitude_deg", "peak_speed_deg_s", "frequency_hz", "first_direction",
)  # fmt: skip


class FaceScores(Record):
    """How much one head's latest motion looks like each gesture. At 1 it is announced."""

    face_id: Whole
    """Whose motion."""
    nod: float
    """The detector's score for a nod, divided by its threshold."""
    shake: float
    """The same for a shake."""


class Scores(Message):
    """The detector's view of one frame, for display."""

    time_s: float
    """Seconds on the source's own clock."""
    faces: list[FaceScores]
    """Empty when nobody is seen."""


class Recapped(Record):
    """A gesture message that was sent earlier."""

    topic: str
    """The topic that it was sent on."""
    age_s: float
    """How long ago it was sent, by the sender's monotonic clock."""
    message: dict[str, Any]
    """The message itself."""


class Recap(Message):
    """A sender's recent gesture messages, so that a subscriber can fill a gap."""

    sent: Count
    """How many gesture messages this run has sent."""
    uptime_s: float
    """How long this run has lasted."""
    events: list[Recapped]
    """The latest of them, oldest first."""
