"""`headcue panorama`."""

import time
import uuid
from typing import TYPE_CHECKING

import typer

from headcue.cli.app import Config, Sets, app, settings_from
from headcue.errors import UserError

if TYPE_CHECKING:
    from headcue.client import Client
    from headcue.messages.panorama import Action, PanoramaAnswer, PanoramaState

panorama = typer.Typer(help="Build a panorama from the robot's camera.", no_args_is_help=True)
app.add_typer(panorama, name="panorama")

SILENCE_S = 5.0
"""The service speaks twice a second, also while it saves."""


@panorama.command()
def start(config: Config = None, sets: Sets = None) -> None:
    """Take and store snapshots as the robot looks around, until `stop`."""
    print(_words(_command("start", config, sets)[0]))


@panorama.command()
def stop(config: Config = None, sets: Sets = None) -> None:
    """Take no more snapshots. `start` carries on with the same panorama."""
    print(_words(_command("stop", config, sets)[0]))


@panorama.command()
def save(config: Config = None, sets: Sets = None) -> None:
    """Stitch the snapshots so far into a new file, and print its path."""
    print(_command("save", config, sets)[1].file)


@panorama.command()
def reset(config: Config = None, sets: Sets = None) -> None:
    """Go on with an empty panorama. The old snapshots stay on disk."""
    print(_words(_command("reset", config, sets)[0]))


@panorama.command()
def status(config: Config = None, sets: Sets = None) -> None:
    """Print how far the panorama has come."""
    from headcue.client import Client

    with Client("panorama.state", settings_from(config, sets).bus) as client:
        print(_words(_next_state(client)))


def _command(
    action: "Action", config: Config, sets: Sets
) -> tuple["PanoramaState", "PanoramaAnswer"]:
    from headcue.client import Client
    from headcue.messages.panorama import PanoramaCommand

    with Client("panorama.state", settings_from(config, sets).bus) as client:
        _next_state(client)
        command = PanoramaCommand(stamp=time.time(), action=action, id=uuid.uuid4().hex)
        client.send("panorama.command", command)
        deadline_s = time.monotonic() + SILENCE_S
        while time.monotonic() < deadline_s:
            state = _next_state(client)
            for answer in state.answers:
                if answer.id == command.id:
                    if answer.refusal:
                        raise UserError(answer.refusal)
                    return state, answer
            if state.saving:
                deadline_s = time.monotonic() + SILENCE_S
    raise UserError("The panorama service did not answer. Try again.")


def _next_state(client: "Client") -> "PanoramaState":
    from headcue.messages.panorama import PanoramaState

    event = client.receive(SILENCE_S)
    if event is None or not isinstance(event.message, PanoramaState):
        raise UserError("No panorama service answers. Start one with `headcue run` or `demo`.")
    return event.message


def _words(state: "PanoramaState") -> str:
    doing = "Collecting" if state.collecting else "Not collecting"
    if not state.snapshots:
        return f"{doing}. No snapshots yet."
    seen = f"{state.coverage:.0%} of the sphere"
    return f"{doing}. Snapshots: {state.snapshots}, covering {seen}, in {state.folder}"
