"""`headcue run`, `demo` and `serve`."""

import errno
import gc
import logging
import sys
import time
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from headcue.cli.app import Config, Hfov, Sets, app, settings_from

if TYPE_CHECKING:
    from headcue.config.settings import Settings


class Mode(StrEnum):
    OFF = "off"
    NOD_BACK = "nod-back"
    IMITATE = "imitate"
    FOLLOW = "follow"
    FOLLOW_NOD_BACK = "follow-nod-back"


SourceOption = Annotated[
    str | None,
    typer.Option(
        help="A camera's index or path, auto, a URL, ros2:/TOPIC, a video, a folder of images, or "
        "demo. `ps` shows this, so give a URL with a password in HEADCUE_CAMERA__SOURCE."
    ),
]
Loop = Annotated[bool, typer.Option("--loop", help="Start a file again at its end.")]
Modes = Annotated[Mode | None, typer.Option("--mode", help="What the robot does.")]
Engine = Annotated[str | None, typer.Option(metavar="mesh|dlib", help="How poses are found.")]
Detector = Annotated[str | None, typer.Option(metavar="learned|dtw", help="How nods are found.")]
Without = Annotated[
    list[str] | None,
    typer.Option(metavar="SERVICE", help="Leave a service out, to run your own. Repeatable."),
]
Seconds = Annotated[float | None, typer.Option(min=0, help="Stop after this long.")]


@app.command()
def run(
    source: SourceOption = None,
    loop: Loop = False,
    mode: Modes = None,
    hfov: Hfov = None,
    engine: Engine = None,
    detector: Detector = None,
    without: Without = None,
    seconds: Seconds = None,
    config: Config = None,
    sets: Sets = None,
) -> None:
    """Run every service, and print the gestures. Ctrl-C stops them all."""
    flags = {
        "camera.source": source,
        "camera.loop": loop or None,
        "camera.hfov_deg": hfov,
        "actuator.mode": mode and mode.value,
        "pose.engine": engine,
        "nod.detector": detector,
    }
    _supervise(settings_from(config, sets, flags), without or [], seconds)


@app.command()
def demo(
    mode: Modes = Mode.NOD_BACK,
    without: Without = None,
    seconds: Seconds = None,
    config: Config = None,
    sets: Sets = None,
) -> None:
    """Run everything on a synthetic person and a virtual robot."""
    from platformdirs import user_cache_path

    # Apart from the user's own panoramas, and new each time: a used folder would be resumed.
    panoramas = user_cache_path("headcue") / "demo" / time.strftime("%Y%m%d-%H%M%S")
    flags = {
        "camera.source": "demo",
        "actuator.mode": mode and mode.value,
        "actuator.robot": "virtual",  # whatever the settings file says
        "actuator.input": "pose.tracker",
        "panorama.autostart": mode == Mode.IMITATE or None,
        "panorama.folder": None if settings_from(config, sets).panorama.folder else panoramas,
    }
    _supervise(settings_from(config, sets, flags), without or [], seconds)


@app.command()
def serve(
    service: Annotated[str, typer.Argument(help="broker, grabber, pose, nod, tracker, ...")],
    source: SourceOption = None,
    loop: Loop = False,
    config: Config = None,
    sets: Sets = None,
    health_file: Annotated[
        Path | None, typer.Option(help="A file to touch twice a second while data flows.")
    ] = None,
    watchdog: Annotated[
        float | None,
        typer.Option(min=1, max=86400, metavar="SECONDS", help="Exit if stuck for this long."),
    ] = None,
    supervised: Annotated[bool, typer.Option("--supervised", hidden=True)] = False,
) -> None:
    """Run one service."""
    from headcue.supervisor.control import ControlPipe

    control = ControlPipe() if supervised else None
    gc.disable()  # importing makes many objects and no garbage
    from headcue.arrays import Interpreted
    from headcue.bus.runner import Runner
    from headcue.supervisor.catalogue import load_service

    settings = settings_from(config, sets, {"camera.source": source, "camera.loop": loop or None})
    logging.basicConfig(format=f"{service.replace('%', '')}: %(message)s", force=True)
    logging.getLogger().setLevel(logging.WARNING)  # a fork has the supervisor's
    Interpreted.chosen = True  # samples come one at a time, and a compiler takes 60 MB
    create = load_service(service)
    gc.freeze()
    gc.enable()
    run_id = control.await_start() if control else None
    created = create(settings)
    gc.freeze()  # a collection that walked every imported module would hold up a frame
    runner = Runner(service, created, settings.bus, health_file, watchdog, run_id)
    if not supervised:
        _report(print, f"{service} is ready.", flush=True)
    runner.run()


def _supervise(settings: "Settings", without: list[str], seconds: float | None) -> None:
    from headcue.actuator.safety.saved_mode import SavedMode
    from headcue.cli.events import print_words
    from headcue.face.networks.fetch import fetch_networks
    from headcue.supervisor.catalogue import check_names, service_names
    from headcue.supervisor.stack import Stack

    check_names(without)
    names = [name for name in service_names() if name not in without]
    if {"pose", "tracker"} & set(names):
        fetch_networks(settings.pose.models_dir)  # once, not by each service
    level = logging.INFO if sys.stderr.isatty() else logging.WARNING
    logging.basicConfig(format="headcue: %(message)s", level=level)
    stack = Stack(
        names,
        settings,
        show=lambda event: _report(print_words, event),
        announce=lambda: _report(print, _greeting(settings, names), flush=True),
    )
    saved_mode = SavedMode(settings.actuator)
    if "actuator" in names:
        saved_mode.expire()  # of a run that crashed, only an `off` is inherited
    status = stack.run(seconds)
    if "actuator" in names and status == 0:
        saved_mode.forget()
    raise typer.Exit(status)


def _greeting(settings: "Settings", names: list[str]) -> str:
    bus = settings.bus
    port = bus.ports("events", remote=bool(bus.key))[1]
    lines = [f"Gestures are published at tcp://{bus.host}:{port}. Ctrl-C stops."]
    if "broker" in names and bus.keys:
        lines.append(f"Machines with a key subscribe at port {bus.remote_subscribe_port}.")
    if "gateway" in names:
        lines.append(f"The dashboard is at {settings.gateway.dashboard_url}")
    if "panorama" in names and settings.panorama.autostart:
        lines.append("A panorama is being collected. `headcue panorama save` stitches it.")
    return "\n".join(lines)


def _report(write: Callable[..., None], *what: object, **how: object) -> None:
    """A log on a full disk loses lines, and stops nothing."""
    try:
        write(*what, **how)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
