"""`headcue tune`."""

from typing import Annotated

import typer

from headcue.cli.app import Config, Sets, app, settings_from


@app.command()
def tune(
    sensitivity: Annotated[
        float | None, typer.Option(min=0, max=1, help="Higher finds more gestures, and more false.")
    ] = None,
    config: Config = None,
    sets: Sets = None,
) -> None:
    """Show or change the running detector's sensitivity."""
    from headcue.client import Client
    from headcue.client.commands import PendingCommand, current_state, send_command
    from headcue.errors import UserError
    from headcue.messages.topics import NOD_COMMAND, NOD_STATE

    if sensitivity is not None and not 0 <= sensitivity <= 1:  # NaN passes the option's limits
        raise UserError("Give a sensitivity from 0 to 1.")
    with Client(NOD_STATE, settings_from(config, sets).bus) as client:
        state = current_state(client, NOD_STATE)
        if sensitivity is not None:
            state = send_command(client, PendingCommand(NOD_COMMAND, {"sensitivity": sensitivity}))
    print(f"The sensitivity is {state.sensitivity:g}.")
    if sensitivity is not None:
        print(f"To keep it after a restart, set nod.sensitivity = {sensitivity:g}.")
