"""`headcue keys`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from headcue.cli.app import Config, Force, Sets, app, settings_from
from headcue.files.output import IRREPLACEABLE, check_outputs, whole_file

if TYPE_CHECKING:
    from headcue.bus.keys import KeyFolder

keys = typer.Typer(help="Let other machines join, each with a key.", no_args_is_help=True)
app.add_typer(keys, name="keys")

Name = Annotated[str, typer.Argument(help="The machine or program that holds the key.")]
Folder = Annotated[
    Path | None,
    typer.Option(help="The broker's keys. By default bus.keys, or the user's settings folder."),
]


@keys.command()
def add(
    name: Name,
    listen_only: Annotated[
        bool,
        typer.Option(
            "--listen-only/--full", help="Events alone, or also video, sending and the robot."
        ),
    ] = True,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The key file. By default NAME.key.")
    ] = None,
    folder: Folder = None,
    force: Force = False,
    config: Config = None,
    sets: Sets = None,
) -> None:
    """Make a key, and put it on the allow-list. A running broker accepts it at once."""
    store, key_file = _key_folder(folder, config, sets), output or Path(f"{name}.key")
    # A secret key cannot be made again, so even an earlier key file takes --force.
    inputs = [store.folder / "broker.key", *store.folder.glob("allowed/*")]
    check_outputs((key_file, IRREPLACEABLE), force=force, inputs=inputs)
    if key_file.exists():
        with whole_file(key_file) as draft:
            draft.unlink()  # the store writes new files only
            store.add(name, listen_only, draft)
    else:
        store.add(name, listen_only, key_file)
    print(
        f"Wrote {key_file}, a {_access(listen_only)} key. Move it to the other machine.\n"
        f"Here, start headcue with  --set bus.keys={store.folder}\n"
        f"There, use                --set bus.key={key_file.name} --set bus.host=THIS_MACHINE"
    )


@keys.command("list")
def list_keys(folder: Folder = None, config: Config = None, sets: Sets = None) -> None:
    """Show the allow-list."""
    store = _key_folder(folder, config, sets)
    lines = [f"{name}  {_access(permit.listen_only)}" for name, permit in store.permits().items()]
    print("\n".join(lines) or f"There are no keys in {store.folder}.")


@keys.command()
def revoke(name: Name, folder: Folder = None, config: Config = None, sets: Sets = None) -> None:
    """Take a key off the allow-list. A running broker cuts its holder off within a second."""
    _key_folder(folder, config, sets).revoke(name)


def _access(listen_only: bool) -> str:
    return "listen-only" if listen_only else "full"


def _key_folder(folder: Path | None, config: Path | None, sets: list[str] | None) -> "KeyFolder":
    from platformdirs import user_config_path

    from headcue.bus.keys import KeyFolder

    usual = user_config_path("headcue") / "keys"
    return KeyFolder(folder or settings_from(config, sets).bus.keys or usual)
