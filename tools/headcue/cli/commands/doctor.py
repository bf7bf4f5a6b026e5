"""`headcue doctor`."""

from typing import Annotated

import typer

from headcue.cli.app import Config, Sets, app, settings_from
from headcue.cli.commands.run import Engine, SourceOption


@app.command()
def doctor(
    source: SourceOption = None,
    engine: Engine = None,
    seconds: Annotated[float, typer.Option(min=1, max=600, help="How long to watch.")] = 4,
    config: Config = None,
    sets: Sets = None,
) -> None:
    """Check the ports, models, camera, frame rate, face size and jitter, and say what to change."""
    from headcue.checks.doctor import examine
    from headcue.checks.findings import report

    settings = settings_from(config, sets, {"camera.source": source, "pose.engine": engine})
    print("Face the camera as you would in use, and hold still.", flush=True)
    raise typer.Exit(report(examine(settings, seconds)))
