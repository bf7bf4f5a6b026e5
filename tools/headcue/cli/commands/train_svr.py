"""`headcue train svr`."""

from pathlib import Path
from typing import Annotated

import typer

from headcue.cli.app import Config, Force, Hfov, Output, Sets, settings_from, train
from headcue.errors import needs_extra


@train.command()
def svr(
    folders: Annotated[
        list[Path],
        typer.Argument(
            metavar="FOLDER...",
            help="The BIWI database, unpacked, or photos for the default engine to pose.",
        ),
    ],
    output: Output,
    hfov: Hfov = None,
    force: Force = False,
    config: Config = None,
    sets: Sets = None,
) -> None:
    """Fit the dlib engine's regressors, from landmarks to angles."""
    from headcue.cli.progress import progress
    from headcue.files.model import model_kind
    from headcue.files.output import check_outputs, whole_file
    from headcue.formats.text import format_table
    from headcue.pose.dlib_engine.landmarks import Landmarker
    from headcue.pose.dlib_engine.svr import FORMAT
    from headcue.training.svr.datasets import list_images
    from headcue.training.svr.samples import collect

    with needs_extra("train", "Training the regressors"):
        from headcue.training.svr.search import train_svr

    settings = settings_from(config, sets, {"camera.hfov_deg": hfov})
    check_outputs((output, model_kind(FORMAT)), force=force, inputs=[settings.pose.dlib_predictor])
    pictures = list_images(folders, settings)
    landmarker = Landmarker(settings.pose.dlib_predictor)
    with whole_file(output) as draft:
        model, choices = train_svr(collect(progress(pictures, "Reading"), landmarker))
        model.save(draft)
    columns = ("Angle", "People", "Samples", "C", "Epsilon deg", "Error SD deg, people left out")
    print(format_table(columns, [[*map(str, row[:-1]), f"{row[-1]:.1f}"] for row in choices]))
    print(f"Wrote {output}. Use it with the setting pose.svr_model.")
