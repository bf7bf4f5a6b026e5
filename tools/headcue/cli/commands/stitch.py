"""`headcue stitch`."""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from headcue.cli.app import Force, Output, app
from headcue.errors import UserError


@app.command()
def stitch(
    folder: Annotated[Path, typer.Argument(help="Photos, and angles.csv if there is one.")],
    output: Output,
    hfov: Annotated[
        float | None,
        typer.Option(metavar="DEG", help="A photo's horizontal field of view, as a first guess."),
    ] = None,
    exif: Annotated[
        bool | None,
        typer.Option(help="Apply or ignore the EXIF orientation. By default, the sweep decides."),
    ] = None,
    force: Force = False,
) -> None:
    """Join photos from a turning camera into NAME.jpg, with a report in NAME.json."""
    if hfov is not None and not 1 < hfov < 179:
        raise UserError(f"--hfov cannot be {hfov:g}. Give degrees between 1 and 179, or omit it.")
    from headcue.panorama.report import messages_in
    from headcue.panorama.stitch import stitch as stitch_folder

    report = stitch_folder(folder, output, hfov, exif=exif, force=force)
    for message in messages_in(report):
        print(message, file=sys.stderr)
    placed = Counter(view["placed_by"] for view in report["views"])
    print(
        f"{output}: {report['width']} x {report['height']} pixels. "
        f"{placed['image']} photos placed by image, {placed['angles']} by angles alone, "
        f"{placed['none']} left out. Field of view {report['hfov_deg']:.1f}°."
    )
