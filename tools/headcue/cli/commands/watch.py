"""`headcue status` and `listen`."""

import itertools
import sys
import time
from typing import TYPE_CHECKING, Annotated

import typer

from headcue.cli.app import Config, Sets, app, settings_from
from headcue.errors import UserError

if TYPE_CHECKING:
    from headcue.bus.health import Diagnosis
    from headcue.config.bus import BusSettings

GATHER_S = 1.2
"""Long enough for two heartbeats of every service."""


@app.command()
def status(
    service: Annotated[str | None, typer.Argument(help="Judge this service alone.")] = None,
    config: Config = None,
    sets: Sets = None,
) -> None:
    """Show each service's rate, age and drops, and name a starved stage. Fails if one is."""
    from headcue.bus.health import lacks_detector, summary

    bus = settings_from(config, sets).bus
    if not (everyone := _gather(bus)):
        raise UserError(_silence(bus))
    if not (
        diagnoses := [
            diagnosis for diagnosis in everyone if service in (None, diagnosis.beat.source)
        ]
    ):
        names = ", ".join(diagnosis.beat.source for diagnosis in everyone)
        raise UserError(f"{service} does not answer. Start it, or choose from {names}.")
    _print_table(diagnoses)
    if service is None and lacks_detector(diagnoses):
        print("There is no sign of a gesture detector. Start nod, unless your own replaces it.")
    _print_left_out(bus, diagnoses)
    print(summary(diagnoses))
    raise typer.Exit(0 if all(diagnosis.healthy for diagnosis in diagnoses) else 1)


def _gather(bus: "BusSettings") -> list["Diagnosis"]:
    from headcue.bus.health import Health
    from headcue.client import Client
    from headcue.messages.topics import HEARTBEAT

    health = Health()
    with Client(HEARTBEAT, bus) as client:
        end_s = time.monotonic() + GATHER_S
        while (left_s := end_s - time.monotonic()) > 0 and (event := client.receive(left_s)):
            health.note(event.message, time.monotonic())
    return health.diagnoses(time.monotonic())


def _print_left_out(bus: "BusSettings", diagnoses: list["Diagnosis"]) -> None:
    """Subscribes only to poses that flow already, so that no resting service is woken."""
    from headcue.client import Client
    from headcue.messages.pose import left_out_note
    from headcue.messages.topics import POSE_LANDMARKS

    flows = (diagnosis.beat.outputs.get(POSE_LANDMARKS.name) for diagnosis in diagnoses)
    if any(flow and not flow.silent for flow in flows):
        with Client(POSE_LANDMARKS, bus) as client:
            if (event := client.receive(GATHER_S)) and event.message.left_out:
                print(left_out_note(event.message.left_out))


def _silence(bus: "BusSettings") -> str:
    from headcue.bus.health import summary

    key = " The broker also needs bus.keys, with this key on its list." if bus.key else ""
    return summary([]) + key


def _print_table(diagnoses: list["Diagnosis"]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    numbers = [Column(name, justify="right") for name in ("Hz", "age ms", "dropped", "malformed")]
    table = Table("service", "state", "topic", *numbers, box=None, pad_edge=False)
    for beat, state, _ in diagnoses:
        flows = [(f"<- {name}", beat.inputs[name]) for name in beat.needs if name in beat.inputs]
        flows += [(f"-> {name}", flow) for name, flow in beat.outputs.items() if flow.count]
        rows = [
            (
                name,
                f"{f.rate_hz:.1f}",
                "" if f.age_ms is None else f"{f.age_ms:.1f}",
                f"{f.dropped}",
            )
            for name, f in flows
        ] or [("", "", "", "")]
        table.add_row(beat.source, state, *rows[0], str(beat.malformed))
        for row in rows[1:]:
            table.add_row("", "", *row)
    Console(markup=False, emoji=False, highlight=False).print(table)


@app.command()
def listen(
    topics: Annotated[
        list[str] | None, typer.Argument(help="Topics, or their beginnings. By default, gesture.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print gestures as JSON too.")] = False,
    count: Annotated[int | None, typer.Option(min=1, help="Stop after this many.")] = None,
    config: Config = None,
    sets: Sets = None,
) -> None:
    """Print messages from the bus, one a line."""
    from headcue.cli.events import print_json, print_words
    from headcue.client import Client

    bus = settings_from(config, sets).bus
    with Client(topics or "gesture.", bus) as client:
        first = client.receive(GATHER_S)
        if not first and not _gather(bus):
            print(f"headcue: {_silence(bus)} Still listening.", file=sys.stderr)
        for event in itertools.islice(itertools.chain(filter(None, [first]), client), count):
            (print_json if as_json else print_words)(event)
