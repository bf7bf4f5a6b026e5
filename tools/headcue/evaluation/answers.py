"""Scoring answers: how often a question gets a reply that nobody gave, and one that they did."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from headcue.client.question import EARLY_S
from headcue.formats.events import Event
from headcue.formats.labels import Label
from headcue.formats.text import format_table
from headcue.nod.velocity import KINDS

WAIT_S, LEAST_LEFT_S = 5.0, 3.5
"""A question is asked, and waits, every five seconds while this much of a recording remains."""
BEFORE_S, AFTER_S = 0.5, 1.0
"""A label's reply is the first gesture taken from this long before it to this long after."""

_COLUMNS = (
    "answers",
    "waits",
    "false yes",
    "false reply",
    "labels",
    "taken",
    "opposite",
    "delay s",
)


@dataclass
class AnswerTally:
    false_replies: list[str | None] = field(default_factory=list)
    """For each wait that touches no labelled gesture: the kind of its reply, if it got one."""
    labels: int = 0
    opposite: int = 0
    delays_s: list[float] = field(default_factory=list)
    """For each label that was taken for what it is."""

    def add(
        self, events: Sequence[Event], labels: Sequence[Label], span_s: tuple[float, float]
    ) -> None:
        """One recording, which lasts for `span_s`."""
        taken = sorted((e.answer_s, e.start_s, e.kind) for e in events if e.answer_s is not None)
        gestures = sorted((x for x in labels if x.kind in KINDS), key=lambda x: x.start_s)
        for index in range(math.floor((span_s[1] - span_s[0] - LEAST_LEFT_S) / WAIT_S) + 1):
            asked_s = span_s[0] + index * WAIT_S
            if not any(x.start_s < asked_s + WAIT_S and asked_s < x.end_s for x in gestures):
                replies = (
                    kind
                    for answer_s, start_s, kind in taken
                    if start_s >= asked_s - EARLY_S and asked_s <= answer_s <= asked_s + WAIT_S
                )
                self.false_replies.append(next(replies, None))
        for label in gestures:
            self.labels += 1
            for reply in taken:
                answer_s, start_s, kind = reply
                if label.start_s - BEFORE_S <= answer_s <= label.end_s + AFTER_S:
                    self.opposite += kind != label.kind
                    self.delays_s += [answer_s - start_s] * (kind == label.kind)
                    taken.remove(reply)
                    break

    def cells(self) -> list[str]:
        waits = len(self.false_replies)
        counts = self.false_replies.count("nod"), waits - self.false_replies.count(None)
        shares = [f"{count} ({count / waits:.1%})" if waits else "-" for count in counts]
        delay = f"{statistics.median(self.delays_s):.2f}" if self.delays_s else "-"
        return [
            str(waits),
            *shares,
            *map(str, (self.labels, len(self.delays_s), self.opposite)),
            delay,
        ]


class AnswerReport:
    def __init__(self) -> None:
        self.overall = AnswerTally()
        self._rows: defaultdict[str, AnswerTally] = defaultdict(AnswerTally)

    def add(
        self,
        row: str,
        events: Sequence[Event],
        labels: Sequence[Label],
        span_s: tuple[float, float],
    ) -> None:
        for tally in (self._rows[row], self.overall):
            tally.add(events, labels, span_s)

    def lines(self) -> Iterator[str]:
        if not self._rows:
            return
        yield ""
        rows = [*sorted(self._rows.items()), ("everyone", self.overall)]
        yield from format_table(_COLUMNS, [[name, *t.cells()] for name, t in rows]).splitlines()
        yield f"Waits of {WAIT_S:g} s count only where no nod or shake is labelled."
