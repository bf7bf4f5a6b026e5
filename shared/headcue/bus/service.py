"""What a service is: messages in, messages out, with no sockets, threads or clock of its own."""

from collections.abc import Iterable, Sequence, Set
from typing import Any, NamedTuple

from headcue.messages.base import Message
from headcue.messages.status import LastHeard
from headcue.messages.topics import TOPICS, Topic

Out = tuple[Topic[Any], Message]


class Now(NamedTuple):
    """`stamp` compares with messages' stamps. `steady_s` never steps: time-outs use it."""

    stamp: float
    steady_s: float


class Service:
    """`headcue.NAME.service.create(settings)` returns one, ready to work."""

    subscribes: Sequence[Topic[Any]] = ()
    """On the frames lane, a service gets only the newest message of each topic."""
    needs: Sequence[Topic[Any]] = ()
    """Those of `subscribes` whose silence starves it. `headcue status` names them."""
    publishes: Sequence[Topic[Any]] = ()
    tick_s: float | None = None
    """How often `tick` is called, if at all."""
    reads_at_ticks = False
    """If so, a message does not wake it, and is handled just before the next tick."""
    on_demand = False
    """If so, it drops its subscriptions while nobody subscribes to what it publishes."""

    wanted: Set[str] = frozenset(TOPICS)
    """Set by the runner: the topics that have a subscriber. Skip the work behind the others."""
    trouble: str | None = None
    """Set by the service: what keeps it from its work. It is logged, and shown in the status."""
    skipped = 0
    """Set by a source: how many frames it passed over for a newer one."""
    finished = False
    """Set by a source that has run out. The runner then stops."""
    detector: LastHeard | None = None
    """Set by the broker and the gateway, for their heartbeats."""

    def resting(self) -> bool:
        """While this holds, the runner drops the subscriptions that `needs` names."""
        return self.on_demand and not any(topic.name in self.wanted for topic in self.publishes)

    def unsubscribed(self) -> Sequence[Topic[Any]]:
        """Those of `subscribes` that it does not want at present."""
        return self.needs if self.resting() else ()

    def handle(self, topic: Topic[Any], message: Any) -> Iterable[Out]:
        """React to a validated message of one of the topics in `subscribes`."""
        return ()

    def tick(self, now: Now) -> Iterable[Out]:
        return ()

    def close(self) -> Iterable[Out]:
        """The input is over or the process is stopping: publish what is still owed."""
        return ()
