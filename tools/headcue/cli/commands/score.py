"""`headcue score`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from headcue.cli.app import Config, Force, Sets, app, settings_from
from headcue.cli.commands.detect import DetectorOption, ModelFile, Sensitivity, detector_flags
from headcue.errors import UserError

if TYPE_CHECKING:
    from headcue.evaluation.labelled_files import Reading

CurveFile = Annotated[
    Path | None, typer.Option("--plot", metavar="FILE", help="Draw precision against recall.")
]
PeopleFile = Annotated[
    Path | None,
    typer.Option("--people", metavar="FILE", help="A table of who is where: file, person, place."),
]
Tiers = Annotated[
    list[str] | None,
    typer.Option(
        "--tier",
        metavar="NAME[=PERSON]",
        help="Read only these ELAN tiers. PERSON counts from 0 on the left, or is a name.",
    ),
]
Values = Annotated[
    list[str] | None,
    typer.Option("--value", metavar="TEXT=KIND", help="Take a label as nod, shake or other."),
]
Checked = Annotated[
    bool, typer.Option("--checked", help="ELAN files that nobody changed were found correct.")
]


def reading_from(
    tiers: list[str] | None, values: list[str] | None, people: Path | None, checked: bool
) -> "Reading":
    from headcue.evaluation.labelled_files import Reading
    from headcue.formats.labels import Coding
    from headcue.formats.people_table import PeopleTable

    return Reading(Coding.parse(tiers or (), values or ()), PeopleTable(people), checked)


@app.command()
def score(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="INPUT",
            help="Poses or video to detect in, detected events, or a second coder's ELAN file; "
            "or a folder.",
        ),
    ],
    labels: Annotated[
        Path | None,
        typer.Argument(help="Labels, or a folder of NAME.labels.csv or NAME.eaf, if elsewhere."),
    ] = None,
    detector: DetectorOption = None,
    sensitivity: Sensitivity = None,
    model: ModelFile = None,
    hindsight: Annotated[
        bool, typer.Option("--hindsight", help="Detect as `annotate` does, and not as live.")
    ] = False,
    tiers: Tiers = None,
    values: Values = None,
    people: PeopleFile = None,
    checked: Checked = False,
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
    from headcue.evaluation.event_files import has_known_length, read_event_file, report_events
    from headcue.evaluation.labelled_files import (
        files_with_any_labels,
        ignored_notes,
        labelled_files,
        skipped_notes,
        unused_tier_notes,
    )
    from headcue.evaluation.recordings import read_recording
    from headcue.evaluation.report import SENSITIVITIES, Report, add_scores
    from headcue.files.output import check_outputs
    from headcue.files.table import has_columns
    from headcue.formats.plot import PLOT, check_plot_name
    from headcue.nod import storage

    flags = detector_flags(detector, sensitivity, model)
    settings = settings_from(config, sets, flags)
    check_plot_name(plot)
    reading = reading_from(tiers, values, people, checked)
    find = files_with_any_labels if unlabelled else labelled_files
    files = find(source, labels, reading=reading)
    inputs = [path for file in files for path in (file.path, file.label_path)]
    check_outputs((plot, PLOT), force=force, inputs=inputs)
    found = [each for file in files if (each := read_event_file(file, reading))]
    chose_detector = hindsight or any(flag is not None for flag in flags.values())
    if found and (len(found) < len(files) or chose_detector):
        raise UserError(
            f"{found[0].file.path} holds events that are already detected. "
            "Score those apart from poses, and with no choice of detector."
        )
    read = [file.annotations for file in files] + [each.coder for each in found if each.coder]
    notes = ignored_notes(read) + unused_tier_notes(read, reading) + reading.people.notes()
    notes += skipped_notes(files, source, labels if source.is_dir() else None, people=people)
    answers = AnswerReport()
    if found:
        report = report_events(found, curve=plot is not None)
        for each in found:
            if has_columns(each.file.path, ["answer_s"]):
                answers.add(each.file.person, each.events, each.file.labels, (0, each.last_s))
        if not all(map(has_known_length, found)):
            notes.append(
                "Each file's length is taken to be the end of its last label or event, with "
                "everybody visible throughout."
            )
    else:
        report = Report("sensitivity", SENSITIVITIES if plot else (), settings.nod.sensitivity)
        detector_model = storage.load(settings.nod)
        for file in progress(files, "Scoring", len(files)):
            recording = read_recording(file, settings, None if hindsight else Judge(), hindsight)
            if not hindsight:  # a question cannot wait for it
                answers.add(file.person, recording.judged, file.labels, recording.span_s)
            hits_before = report.hits
            add_scores(report, detector_model, [recording], hindsight)
            if doubts := recording.summary.notes(report.hits > hits_before or not file.labels):
                notes.append(" ".join([f"{file.path}:", recording.summary.describe(), *doubts]))
    has_tables = any(file.labels for file in files) or hindsight or not unlabelled
    print(*(report.lines() if has_tables else ()), *answers.lines(), *notes, sep="\n")
    if plot:
        report.plot(plot)
