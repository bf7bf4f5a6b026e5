"""`headcue score`."""

from pathlib import Path
from typing import Annotated

import typer

from headcue.cli.app import Config, Force, Sets, app, settings_from
from headcue.cli.commands.detect import DetectorOption, ModelFile, Sensitivity, detector_flags
from headcue.errors import UserError

CurveFile = Annotated[
    Path | None, typer.Option("--plot", metavar="FILE", help="Draw precision against recall.")
]


@app.command()
def score(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="INPUT",
            help="Events from `headcue detect`, or poses or video to detect in; or a folder.",
        ),
    ],
    labels: Annotated[
        Path | None,
        typer.Argument(help="Labels, or a folder of NAME.labels.csv or NAME.eaf, if elsewhere."),
    ] = None,
    detector: DetectorOption = None,
    sensitivity: Sensitivity = None,
    model: ModelFile = None,
    plot: CurveFile = None,
    unlabelled: Annotated[
        bool, typer.Option("--unlabelled", help="Nobody answers in files that have no labels.")
    ] = False,
    force: Force = False,
    config: Config = None,
    sets: Sets = None,
) -> None:
    """Compare gestures and answers with labels, for each person and overall."""
    from headcue.cli.progress import progress
    from headcue.dialogue.judge import Judge
    from headcue.evaluation.answers import AnswerReport
    from headcue.evaluation.labelled_files import (
        files_with_any_labels,
        labelled_files,
        skipped_notes,
    )
    from headcue.evaluation.recordings import read_recording
    from headcue.evaluation.report import SENSITIVITIES, Report, add_scores, report_events
    from headcue.files.output import check_outputs
    from headcue.files.table import has_columns
    from headcue.formats.events import read_events
    from headcue.formats.plot import PLOT, check_plot_name
    from headcue.nod import storage

    flags = detector_flags(detector, sensitivity, model)
    settings = settings_from(config, sets, flags)
    check_plot_name(plot)
    files = (files_with_any_labels if unlabelled else labelled_files)(source, labels)
    inputs = [path for file in files for path in (file.path, file.label_path)]
    check_outputs((plot, PLOT), force=force, inputs=inputs)
    notes = skipped_notes(files, source, labels if source.is_dir() else None)
    found = [(file, events) for file in files if (events := read_events(file.path)) is not None]
    if found and (len(found) < len(files) or any(flag is not None for flag in flags.values())):
        raise UserError(
            f"{found[0][0].path} holds events that are already detected. "
            "Score those apart from poses, and with no choice of detector."
        )
    answers = AnswerReport()
    if found:
        report = report_events(found, curve=plot is not None)
        for file, events in found:
            if has_columns(file.path, ["answer_s"]):
                last_s = max([0, *(e.end_s for e in events), *(x.end_s for x in file.labels)])
                answers.add(file.person, events, file.labels, (0, last_s))
    else:
        report = Report("sensitivity", SENSITIVITIES if plot else (), settings.nod.sensitivity)
        detector_model = storage.load(settings.nod)
        for file in progress(files, "Scoring", len(files)):
            recording, hits_before = read_recording(file, settings, Judge()), report.hits
            answers.add(file.person, recording.judged, file.labels, recording.span_s)
            add_scores(report, detector_model, [recording])
            if doubts := recording.summary.notes(report.hits > hits_before or not file.labels):
                notes.append(" ".join([f"{file.path}:", recording.summary.describe(), *doubts]))
    tables = report.lines() if any(file.labels for file in files) or not unlabelled else ()
    print(*tables, *answers.lines(), *notes, sep="\n")
    if found:
        print("Each file's length is taken to be the end of its last label or event.")
    if plot:
        report.plot(plot)
