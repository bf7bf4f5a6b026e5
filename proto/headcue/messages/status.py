"""Health."""

from headcue.messages.base import Message, Record, Whole


class Flow(Record):
    """Traffic on one topic, as one service sees it."""

    count: Whole
    """Messages since the service started."""
    rate_hz: float
    """Messages a second, lately."""
    idle_s: float | None = None
    """Time since the last message. Absent before the first."""
    age_ms: float | None = None
    """Mean time from `stamp` to the message's passing here, lately."""
    dropped: Whole = 0
    """Messages that were lost on the way, or skipped for a newer one."""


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
