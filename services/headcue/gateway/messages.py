"""The gateway's own messages. None of them travels on the bus."""

from typing import Literal

from pydantic import ConfigDict

from headcue.messages.base import Message, Record
from headcue.messages.gesture import Gesture
from headcue.messages.pose import Face
from headcue.messages.status import Heartbeat
from headcue.messages.topics import ATTENTION, GESTURES, TOPICS

FACE_FOUND, FACE_LOST = "face.found", "face.lost"
GAP, HEALTH, REPLY = "gateway.gap", "gateway.health", "gateway.reply"

DEFAULT_EVENTS = frozenset({*(topic.name for topic in GESTURES), FACE_FOUND, FACE_LOST})
EVENTS = DEFAULT_EVENTS | {topic.name for topic in ATTENTION}
"""These are kept, so that a client can resume."""
STREAMS = frozenset(
    {HEALTH, *(t.name for t in TOPICS.values() if t.lane == "events" and t.rate_hz)}
)
"""Of these only the newest matter, and they are subscribed to on demand."""
PICTURES = frozenset(topic.name for topic in TOPICS.values() if topic.lane == "frames")


class FaceEvent(Message):
    """`face.found` or `face.lost`. It stems from the first or the last pose with that face."""

    face_id: int
    """As in poses and gestures."""
    time_s: float
    """Seconds on the source's own clock."""
    reason: Literal["out of sight", "no poses"] | None = None
    """For `face.lost`: whether the person went, or the camera or pose service did."""


class Gap(Message):
    """`gateway.gap`: events are missing here for good."""

    missed: int | None = None
    """How many, if that is known."""
    reason: str
    """Why, in words."""


class InView(Record):
    """Who is in view."""

    now: float
    """The gateway's clock, in UTC seconds."""
    seeing: bool
    """False while no poses arrive, when nothing can be said of who is there."""
    faces: list[Face]
    """The latest pose of each."""
    addressee: int | None = None
    """The `face_id` of the person who is near and faces the camera, if there is one."""


class PastGesture(Gesture):
    """An announcement, with what its end added."""

    began: float
    """When it began, in UTC seconds."""
    end_s: float | None = None
    """As in `gesture.ended`, and absent until then."""
    cycles: float | None = None
    """Likewise."""
    amplitude_deg: float | None = None
    """Likewise."""


class Past(InView):
    gestures: list[PastGesture]
    """Oldest first."""
    complete: bool
    """False if the gateway may not know of every gesture since that time."""


class ServiceHealth(Record):
    name: str
    state: str
    """`ok`, `idle`, `starved`, `trouble` or `stopped`."""
    reason: str
    """Why, in words."""
    heartbeat: Heartbeat


class WebhookHealth(Record):
    host: str
    """Only the host and port: the rest of a URL may be a secret."""
    delivered: int = 0
    dropped: int = 0
    error: str | None = None
    """Why the last attempt failed, if it did."""


class HealthReport(Message):
    """`/healthz`, and `gateway.health`."""

    healthy: bool
    summary: str
    """The fault furthest upstream, in words."""
    services: list[ServiceHealth]
    webhooks: list[WebhookHealth]
    clients: int
    """Open streams and waits."""
    poses: str
    """The topic that `gateway.input` names."""


class Body(Record):
    """Of a request. A misspelt field must not pass unnoticed."""

    model_config = ConfigDict(extra="forbid", defer_build=False)  # deferred, FastAPI warns


class RefusedError(Exception):
    """A request that cannot be met, with its HTTP status and the remedy in words."""

    def __init__(self, status: int, detail: str):
        super().__init__(detail)
        self.status, self.detail = status, detail
