"""`headcue annotate`."""

import atexit
import gc
import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from headcue.cli.app import Config, Hfov, Sets, app, settings_from
from headcue.cli.commands.detect import DetectorOption, ModelFile, Sensitivity, detector_flags
from headcue.cli.commands.score import PeopleFile
from headcue.errors import UserError

if TYPE_CHECKING:
    from headcue.corpus.annotate import Result
    from headcue.corpus.local import Report

COLLECT_EVERY = 50_000
"""New objects between garbage collections. More lets more garbage wait."""


@app.command()
def annotate(
    folder: Annotated[Path, typer.Argument(help="Videos, pose tables and OpenFace files.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write to.")],
    jobs: Annotated[
        int | None, typer.Option("--jobs", "-j", min=1, help="By default, one for each core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask cluster.")
    ] = None,
    names: Annotated[
        str | None, typer.Option(metavar="ANN,BO", help="Name the places, from left to right.")
    ] = None,
    people: PeopleFile = None,
    plot: Annotated[
        bool, typer.Option("--plot", help="Draw each person's angles, with gestures marked.")
    ] = False,
    detector: DetectorOption = None,
    sensitivity: Sensitivity = None,
    model: ModelFile = None,
    hfov: Hfov = None,
    config: Config = None,
    sets: Sets = None,
) -> None:
    """Write a CSV and an ELAN file of each person's gestures in each file. Rerun to resume."""
    # Looking for garbage among the libraries' objects would take a tenth of a short video's time.
    gc.set_threshold(COLLECT_EVERY)
    atexit.register(gc.freeze)
    from headcue.corpus.annotate import Corpus
    from headcue.corpus.summary_table import write_summary
    from headcue.formats.people_table import PeopleTable
    from headcue.formats.text import format_names

    flags = detector_flags(detector, sensitivity, model) | {"camera.hfov_deg": hfov}
    table = PeopleTable(people)
    if plot:
        from headcue.formats.plot import check_can_plot

        check_can_plot()
    corpus = Corpus(folder, output, settings_from(config, sets, flags), table, _names(names), plot)
    results = []
    with (
        _progress(corpus.sizes) as report,
        closing(corpus.annotate(jobs or _cores(), scheduler, report)) as coming,
    ):
        for result in coming:
            report(result.place.source, 1)
            results.append(result)
            if result.state != "up to date":
                print(f"[{len(results)}/{corpus.count}] {_describe(result)}", flush=True)
    if corpus.skipped:
        print(f"Skipped, as not videos or CSV pose tables: {format_names(corpus.skipped, folder)}.")
    print(*table.notes(), f"Each person's totals: {write_summary(output)}", sep="\n")
    print(_summary(results))
    if failed := [str(result.place.source) for result in results if result.state == "failed"]:
        raise UserError(f"Not annotated: {', '.join(sorted(failed))}. Mend or remove, and rerun.")


def _names(text: str | None) -> list[str]:
    from headcue.formats.people_table import doubt_about_name

    names = [name.strip() for name in text.split(",")] if text else []
    if "" in names or len(set(names)) < len(names):
        raise UserError("--names takes a different name for each place, as in --names Ann,Bo.")
    if doubt := next(filter(None, map(doubt_about_name, names)), None):
        raise UserError(f"{doubt}. Choose another.")
    return names


@contextmanager
def _progress(sizes: dict[Path, int]) -> Iterator["Report"]:
    """A bar by bytes, on a terminal only."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.progress import Progress

    done_bytes: dict[Path, float] = {}
    console = Console(stderr=True)
    with Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task("Annotating", total=sum(sizes.values()))

        def report(path: Path, share: float) -> None:
            before, done_bytes[path] = done_bytes.get(path, 0), share * sizes.get(path, 0)
            bar.advance(task, done_bytes[path] - before)

        yield report


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _describe(result: "Result") -> str:
    place, record = result.place, result.place.record()
    if result.state == "failed":
        return f"Failed: {result.note}"
    if result.state == "corrected" or not record:
        return f"Kept, as changed by somebody: {', '.join(map(str, place.corrected()))}"
    people = "; ".join(
        f"{person.name}: nods {person.nods}, shakes {person.shakes}, "
        f"not visible {max(1 - person.visible_s / record.seconds, 0) if record.seconds else 0:.0%}"
        for person in record.people
    )
    line = f"{place.file('.eaf')}, {record.seconds:.0f} s. {people or 'Nobody is visible'}."
    return f"{line} {result.note}".rstrip()


def _summary(results: list["Result"]) -> str:
    states = Counter(result.state for result in results)
    fresh = [result.place for result in results if result.state in ("annotated", "up to date")]
    records = [record for place in fresh if (record := place.record())]
    files = ", ".join(f"{count} {state}" for state, count in sorted(states.items()))
    return (
        f"Files: {files}. Minutes: {sum(r.seconds for r in records) / 60:.1f}. "
        f"Nods: {sum(r.nods for r in records)}. Shakes: {sum(r.shakes for r in records)}."
    )
