"""`headcue train svr`."""

from pathlib import Path
from typing import Annotated

import typer

from headcue.cli.app import Config, Hfov, Output, Sets, settings_from, train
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
    config: Config = None,
    sets: Sets = None,
) -> None:
    """Fit the dlib engine's regressors, from landmarks to angles."""
    from headcue.cli.progress import progress
    from headcue.files.output import whole_file
    from headcue.pose.dlib_engine.landmarks import Landmarker
    from headcue.training.svr.datasets import list_images
    from headcue.training.svr.samples import collect

    with needs_extra("train", "Training the regressors"):
        from headcue.training.svr.search import train_svr

    settings = settings_from(config, sets, {"camera.hfov_deg": hfov})
    pictures = list_images(folders, settings)
    landmarker = Landmarker(settings.pose.dlib_predictor)
    with whole_file(output, [settings.pose.dlib_predictor]) as draft:
        model, choices = train_svr(collect(progress(pictures, "Reading"), landmarker))
        model.save(draft)
    print("| Angle | People | Samples | C | Epsilon | Error SD, people left out |")
    print("| --- | --- | --- | --- | --- | --- |")
    for angle, people, samples, cost, epsilon_deg, error_sd_deg in choices:
        print(f"| {angle} | {people} | {samples} | {cost} | {epsilon_deg}° | {error_sd_deg:.1f}° |")
    print(f"Wrote {output}. Use it with the setting pose.svr_model.")
