"""Whether headcue's ports are free."""

import socket
from collections.abc import Iterator, Set

from headcue.checks.findings import Finding, judge
from headcue.config.settings import Settings
from headcue.errors import UserError
from headcue.gateway.guard import check_exposure


def is_listening(host: str, port: int) -> bool:
    try:
        socket.create_connection((host, port), timeout=3).close()
    except OSError:
        return False
    return True


def check_ports(settings: Settings, running: Set[str]) -> Iterator[Finding]:
    """`running` names the services that are on the bus, and so hold their ports by right."""
    bus, gateway = settings.bus, settings.gateway
    wanted = {}
    if not running and not bus.key:
        for name, port in bus:
            remote = name.startswith("remote_")
            if name.endswith("_port") and (bus.keys or not remote):
                wanted[f"bus.{name}"] = (bus.remote_bind if remote else bus.bind, port)
    if "gateway" not in running:
        ports = {"gateway.port": gateway.port, "gateway.psi_port": gateway.psi_port}
        wanted |= {name: (str(gateway.bind), port) for name, port in ports.items() if port}
    faults = [
        f"{name} {port}: {cause}"
        for name, (address, port) in wanted.items()
        if (cause := _why_not(address, port))
    ]
    good = "headcue is running on its ports" if running else "The ports are free"
    remedy = "Stop the program that has it, or change that setting."
    yield judge("ports", not faults, "; ".join(faults) or good, remedy)
    try:
        check_exposure(gateway)
    except UserError as error:
        yield Finding("FAULT", "gateway", str(error))


def _why_not(address: str, port: int) -> str | None:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        socket.create_server((address.strip("*"), port), family=family).close()
    except OSError as error:
        return str(error.strerror).partition(" (")[0]
    return None
