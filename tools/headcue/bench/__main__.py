"""`make bench`: runs the suites, and prints their figures as Markdown tables."""

import importlib
import os
import pkgutil
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from headcue.bench import suites
from headcue.errors import USER_ERROR_STATUS, UserError

SUITES = [module.name for module in pkgutil.iter_modules(suites.__path__)]


def bench(
    data: Annotated[Path, typer.Option(help="The folder of reference recordings.")],
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SUITE]...", help=f"{', '.join(SUITES)}. By default, all."),
    ] = None,
    facemesh_python: Annotated[
        Path | None, typer.Option(help="A Python that has mediapipe 0.10.21, to compare with.")
    ] = None,
) -> None:
    """Measure speed and accuracy, beside the peers and the targets."""
    from headcue.bench.figures import Bench

    for name in set(names or ()) - set(SUITES):
        raise UserError(f"There is no suite {name}. Choose from {', '.join(SUITES)}.")
    for name in names or SUITES:
        print(f"\n## {name}\n\n| Figure | Measured | Target | Beside |\n| --- | --- | --- | --- |")
        suite = importlib.import_module(f"{suites.__name__}.{name}")
        with tempfile.TemporaryDirectory() as scratch:
            for figure in suite.run(Bench(data, Path(scratch), facemesh_python)):
                digits = ".0f" if abs(figure.value) >= 100 else ".3g"
                measured = f"{figure.value:{digits}} {figure.unit}".strip()
                cells = (figure.name, measured, figure.verdict, figure.beside)
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the `headcue` command runs
    try:
        typer.run(bench)
    except UserError as error:
        print(f"bench: {error}", file=sys.stderr)
        sys.exit(USER_ERROR_STATUS)
