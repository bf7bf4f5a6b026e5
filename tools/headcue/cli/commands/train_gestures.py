"""`headcue train gestures`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from headcue.cli.app import Config, Force, Output, Sets, settings_from, train
from headcue.cli.commands.detect import DetectorOption
from headcue.cli.commands.score import CurveFile
from headcue.errors import UserError

MIN_GESTURES = 5


@train.command()
def gestures(
    folder: Annotated[
        Path, typer.Argument(help="Pose tables or videos, each named PERSON or PERSON_ANYTHING.")
    ],
    output: Output,
    labels: Annotated[
        Path | None, typer.Option(help="The folder of NAME.labels.csv or NAME.eaf, if not FOLDER.")
    ] = None,
    detector: DetectorOption = None,
    evaluate: Annotated[
        bool, typer.Option(help="Also fit without each person in turn, and score that person.")
    ] = True,
    plot: CurveFile = None,
    recall: Annotated[
        float, typer.Option(min=0.05, max=0.95, help="dtw: the recall at sensitivity 0.5.")
    ] = 0.4,
    steps: Annotated[
        int | None, typer.Option(min=1, help="learned: fewer than 800 is quicker, and worse.")
    ] = None,
    gyroscope: Annotated[
        Path | None, typer.Option(help="learned: ST's headphone recordings, to learn from too.")
    ] = None,
    force: Force = False,
    config: Config = None,
    sets: Sets = None,
) -> None:
    """Fit a nod and shake detector to labelled poses."""
    from headcue.cli.progress import progress
    from headcue.evaluation.labelled_files import labelled_files, skipped_notes
    from headcue.evaluation.plot import plot_precision_recall
    from headcue.evaluation.recordings import read_recording
    from headcue.files.model import model_kind
    from headcue.files.output import check_outputs, whole_file
    from headcue.formats.plot import PLOT, check_plot_name
    from headcue.nod.storage import FORMAT
    from headcue.nod.velocity import KINDS
    from headcue.training.gestures import recipes

    settings = settings_from(config, sets, {"nod.detector": detector and detector.value})
    files = labelled_files(folder, labels, annotated_first=True)
    inputs = [path for file in files for path in (file.path, file.label_path)]
    if sum(label.kind in KINDS for file in files for label in file.labels) < MIN_GESTURES:
        raise UserError(f"Fewer than {MIN_GESTURES} labels are of kind nod or shake. Label more.")
    evaluable = evaluate and len({file.person for file in files}) > 1
    check_plot_name(plot)
    if plot and not evaluable:
        raise UserError("--plot draws the figures of two or more people left out. Omit it.")
    check_outputs((output, model_kind(FORMAT)), (plot, PLOT), force=force, inputs=inputs)
    for note in skipped_notes(files, folder, labels):
        print(note)
    with whole_file(output) as draft:
        recordings = [read_recording(f, settings) for f in progress(files, "Reading", len(files))]
        for summary in (recording.summary for recording in recordings):
            if doubts := summary.notes(found_gestures=False):
                print(f"{summary.path}:", summary.describe(), *doubts)
        bar = partial(progress, label="Training")
        recipe: recipes.Recipe = (
            recipes.DtwRecipe(recordings, recall, bar)
            if settings.nod.detector == "dtw"
            else recipes.LearnedRecipe(steps, gyroscope, bar)
        )
        recipe.save(recordings, draft)
    print(f"Wrote {output}. Use it with --model, or the setting nod.model.", flush=True)
    if not evaluable:
        if evaluate:
            print("There are no figures: leaving one person out takes two or more people.")
        return
    reports = recipes.leave_one_person_out(recipe, recordings)
    for name, report in reports.items():
        print(f"\n{name}, each person left out in turn:\n", *report.lines(), sep="\n")
    if plot:
        curves = {k: {name: report.curve(k) for name, report in reports.items()} for k in KINDS}
        plot_precision_recall(plot, curves)
