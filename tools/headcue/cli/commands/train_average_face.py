"""`headcue train average-face`."""

from pathlib import Path
from typing import Annotated

import typer

from headcue.cli.app import Config, Force, Output, Sets, settings_from, train
from headcue.errors import needs_extra


@train.command("average-face")
def average_face(
    neutral: Annotated[Path, typer.Argument(help="A folder of frontal portraits.")],
    smiling: Annotated[Path, typer.Argument(help="The same people, smiling.")],
    output: Output,
    force: Force = False,
    config: Config = None,
    sets: Sets = None,
) -> None:
    """Make the average face, which defines a pose of zero and plays the demo."""
    from headcue.cli.progress import progress
    from headcue.face.average import FORMAT, VERSION
    from headcue.face.networks.fetch import fetch_networks
    from headcue.files.model import model_kind, save_model
    from headcue.files.output import check_outputs
    from headcue.media.photos import list_photos

    with needs_extra("fit", "Training"):
        from headcue.training.average_face import train_average_face

    inputs = [photo for folder in (neutral, smiling) for photo in list_photos(folder)]
    check_outputs((output, model_kind(FORMAT)), force=force, inputs=inputs)
    networks = fetch_networks(settings_from(config, sets).pose.models_dir)
    photos = (progress(list_photos(folder), folder.name) for folder in (neutral, smiling))
    face = train_average_face(next(photos), next(photos), networks)
    save_model(output, FORMAT, VERSION, face._asdict())
