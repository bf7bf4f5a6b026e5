"""Plot files. Each names headcue as its creator, which tells it from a user's own picture."""

import gzip
import io
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from headcue.errors import UserError, needs_extra
from headcue.files.output import OutputKind, whole_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CREATOR = "headcue plot 1"
_VECTOR = {".svg", ".svgz", ".pdf", ".eps", ".ps"}
_WITH_EXIF = {".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".avif"}
_EXIF_SOFTWARE = 305
_UNMARKED_PNG_SIZES = {(1000, 460), *((1400, 100 + 260 * panels) for panels in range(1, 9))}
"""The first release wrote no creator. Its plots are Matplotlib's, in exactly these sizes."""
_VECTOR_MARKS = re.compile(
    rb"\A%PDF-1.4\n%\xac\xdc \xab\xba.*/Creator \(headcue plot "  # not a paper that includes one
    rb"|\A%!PS.{0,500}%%Creator: headcue plot "
    rb"|\A<\?xml.{0,1500}<dc:title>headcue plot "
    rb"|\A<\?xml.{0,1500}<dc:title>Matplotlib.*"  # the first release's, by their labels
    rb"<!-- (face \d+, degrees|No face was seen|shakes) -->",
    re.DOTALL,
)


def check_can_plot() -> None:
    with needs_extra("plot", "--plot"):
        import matplotlib  # noqa: F401


def check_plot_name(path: Path | None) -> None:
    if path and path.suffix.lower() not in {".png", ".gif", *_VECTOR, *_WITH_EXIF}:
        raise UserError(f"Cannot draw to {path}. End its name in .png, .svg or .pdf.")
    if path:
        check_can_plot()


def save_plot(figure: "Figure", path: Path) -> None:
    from PIL import Image

    suffix = path.suffix.lower()
    exif = Image.Exif()
    exif[_EXIF_SOFTWARE] = CREATOR
    mark: dict[str, Any] = {"metadata": {"Creator" if suffix in _VECTOR else "Software": CREATOR}}
    if suffix in _WITH_EXIF:
        mark = {"pil_kwargs": {"exif": exif.tobytes()}}
    elif suffix == ".gif":
        mark = {"pil_kwargs": {"comment": CREATOR}}
    with whole_file(path) as draft:
        figure.savefig(draft, dpi=100, **mark)


def png_of(figure: "Figure") -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=100, metadata={"Software": CREATOR})
    return content.getvalue()


def _is_plot(path: Path) -> bool:
    from PIL import Image

    if (suffix := path.suffix.lower()) in _VECTOR:
        content = path.read_bytes()
        return bool(_VECTOR_MARKS.match(gzip.decompress(content) if suffix == ".svgz" else content))
    with Image.open(path) as image:
        creator = image.info.get("Software") or image.getexif().get(_EXIF_SOFTWARE)
        creator = creator or image.info.get("comment", b"").decode()
        return creator == CREATOR or (
            creator.startswith("Matplotlib") and image.size in _UNMARKED_PNG_SIZES
        )


PLOT = OutputKind("a plot that headcue drew", _is_plot)
