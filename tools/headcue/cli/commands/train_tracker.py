"""`headcue train tracker` and `headcue train face-mesh`."""

from pathlib import Path
from typing import Annotated

import typer

from headcue.cli.app import Config, Force, Output, Sets, settings_from, train
from headcue.errors import needs_extra


@train.command()
def tracker(
    folder: Annotated[Path, typer.Argument(help="Photos of faces, in it or in folders below it.")],
    output: Output,
    leave_out: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="Skip file names like this, to test on. Repeatable."),
    ] = None,
    variants: Annotated[
        int, typer.Option(min=1000, max=500_000, help="Altered copies to learn from, 13 kB each.")
    ] = 80_000,
    epochs: Annotated[int, typer.Option(min=1, help="Passes over those copies.")] = 28,
    bfloat16: Annotated[
        bool, typer.Option("--bfloat16", help="Faster on a CPU that has it, far slower on others.")
    ] = False,
    force: Force = False,
    config: Config = None,
    sets: Sets = None,
) -> None:
    """Fit the mesh to photos, and learn the initializer's texture model from them."""
    from headcue.cli.progress import progress
    from headcue.face.networks.fetch import fetch_networks
    from headcue.files.model import model_kind
    from headcue.files.output import check_outputs, whole_file
    from headcue.tracker.mesh import load_mesh
    from headcue.tracker.texture import FORMAT, save_texture
    from headcue.training.tracker.portraits import fit_portraits, photos_below

    settings = settings_from(config, sets)
    mesh, (photos, _) = load_mesh(settings.tracker.mesh), photos_below(folder, leave_out or [])
    check_outputs((output, model_kind(FORMAT)), force=force, inputs=photos)
    with needs_extra("train", "Training the tracker"):
        from headcue.training.tracker.texture import train_texture
    with whole_file(output) as draft:
        networks = fetch_networks(settings.pose.models_dir)
        portraits = list(fit_portraits(progress(photos, "Fitting"), networks))
        model = train_texture(portraits, mesh, variants, epochs, bfloat16, progress)
        save_texture(draft, model._replace(left_out=leave_out or []))
    print(f"Fitted {len(portraits)} of {len(photos)} photos.")
    print(f"Wrote {output}. Use it with the setting tracker.texture_model.")


@train.command("face-mesh")
def face_mesh(output: Output, force: Force = False) -> None:
    """Derive the tracker's deformable mesh from the average face, as a .wfm file."""
    from headcue.face.average import average_face
    from headcue.files.output import OutputKind, check_outputs, whole_file
    from headcue.tracker.wfm import format_wfm

    with needs_extra("fit", "Deriving the mesh"):
        from headcue.training.tracker.mesh import derive_wireframe

    heading = "headcue's face mesh, version 1. Made by `headcue train face-mesh`."

    def is_ours(path: Path) -> bool:
        with path.open("rb") as file:
            return heading.encode() in file.readline(200)

    check_outputs((output, OutputKind("a mesh from this command", is_ours)), force=force)
    text = format_wfm(derive_wireframe(average_face()), heading)
    with whole_file(output) as draft:
        draft.write_text(text, "ascii")
    print(f"Wrote {output}. Use it with the setting tracker.mesh.")
