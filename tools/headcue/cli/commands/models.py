"""`headcue models`."""

from pathlib import Path
from typing import Annotated

import typer

from headcue.cli.app import Config, Sets, app, settings_from

models = typer.Typer(help="The face networks.", no_args_is_help=True)
app.add_typer(models, name="models")


@models.command()
def fetch(
    folder: Annotated[
        Path | None, typer.Option("--dir", help="Where to keep them (pose.models_dir).")
    ] = None,
    config: Config = None,
    sets: Sets = None,
) -> None:
    """Download the face networks ahead of their first use."""
    from headcue.face.networks.fetch import fetch_networks

    settings = settings_from(config, sets, {"pose.models_dir": folder})
    print(f"The face networks are in {fetch_networks(settings.pose.models_dir)}.")
