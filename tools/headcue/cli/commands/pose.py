"""`headcue pose`."""

from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from headcue.cli.app import Config, Force, Hfov, Output, Sets, app, settings_from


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
    force: Force = False,
    config: Config = None,
    sets: Sets = None,
) -> None:
    """Write each face's pose in each frame of a file."""
    from headcue.cli.progress import progress
    from headcue.files.output import OutputKind, check_outputs, read_header, write_table
    from headcue.formats.plot import PLOT, check_plot_name
    from headcue.formats.text import format_names
    from headcue.messages.pose import FACE_COLUMNS, Poses, left_out_note
    from headcue.offline.poses import count_frames, create_engine, estimate_poses, photos_in

    tracker = engine == EngineChoice.TRACKER
    flags = {"pose.engine": None if tracker else engine and engine.value, "camera.hfov_deg": hfov}
    settings = settings_from(config, sets, flags)
    photos = photos_in(source)
    columns = ("frame", "time_s", "file", *FACE_COLUMNS)
    table = OutputKind("a table as `headcue pose` wrote it", lambda p: read_header(p) == columns)
    check_plot_name(plot)
    outputs = [(output, table), (plot, PLOT)]
    if overlay:
        from headcue.offline.overlay import OVERLAY, check_overlay_name, with_overlay

        check_overlay_name(overlay)
        outputs.append((overlay, OVERLAY))
    check_outputs(*outputs, force=force, inputs=filter(None, [source, config, *photos]))
    total = count_frames(source)
    chosen = create_engine(settings, tracker)
    still = stills or total == 1
    pictures = progress(estimate_poses(source, settings, chosen, still), source.name, total)
    if overlay:
        pictures = with_overlay(pictures, chosen, overlay)
    kept: list[Poses] = []
    counts = {"frames": 0, "with a face": 0, "left out": 0}

    def rows() -> Iterator[list[object]]:
        for frame, (file, _, _, poses) in enumerate(pictures):
            counts["frames"] += 1
            counts["with a face"] += bool(poses.faces)
            counts["left out"] = max(counts["left out"], poses.left_out)
            if plot:
                kept.append(poses)
            faces = [[getattr(face, name) for name in FACE_COLUMNS] for face in poses.faces]
            for cells in faces or [[None] * len(FACE_COLUMNS)]:
                yield [frame, poses.time_s, file.name, *cells]

    write_table(output, columns, rows())
    if plot:
        from headcue.offline.gestures import detect_gestures
        from headcue.offline.plot import AnglePlot

        picture = AnglePlot()
        picture.save(plot, list(detect_gestures(picture.watch(kept), settings)))
    if subfolders := [path for path in source.glob("[!.]*") if path.is_dir()]:
        print(f"Skipped, as subfolders are not read: {format_names(subfolders, source)}.")
    if counts["left out"]:
        print(left_out_note(counts["left out"]))
    if not counts["with a face"]:
        print("No face was seen in any frame. Faces may be too small or dark.")
    print(f"Frames: {counts['frames']}. With a face: {counts['with a face']}. Written to {output}.")
