"""Choosing and running the check of one service."""

import contextlib
from collections.abc import Callable, Iterator

from headcue.broker import service as broker
from headcue.checks import edges, nod, pose
from headcue.checks.findings import Finding
from headcue.checks.ports import is_listening
from headcue.checks.probe import Probe
from headcue.config.settings import Settings
from headcue.errors import UserError
from headcue.messages.topics import POSE_LANDMARKS, POSE_TRACKER, TOPICS


def check_service(
    name: str, settings: Settings, patience_s: float, move: bool
) -> Iterator[Finding]:
    """If no broker is running, one is lent for the while."""
    checks: dict[str, Callable[[Probe], Iterator[Finding]]] = {
        "grabber": lambda probe: edges.check_grabber(probe, TOPICS[settings.camera.topic]),
        "pose": lambda probe: pose.check(probe, POSE_LANDMARKS),
        "tracker": lambda probe: pose.check(probe, POSE_TRACKER),
        "nod": lambda probe: nod.check(probe, TOPICS[settings.nod.input]),
        "actuator": lambda probe: edges.check_actuator(probe, move),
        "panorama": edges.check_panorama,
    }
    if name not in checks:
        raise UserError(f"There is no check for {name}. Choose from {', '.join(checks)}.")
    bus = settings.bus
    with contextlib.ExitStack() as held:
        if not bus.key and not is_listening(bus.host, bus.subscribe_port):
            held.callback(broker.create(settings).close)
        probe = held.enter_context(contextlib.closing(Probe(bus, patience_s)))
        yield from checks[name](probe)
