"""Plot files."""

from collections.abc import Iterable
from pathlib import Path

from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from headcue.errors import UserError
from headcue.files.output import whole_file


def check_picture_name(path: Path) -> None:
    """Refuse before the work, and not after it."""
    if path.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise UserError(f"Cannot draw to {path}. End its name in .png, .svg or .pdf.")


def save_plot(figure: Figure, path: Path, inputs: Iterable[Path]) -> None:
    with whole_file(path, inputs) as draft:
        figure.savefig(draft, dpi=100)
