"""`headcue train answers`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from headcue.cli.app import Config, Force, Output, Sets, settings_from, train
from headcue.cli.commands.score import Checked
from headcue.errors import needs_extra


@train.command()
def answers(
    folders: Annotated[
        list[Path],
        typer.Argument(help="Pose tables or videos of people who answer only where labelled."),
    ],
    output: Output,
    scenes: Annotated[int | None, typer.Option(min=1, help="Fewer is quicker, and worse.")] = None,
    checked: Checked = False,
    force: Force = False,
    config: Config = None,
    sets: Sets = None,
) -> None:
    """Make the model that tells an answer from other gestures, and score it on people left out."""
    from headcue.cli.progress import progress
    from headcue.dialogue.judge import Judge
    from headcue.dialogue.model import AnswerModel
    from headcue.evaluation.answers import AnswerReport
    from headcue.evaluation.labelled_files import Reading, files_with_any_labels
    from headcue.evaluation.recordings import read_recording, stretches_of
    from headcue.files.output import OutputKind, check_outputs, whole_file
    from headcue.nod import storage

    with needs_extra("fit", "Training"):
        from headcue.training.answers import fit

    settings = settings_from(config, sets)
    find = partial(files_with_any_labels, reading=Reading(checked=checked))
    files = [(folder, file) for folder in folders for file in find(folder)]
    kind = OutputKind("an answer model", lambda path: bool(AnswerModel.load(path)))
    check_outputs((output, kind), force=force, inputs=[file.path for _, file in files])
    recordings = [read_recording(f, settings) for _, f in progress(files, "Reading", len(files))]
    detector, bar = storage.load(settings.nod), partial(progress, label="Training")
    examples = list(fit.examples(stretches_of(recordings), detector, scenes or fit.SCENES, bar))
    with whole_file(output) as draft:
        draft.write_text(fit.fit(examples).model_dump_json(indent=2) + "\n", encoding="utf-8")
    print(f"Wrote {output}.", flush=True)
    folds = {fit.fold_of(file.person) for _, file in files}
    if len(folds) < 2:
        print("There are no figures: too few people to leave some out.")
        return
    models = {n: fit.fit([e for e in examples if fit.fold_of(e.person) != n]) for n in folds}
    report = AnswerReport()
    for folder, file in progress(files, "Scoring", len(files)):
        recording = read_recording(file, settings, Judge(models[fit.fold_of(file.person)]))
        report.add(folder.name, recording.judged, file.labels, recording.span_s)
    print("Each person by a model fitted without them:\n", *report.lines(), sep="\n")
    pairs = (f"{stated:.2f}: {true:.2f}" for stated, true in fit.calibration(examples, models))
    print(f"Stated probabilities, each with the true share of answers: {', '.join(pairs)}.")
