"""`headcue mode` and `headcue robot`."""

import time
from collections.abc import Mapping
from contextlib import closing
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from headcue.cli.app import Config, Sets, app, settings_from
from headcue.cli.commands.run import Mode, Modes, Seconds, SourceOption, Without, run
from headcue.errors import UserError

if TYPE_CHECKING:
    from headcue.config.settings import Settings
    from headcue.messages.robot import RobotState

robot = typer.Typer(help="Command, stop or check the robot's head.", no_args_is_help=True)
app.add_typer(robot, name="robot")

Amplitude = Annotated[float | None, typer.Option(metavar="DEG", help="The swing, peak to peak.")]
Address = Annotated[str | None, typer.Option(help="HOST or HOST:PORT of the robot.")]
Cycles = Annotated[int | None, typer.Option(help="How many times there and back.")]

QUICK_S = 0.3
"""How long a stop waits for the bus before it also writes the stop file."""
LISTEN_S = 1.0
"""How long the check listens for a running actuator."""


def _state(settings: "Settings") -> "RobotState":
    from headcue.client import Client
    from headcue.client.commands import current_state
    from headcue.messages.topics import ROBOT_STATE

    with Client(ROBOT_STATE, settings.bus) as client:
        return cast("RobotState", current_state(client, ROBOT_STATE))


def _command(settings: "Settings", patience_s: float | None = None, **fields: Any) -> "RobotState":
    """The state that confirms the command."""
    from pydantic import ValidationError

    from headcue.client import Client
    from headcue.client.commands import ANSWER_S, PendingCommand, current_state, send_command
    from headcue.messages.topics import ROBOT_COMMAND, ROBOT_STATE

    try:
        command = PendingCommand(ROBOT_COMMAND, fields, patience_s=patience_s or ANSWER_S)
    except ValidationError as error:
        first = error.errors()[0]
        name = "".join(map(str, first["loc"])) or "command"
        raise UserError(f"Bad {name}: {first['msg']}. See --help.") from None
    with Client(ROBOT_STATE, settings.bus) as client:
        if command.message.action != "stop":
            current_state(client, ROBOT_STATE)  # names a missing actuator
        return cast("RobotState", send_command(client, command))


@app.command()
def mode(
    new: Annotated[Mode | None, typer.Argument(help="Without it, the mode is printed.")] = None,
    config: Config = None,
    sets: Sets = None,
) -> None:
    """Switch what the running robot does about the person."""
    settings = settings_from(config, sets)
    state = _command(settings, action="mode", mode=new.value) if new else _state(settings)
    print(state.mode + (" (stopped until `headcue robot release`)" if state.stopped else ""))


@robot.command()
def nod(
    amplitude: Amplitude = None, cycles: Cycles = None, config: Config = None, sets: Sets = None
) -> None:
    """Nod."""
    _command(settings_from(config, sets), action="nod", amplitude_deg=amplitude, cycles=cycles)


@robot.command()
def shake(
    amplitude: Amplitude = None, cycles: Cycles = None, config: Config = None, sets: Sets = None
) -> None:
    """Shake the head."""
    _command(settings_from(config, sets), action="shake", amplitude_deg=amplitude, cycles=cycles)


@robot.command()
def look(
    pan: Annotated[float | None, typer.Option(metavar="DEG", help="Positive to its left.")] = None,
    tilt: Annotated[float | None, typer.Option(metavar="DEG", help="Positive down.")] = None,
    face: Annotated[
        int | None, typer.Option(metavar="ID", help="Stay on this face, in place of angles.")
    ] = None,
    hold: Annotated[float | None, typer.Option(metavar="S", help="Turn back after this.")] = None,
    speed: Annotated[float | None, typer.Option(metavar="DEG/S", help="By default, 60.")] = None,
    config: Config = None,
    sets: Sets = None,
) -> None:
    """Turn to angles or a face, and stay until `home`, another look or a change of mode."""
    if (pan is None and tilt is None) == (face is None):
        raise UserError("A look needs one goal. Give --pan, --tilt or both, or else --face.")
    goal = {"pan_deg": pan, "tilt_deg": tilt, "face_id": face}
    _command(
        settings_from(config, sets), None, action="look", hold_s=hold, speed_deg_s=speed, **goal
    )


