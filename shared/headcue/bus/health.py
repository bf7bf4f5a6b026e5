"""Heartbeats become a verdict on each service, and on the whole."""

from typing import NamedTuple

from headcue.messages.pose import Poses
from headcue.messages.status import Flow, Heartbeat
from headcue.messages.topics import TOPICS

SILENT_S = 2.0
"""A service, or an input, that says nothing for this long has stopped."""
FORGET_S = 60.0
"""After this long, a service that stopped is taken to have been removed."""
MAX_SERVICES = 100


class Verdict(NamedTuple):
    beat: Heartbeat
    state: str
    """`ok`, `idle`, `starved`, `trouble` or `stopped`."""
    reason: str

    @property
    def healthy(self) -> bool:
        return self.state in ("ok", "idle")


class Health:
    def __init__(self) -> None:
        self._latest: dict[str, tuple[float, Heartbeat]] = {}

    def note(self, beat: Heartbeat, steady_s: float) -> None:
        self._latest.pop(beat.run, None)
        self._latest[beat.run] = (steady_s, beat)
        if len(self._latest) > MAX_SERVICES:
            del self._latest[next(iter(self._latest))]

    def verdicts(self, steady_s: float) -> list[Verdict]:
        """One for each running copy of a service, and one for a service that lately stopped."""
        alive = [beat for at_s, beat in self._latest.values() if steady_s - at_s < SILENT_S]
        stopped = {
            beat.source: Verdict(beat, "stopped", f"no heartbeat for {steady_s - at_s:.0f} s")
            for at_s, beat in self._latest.values()
            if steady_s - at_s < FORGET_S and all(other.source != beat.source for other in alive)
        }
        verdicts = [*(_judge(beat, alive) for beat in alive), *stopped.values()]
        return sorted(verdicts, key=lambda verdict: _place(verdict.beat))


def summary(verdicts: list[Verdict]) -> str:
    """The fault furthest upstream, which starves the rest, in words."""
    if not verdicts:
        return "No service answers. Start them with `headcue run`, or check bus.host and the ports."
    for verdict in verdicts:
        if not verdict.healthy:
            words = {"trouble": "is in trouble", "stopped": "has stopped"}
            state = words.get(verdict.state, f"is {verdict.state}")
            return f"{verdict.beat.source} {state}: {verdict.reason}"
    if any(verdict.state == "idle" for verdict in verdicts) and not any(
        flow.rate_hz
        for verdict in verdicts
        for name, flow in verdict.beat.outputs.items()
        if name in TOPICS and TOPICS[name].model is Poses
    ):
        return "No poses flow, as nothing subscribes to them. Is nod running?"
    return "Data is flowing."


def is_flowing(beat: Heartbeat) -> bool:
    """A service's view of itself: it is at work, or nobody wants it to be."""
    if beat.outputs and not beat.inputs and not beat.idle:  # a source
        sources = [flow for name, flow in beat.outputs.items() if TOPICS[name].rate_hz]
        if any(map(_is_silent, sources)):
            return False
    return _judge(beat, []).healthy


def _is_silent(flow: Flow | None) -> bool:
    return flow is None or flow.idle_s is None or flow.idle_s > SILENT_S


def _judge(beat: Heartbeat, alive: list[Heartbeat]) -> Verdict:
    if beat.trouble:
        return Verdict(beat, "trouble", beat.trouble)
    if beat.idle:
        return Verdict(beat, "idle", "nothing asks for its work")
    for name in beat.needs:
        if _is_silent(beat.inputs.get(name)):
            senders = [other.source for other in alive if name in other.outputs]
            usual = TOPICS[name].sender if name in TOPICS else "its sender"
            cause = f"{senders[0]} sends none" if senders else f"{usual} is not running"
            return Verdict(beat, "starved", f"it gets no {name}, as {cause}.")
    return Verdict(beat, "ok", "")


def _place(beat: Heartbeat) -> tuple[int, str]:
    """Upstream first, which is the order of the topic table."""
    names = list(TOPICS)
    places = [names.index(name) for name in beat.outputs if name in TOPICS]
    return min(places, default=len(names) if beat.inputs else -1), beat.source
