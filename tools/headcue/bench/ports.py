"""A bus for a benchmark alone, so that it meets no running headcue."""

import socket
from contextlib import ExitStack

from headcue.config.bus import BusSettings


def free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        probes = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [probe.getsockname()[1] for probe in probes]


def free_bus() -> BusSettings:
    names = [name for name in BusSettings.model_fields if name.endswith("_port")]
    return BusSettings.model_validate(dict(zip(names, free_ports(len(names)), strict=True)))
