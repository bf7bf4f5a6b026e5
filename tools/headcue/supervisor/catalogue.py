"""Which services there are."""

import importlib
from collections.abc import Callable
from pathlib import Path

import headcue
from headcue.bus.service import Service
from headcue.config.settings import Settings
from headcue.errors import UserError

_UPSTREAM = ["grabber", "pose", "tracker", "nod", "attention"]


def service_names() -> list[str]:
    """Every package with a `service.py`, upstream first and the broker last."""
    found = {
        file.parent.name for root in headcue.__path__ for file in Path(root).glob("*/service.py")
    }
    found -= {"bus"}
    return [
        *(n for n in _UPSTREAM if n in found),
        *sorted(found - {*_UPSTREAM, "broker"}),
        "broker",
    ]


def check_names(names: list[str]) -> None:
    for name in set(names) - set(service_names()):
        raise UserError(f"There is no service {name}. Choose from {', '.join(service_names())}.")


def load_service(name: str) -> Callable[[Settings], Service]:
    """Import the service, and give the function that creates it."""
    check_names([name])
    module = importlib.import_module(f"headcue.{name}.service")
    create: Callable[[Settings], Service] = module.create
    return create
