"""`headcue panorama`."""

from typing import TYPE_CHECKING

import typer

from headcue.cli.app import Config, Sets, app, settings_from

if TYPE_CHECKING:
    from headcue.messages.panorama import Action, PanoramaState

panorama = typer.Typer(help="Build a panorama from the robot's camera.", no_args_is_help=True)
app.add_typer(panorama, name="panorama")


@panorama.command()
def start(config: Config = None, sets: Sets = None) -> None:
    """Take and store snapshots as the robot looks around, until `stop`."""
    print(_words(_command("start", config, sets)))


@panorama.command()
def stop(config: Config = None, sets: Sets = None) -> None:
    """Take no more snapshots. `start` carries on with the same panorama."""
    print(_words(_command("stop", config, sets)))


@panorama.command()
def save(config: Config = None, sets: Sets = None) -> None:
    """Stitch the snapshots so far into a new file, and print its path."""
    (answer,) = _command("save", config, sets).answers
    print(answer.file)


@panorama.command()
def reset(config: Config = None, sets: Sets = None) -> None:
    """Go on with an empty panorama. The old snapshots stay on disk."""
    print(_words(_command("reset", config, sets)))


@panorama.command()
def status(config: Config = None, sets: Sets = None) -> None:
    """Print how far the panorama has come."""
    print(_words(_command(None, config, sets)))


def _command(action: "Action | None", config: Config, sets: Sets) -> "PanoramaState":
    """The state that confirms the action, with that answer alone. With no action, just a state."""
    from headcue.client import Client
    from headcue.client.commands import PendingCommand, current_state, send_command
    from headcue.messages.topics import PANORAMA_COMMAND, PANORAMA_STATE

    with Client(PANORAMA_STATE, settings_from(config, sets).bus) as client:
        state: PanoramaState = current_state(client, PANORAMA_STATE)
        if action:
            command = PendingCommand(PANORAMA_COMMAND, {"action": action})
            state = send_command(client, command)
            state.answers = [command.answer]
        return state


def _words(state: "PanoramaState") -> str:
    doing = "Collecting" if state.collecting else "Not collecting"
    if not state.snapshots:
        return f"{doing}. No snapshots yet."
    seen = f"{state.coverage:.0%} of the sphere"
    return f"{doing}. Snapshots: {state.snapshots}, covering {seen}, in {state.folder}"