@robot.command()
def home(config: Config = None, sets: Sets = None) -> None:
    """End a look, and ease home or back to the person."""
    _command(settings_from(config, sets), action="home")


@robot.command()
def centre(config: Config = None, sets: Sets = None) -> None:
    """Take the person's present head pose as the one that puts the robot at home."""
    _command(settings_from(config, sets), action="centre")


@robot.command()
def stop(config: Config = None, sets: Sets = None) -> None:
    """Hold the head still until `release`, across restarts too."""
    from headcue.actuator.safety.stop_latch import StopLatch
    from headcue.client.commands import NotSentError, UnconfirmedError

    settings = settings_from(config, sets)
    try:
        _command(settings, action="stop", patience_s=QUICK_S)
    except (NotSentError, UnconfirmedError):
        latch = StopLatch(settings.actuator)
        try:
            latch.stop(time.time())  # needs no broker, but nothing confirms it
            fallback = f"Only an actuator whose state folder is {latch.path.parent} will hold."
        except UserError:
            fallback = f"Nor can {latch.path} be written."
        try:
            _command(settings, action="stop")
        except (NotSentError, UnconfirmedError):
            raise UserError(
                "No actuator answers, so the stop is NOT confirmed and the robot may still move. "
                f"Use the robot's own stop. {fallback}"
            ) from None
    print("The robot is stopped until `headcue robot release`.")


@robot.command()
def release(config: Config = None, sets: Sets = None) -> None:
    """Let a stopped robot move again."""
    from headcue.actuator.safety.stop_latch import StopLatch
    from headcue.client.commands import NotSentError, UnconfirmedError

    settings = settings_from(config, sets)
    latch = StopLatch(settings.actuator)
    stopped_here = latch.stopped
    latch.release()
    try:
        _command(settings, action="release")
    except (NotSentError, UnconfirmedError):
        if not stopped_here:
            raise
        print(f"No actuator answers. The stop in {latch.path.parent} is released.")
    else:
        print("The robot is released.")


@robot.command()
def reachy_mini(
    address: Address = None,
    source: SourceOption = None,
    mode: Modes = Mode.NOD_BACK,
    without: Without = None,
    seconds: Seconds = None,
    config: Config = None,
    sets: Sets = None,
) -> None:
    """Wake a Reachy Mini, take its camera if this machine has it, and run every service."""
    from headcue.cli.robot.reachy_mini import ready

    flags = {"actuator.address": address, "camera.source": source}
    given = ["actuator.robot=reachy-mini", *(sets or ()), *_as_sets(flags)]
    with ready(settings_from(config, given), lambda line: print(line, flush=True)) as found:
        given += _as_sets(found)
        run(mode=mode, without=without, seconds=seconds, config=config, sets=given)


def _as_sets(values: Mapping[str, object]) -> list[str]:
    return [f"{name}={value}" for name, value in values.items() if value is not None]


@robot.command()
def check(
    profile: Annotated[
        str | None, typer.Argument(help="A shipped profile or a file. By default, actuator.robot.")
    ] = None,
    address: Address = None,
    config: Config = None,
    sets: Sets = None,
) -> None:
    """Move slowly left, right, down and up, and compare the read-back. Run it first."""
    from headcue.cli.robot.check import check
    from headcue.cli.robot.local_actuator import LocalActuator
    from headcue.client import Client
    from headcue.messages.topics import ROBOT_FRAME, ROBOT_STATE

    settings = settings_from(config, sets, {"actuator.robot": profile, "actuator.address": address})
    with Client(ROBOT_STATE, settings.bus) as states:
        if states.receive(LISTEN_S):
            raise UserError(
                "An actuator is running, and the check needs the robot to itself. End it, or use "
                "`headcue run --without actuator`."
            )
    with (
        Client(ROBOT_FRAME, settings.bus) as frames,
        closing(LocalActuator(frames, settings)) as actuator,
    ):
        for line in check(actuator):
            print(line, flush=True)
