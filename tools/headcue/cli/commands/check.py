"""`headcue check`."""

from typing import Annotated

import typer

from headcue.cli.app import Config, Sets, app, settings_from


@app.command()
def check(
    service: Annotated[
        str, typer.Argument(help="grabber, pose, tracker, nod, actuator or panorama.")
    ],
    wait: Annotated[
        float, typer.Option(min=0.1, max=600, help="Seconds to wait for the service to answer.")
    ] = 10,
    move: Annotated[bool, typer.Option("--move", help="Let it turn a real robot's head.")] = False,
    config: Config = None,
    sets: Sets = None,
) -> None:
    """Give a running replacement known input, and report wrong fields, signs, stamps or rates."""
    from headcue.checks.findings import report
    from headcue.checks.replacement import check_service

    raise typer.Exit(report(check_service(service, settings_from(config, sets), wait, move)))
