"""`headcue detect`."""

from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from headcue.cli.app import Config, Force, Output, Sets, app, settings_from


class DetectorChoice(StrEnum):
    learned = "learned"
    dtw = "dtw"


DetectorOption = Annotated[DetectorChoice | None, typer.Option(help="By default, learned.")]
Sensitivity = Annotated[float | None, typer.Option(help="From 0 to 1. By default, 0.5.")]
ModelFile = Annotated[Path | None, typer.Option(help="A file from `headcue train gestures`.")]


def detector_flags(
    detector: DetectorChoice | None, sensitivity: float | None, model: Path | None
) -> dict[str, object]:
    name = detector and detector.value
    return {"nod.detector": name, "nod.sensitivity": sensitivity, "nod.model": model}


@app.command()
def detect(
    source: Annotated[
        Path, typer.Argument(metavar="INPUT", help="A video, a recording or a pose table.")
    ],
    output: Output,
    detector: DetectorOption = None,
    sensitivity: Sensitivity = None,
    model: ModelFile = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the angles, with gestures marked.")
    ] = None,
    force: Force = False,
    config: Config = None,
    sets: Sets = None,
) -> None:
    """Find the nods and shakes in a file, and write a row for each."""
    from headcue.arrays import Interpreted
    from headcue.cli.progress import progress
    from headcue.corpus.results import is_result
    from headcue.files.output import OutputKind, check_outputs, write_table
    from headcue.formats.events import EVENT_COLUMNS, EVENT_TABLE
    from headcue.formats.plot import PLOT, check_plot_name
    from headcue.messages.gesture import GESTURE_COLUMNS, GestureEnded
    from headcue.offline.gestures import judge_gestures
    from headcue.offline.inputs import read_poses
    from headcue.offline.summary import RECORDING_SUFFIX, PoseSummary

    flags = detector_flags(detector, sensitivity, model)
    settings = settings_from(config, sets, flags)
    check_plot_name(plot)
    table = OutputKind(EVENT_TABLE.name, lambda p: EVENT_TABLE.recognises(p) and not is_result(p))
    inputs = filter(None, [source, config, settings.nod.model])
    check_outputs((output, table), (plot, PLOT), force=force, inputs=inputs)
    summary = PoseSummary(source)
    poses = progress(read_poses(source, settings, summary), source.name)
    if plot:
        from headcue.offline.plot import AnglePlot

        picture = AnglePlot()
        poses = picture.watch(poses)
    drawn: list[GestureEnded] = []
    counts: Counter[str] = Counter()

    def rows() -> Iterator[list[object]]:
        for gesture, answer_s in judge_gestures(poses, settings):
            counts.update([gesture.kind] + ["answer"] * (answer_s is not None))
            if plot:
                drawn.append(gesture)
            yield [*(getattr(gesture, column) for column in GESTURE_COLUMNS), answer_s]

    # A recording must give the live events to the last digit, and compiled code rounds otherwise.
    Interpreted.chosen = source.suffix.lower() == RECORDING_SUFFIX
    try:
        write_table(output, EVENT_COLUMNS, rows())
    finally:
        Interpreted.chosen = False
    if plot:
        picture.save(plot, drawn)
    print(summary.describe(), *summary.notes(bool(counts)), sep="\n")
    print(f"Taken as answers: {counts['answer']}.")
    print(f"Nods: {counts['nod']}. Shakes: {counts['shake']}. Written to {output}.")
