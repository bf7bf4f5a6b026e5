"""Heartbeats become a diagnosis of each service, and of the whole."""

from typing import NamedTuple

from headcue.bus.detector_monitor import DetectorMonitor
from headcue.messages.pose import Poses
from headcue.messages.status import SILENT_S, Flow, Heartbeat
from headcue.messages.topics import CAMERA_FRAME, GESTURES, GRABBER_STATE, TOPICS

FORGET_S = 60.0
"""After this long, a stopped service that nothing needs is taken to have been removed."""
MAX_SERVICES = 100


class Diagnosis(NamedTuple):
    beat: Heartbeat
    state: str
    """`ok`, `idle`, `starved`, `trouble` or `stopped`."""
    reason: str

    @property
    def healthy(self) -> bool:
        return self.state in ("ok", "idle")


class Health:
    def __init__(self) -> None:
        self.detector = DetectorMonitor()
        self._latest: dict[str, tuple[float, Heartbeat]] = {}

    def note(self, beat: Heartbeat, steady_s: float) -> None:
        self.detector.note(beat, steady_s)
        self._latest.pop(beat.run, None)
        self._latest[beat.run] = (steady_s, beat)
        if len(self._latest) > MAX_SERVICES:
            del self._latest[next(iter(self._latest))]

    def diagnoses(self, steady_s: float) -> list[Diagnosis]:
        """One for each running copy of a service, and one for a service that is missed."""
        alive = [beat for at_s, beat in self._latest.values() if steady_s - at_s < SILENT_S]
        stopped = {
            beat.source: _stopped(beat, steady_s - at_s)
            for at_s, beat in self._latest.values()
            if _is_missed(beat, steady_s - at_s, alive)
        }
        if (last := self.detector.last_heard(steady_s)) and last.silent_s >= SILENT_S:
            outputs = {topic.name: Flow(count=0, rate_hz=0) for topic in GESTURES}
            beat = Heartbeat(
                source=last.source, run=last.run, stamp=0, pid=0, inputs={}, outputs=outputs
            )
            _, beat = self._latest.get(last.run, (0, beat))
            if all(other.run != last.run for other in alive):
                stopped[last.source] = _stopped(beat, last.silent_s)
        diagnoses = [*(_judge(beat, alive) for beat in alive), *stopped.values()]
        return sorted(diagnoses, key=lambda diagnosis: _place(diagnosis.beat))


def summary(diagnoses: list[Diagnosis]) -> str:
    """The fault furthest upstream, which starves the rest, in words."""
    if not diagnoses:
        return "No service answers. Start them with `headcue run`, or check bus.host and the ports."
    for diagnosis in diagnoses:
        if not diagnosis.healthy:
            words = {"trouble": "is in trouble", "stopped": "has stopped"}
            state = words.get(diagnosis.state, f"is {diagnosis.state}")
            return f"{diagnosis.beat.source} {state}: {diagnosis.reason}"
    if any(diagnosis.state == "idle" for diagnosis in diagnoses) and not any(
        flow.rate_hz
        for diagnosis in diagnoses
        for name, flow in (*diagnosis.beat.inputs.items(), *diagnosis.beat.outputs.items())
        if name in TOPICS and TOPICS[name].model is Poses
    ):
        return "No poses flow, as nothing subscribes to them. Is nod running?"
    return "Data is flowing."


def lacks_detector(diagnoses: list[Diagnosis]) -> bool:
    """Whether nothing shows that a gesture detector runs. One without heartbeats still may."""
    beats = [diagnosis.beat for diagnosis in diagnoses]
    return not any(
        topic.name in beat.outputs or (topic.name in beat.inputs and beat.inputs[topic.name].count)
        for beat in beats
        for topic in GESTURES
    )


def is_flowing(beat: Heartbeat) -> bool:
    """A service's view of itself: it is at work, or nobody wants it to be."""
    if (CAMERA_FRAME.name in beat.outputs or not beat.inputs) and not beat.idle:  # a source
        outputs = beat.outputs.items()
        sources = [f for name, f in outputs if TOPICS[name].rate_hz and name != GRABBER_STATE.name]
        if any(flow.silent for flow in sources):
            return False
    return _judge(beat, []).healthy


def two_senders(topic: str, rivals: list[str]) -> str:
    return (
        f"{topic} has a second sender, which is ignored: {', '.join(rivals)}. "
        "Stop the one that you do not want."
    )


def _stopped(beat: Heartbeat, silent_s: float) -> Diagnosis:
    return Diagnosis(beat, "stopped", f"no heartbeat for {silent_s:.0f} s")


def _is_missed(beat: Heartbeat, silent_s: float, alive: list[Heartbeat]) -> bool:
    """Whether a service has stopped and nothing stands in for it. Detectors are judged apart."""
    if beat.origin == "replay" or any(topic.name in beat.outputs for topic in GESTURES):
        return False
    if any(other.source == beat.source for other in alive):
        return False
    if any(name in beat.outputs for other in alive for name in other.silent_needs()):
        return True
    replaced = any(
        name in beat.outputs and not flow.silent and flow.run not in (None, beat.run)
        for other in alive
        for name, flow in other.inputs.items()
    )
    return silent_s < FORGET_S and not replaced


def _judge(beat: Heartbeat, alive: list[Heartbeat]) -> Diagnosis:
    if beat.trouble:
        return Diagnosis(beat, "trouble", beat.trouble)
    for name, flow in beat.inputs.items():
        if flow.rivals:
            return Diagnosis(beat, "trouble", two_senders(name, flow.rivals))
    if beat.idle:
        return Diagnosis(beat, "idle", "nothing asks for its work")
    for name in beat.silent_needs():
        senders = [other.source for other in alive if name in other.outputs]
        usual = TOPICS[name].sender if name in TOPICS else "its sender"
        cause = f"{senders[0]} sends none" if senders else f"{usual} is not running"
        return Diagnosis(beat, "starved", f"it gets no {name}, as {cause}.")
    return Diagnosis(beat, "ok", "")


def _place(beat: Heartbeat) -> tuple[int, str]:
    """Upstream first: the broker and the gateway, and then the order of the topic table."""
    names = list(TOPICS)
    places = [names.index(name) for name in beat.outputs if name in TOPICS]
    return min(places, default=len(names) if beat.needs else -1), beat.source
