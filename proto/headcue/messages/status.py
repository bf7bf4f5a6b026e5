"""Health."""

from headcue.messages.base import Message, Origin, Record, Whole

SILENT_S = 2.0
"""A service, or an input, that sends nothing for this long has stopped."""


class Flow(Record):
    """Traffic on one topic, as one service sees it."""

    count: Whole
    """Messages since the service started."""
    rate_hz: float
    """Messages a second, lately."""
    idle_s: float | None = None
    """Time since the last message. Absent before the first."""
    age_ms: float | None = None
    """Recent mean time from `stamp` until the message was sent or received here."""
    dropped: Whole = 0
    """Messages that were lost on the way, or skipped for a newer one."""
    run: str | None = None
    """The `run` of the last message."""
    origin: Origin | None = None
    """The `origin` of the last message."""
    rivals: list[str] = []  # noqa: RUF012
    """Of an input: the names of other senders, whose messages are ignored."""

    @property
    def silent(self) -> bool:
        return self.idle_s is None or self.idle_s > SILENT_S


class LastHeard(Record):
    """A service's latest sign of life."""

    source: str
    """Its name."""
    run: str
    """Its `run`."""
    silent_s: float
    """How long ago that was."""


class Heartbeat(Message):
    """A service is alive. `source` is its name."""

    pid: Whole
    """Its process id."""
    idle: bool = False
    """True while it rests because nobody subscribes to its output."""
    trouble: str | None = None
    """What keeps it from its work, in words."""
    needs: list[str] = []  # noqa: RUF012
    """The input topics without which it can do nothing."""
    inputs: dict[str, Flow]
    """What it subscribes to, by topic."""
    outputs: dict[str, Flow]
    """What it publishes, by topic."""
    malformed: Whole = 0
    """Messages that it refused."""
    detector: LastHeard | None = None
    """From the broker and the gateway: the gesture detector, if it sends heartbeats or recaps."""

    def silent_needs(self) -> list[str]:
        return [name for name in self.needs if name not in self.inputs or self.inputs[name].silent]
