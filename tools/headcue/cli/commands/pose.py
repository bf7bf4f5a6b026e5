"""`headcue pose`."""

from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from headcue.cli.app import Config, Hfov, Output, Sets, app, settings_from
from headcue.errors import UserError


class EngineChoice(StrEnum):
    MESH = "mesh"
    DLIB = "dlib"
    TRACKER = "tracker"


@app.command()
def pose(
    source: Annotated[
        Path, typer.Argument(metavar="INPUT", help="A video, a photo or a folder of images.")
    ],
    output: Output,
    engine: Annotated[EngineChoice | None, typer.Option(help="By default, mesh.")] = None,
    stills: Annotated[
        bool, typer.Option("--stills", help="The pictures have nothing to do with each other.")
    ] = False,
    hfov: Hfov = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the angles, with gestures marked.")
    ] = None,
    overlay: Annotated[
        Path | None, typer.Option(metavar="OUT.mp4", help="Write the video with mesh and axes.")
    ] = None,
    config: Config = None,
    sets: Sets = None,
) -> None:
    """Write each face's pose in each frame of a file."""
    from headcue.cli.progress import progress
    from headcue.files.output import write_table
    from headcue.messages.pose import FACE_COLUMNS, Poses
    from headcue.offline.poses import count_pictures, create_engine, photos_in, pose_pictures

    tracker = engine == EngineChoice.TRACKER
    flags = {"pose.engine": None if tracker else engine and engine.value, "camera.hfov_deg": hfov}
    settings = settings_from(config, sets, flags)
    if output in (plot, overlay):
        raise UserError(f"{output} is named for two outputs. End the table's name in .csv.")
    photos = photos_in(source)
    total = count_pictures(source)
    chosen = create_engine(settings, tracker)
    still = stills or total == 1
    pictures = progress(pose_pictures(source, settings, chosen, still), source.name, total)
    if overlay:
        from headcue.offline.overlay import with_overlay

        pictures = with_overlay(pictures, chosen, overlay, [source])
    if plot:
        from headcue.offline.gestures import detect_gestures
        from headcue.offline.plot import AnglePlot

        picture = AnglePlot(plot)
    kept: list[Poses] = []
    counts = {"frames": 0, "with a face": 0}

    def rows() -> Iterator[list[object]]:
        for frame, (file, _, _, poses) in enumerate(pictures):
            counts["frames"] += 1
            counts["with a face"] += bool(poses.faces)
            if plot:
                kept.append(poses)
            faces = [[getattr(face, name) for name in FACE_COLUMNS] for face in poses.faces]
            for cells in faces or [[None] * len(FACE_COLUMNS)]:
                yield [frame, poses.time_s, file.name, *cells]

    write_table(output, ("frame", "time_s", "file", *FACE_COLUMNS), rows(), [source])
    if plot:
        gestures = list(detect_gestures(picture.watch(kept), settings))
        picture.save(gestures, [source, output, *photos])
    print(f"Frames: {counts['frames']}. With a face: {counts['with a face']}. Written to {output}.")
