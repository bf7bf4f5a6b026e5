"""The command groups, and the options that commands share."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from headcue.errors import UserError

if TYPE_CHECKING:
    from headcue.config.settings import Settings

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
train = typer.Typer(help="Fit a model to data.", no_args_is_help=True)
app.add_typer(train, name="train")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"headcue {version('headcue')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Nods, shakes and head pose from one ordinary camera. Try `headcue demo`."""


Config = Annotated[
    Path | None, typer.Option("--config", "-c", metavar="FILE", help="A TOML file of settings.")
]
Sets = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="SECTION.KEY=VALUE", help="Change one setting. Repeatable."),
]
Hfov = Annotated[float | None, typer.Option(metavar="DEG", help="The camera's field of view.")]
Output = Annotated[Path, typer.Option("--output", "-o", help="The file to write.")]
Force = Annotated[
    bool, typer.Option("--force", help="Replace a file that is no earlier output of this kind.")
]


def settings_from(
    config: Path | None, sets: list[str] | None, flags: Mapping[str, object] | None = None
) -> "Settings":
    """`flags` are a command's own options, keyed `section.key`, and None where not given."""
    from headcue.config.settings import load_settings

    given: dict[str, object] = {}
    for item in sets or ():
        name, equals, value = item.partition("=")
        if not equals:
            raise UserError("A --set gives no value. Write it as --set SECTION.KEY=VALUE.")
        given[name.strip()] = value.strip()
    given |= {name: value for name, value in (flags or {}).items() if value is not None}
    return load_settings(config, given)
