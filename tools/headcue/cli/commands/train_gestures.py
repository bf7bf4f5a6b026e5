"""`headcue train gestures`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from headcue.cli.app import Config, Force, Output, Sets, settings_from, train
from headcue.cli.commands.detect import DetectorOption
from headcue.cli.commands.score import Checked, CurveFile, PeopleFile, Tiers, Values, reading_from
from headcue.errors import UserError, needs_extra

if TYPE_CHECKING:
    from headcue.evaluation.recordings import Recording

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
    tiers: Tiers = None,
    values: Values = None,
    people: PeopleFile = None,
    checked: Checked = False,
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
    from headcue.evaluation.labelled_files import (
        ignored_notes,
        labelled_files,
        skipped_notes,
        unused_tier_notes,
    )
    from headcue.evaluation.recordings import people_in, read_recording
    from headcue.files.model import model_kind
    from headcue.files.output import check_outputs, whole_file
    from headcue.formats.plot import PLOT, check_plot_name
    from headcue.nod.storage import FORMAT
    from headcue.nod.velocity import KINDS

    with needs_extra("fit", "Training"):
        from headcue.training.gestures import recipes

    settings = settings_from(config, sets, {"nod.detector": detector and detector.value})
    reading = reading_from(tiers, values, people, checked)
    files = labelled_files(folder, labels, annotated_first=True, reading=reading)
    read = [file.annotations for file in files]
    for note in ignored_notes(read) + unused_tier_notes(read, reading) + reading.people.notes():
        print(note)
    inputs = [path for file in files for path in (file.path, file.label_path)]
    if sum(label.kind in KINDS for file in files for label in file.labels) < MIN_GESTURES:
        raise UserError(f"Fewer than {MIN_GESTURES} labels are of kind nod or shake. Label more.")
    check_plot_name(plot)
    check_outputs((output, model_kind(FORMAT)), (plot, PLOT), force=force, inputs=inputs)
    for note in skipped_notes(files, folder, labels, people=people):
        print(note)
    with whole_file(output) as draft:
        recordings = [read_recording(f, settings) for f in progress(files, "Reading", len(files))]
        for summary in (recording.summary for recording in recordings):
            if doubts := summary.notes(found_gestures=False):
                print(f"{summary.path}:", summary.describe(), *doubts)
        print(*_grouping(recordings), sep="\n", flush=True)
        evaluable = evaluate and len(people_in(recordings)) > 1
        if plot and not evaluable:
            raise UserError("--plot draws the figures of two or more people left out. Omit it.")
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
        from headcue.evaluation.plot import plot_precision_recall

        plot_precision_recall(plot, curves)


def _grouping(recordings: Sequence["Recording"]) -> Iterator[str]:
    files = defaultdict(list)
    for recording in recordings:
        for person in sorted({part.person for part in recording.parts}):
            files[person].append(recording.summary.path.name)
    yield "People, each with the files that are left out together (--people changes this):"
    for person, names in sorted(files.items()):
        yield f"  {person}: {', '.join(names)}"
