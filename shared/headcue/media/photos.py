"""Still images."""

import functools
import io
import logging
import platform
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.errors import UserError

if TYPE_CHECKING:
    from PIL import Image

PHOTO_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm", ".pgm"),
    *(".heic", ".heif", ".hif", ".avif"),
}
_SIDECAR_SUFFIXES = {".csv", ".tsv", ".txt", ".md", ".json", ".xmp", ".aae", ".db", ".ini"}
"""Tables, notes and metadata, which nobody expects to be read as images."""
_MAX_NAMED = 5

log = logging.getLogger(__name__)


def list_photos(folder: Path) -> list[Path]:
    """The folder's images in natural order (2 before 10). A warning names any other files."""
    try:
        paths = [path for path in folder.iterdir() if not path.name.startswith(".")]
    except OSError as error:
        raise UserError(f"Cannot list {folder}: {error.strerror}. Give a folder.") from None
    paths.sort(key=lambda path: (re.sub(r"\d+", lambda n: n[0].zfill(30), path.name), path.name))
    photos = [path for path in paths if path.suffix.lower() in PHOTO_SUFFIXES]
    known = PHOTO_SUFFIXES | _SIDECAR_SUFFIXES
    others = [path.name for path in paths if path.suffix.lower() not in known and path.is_file()]
    named = ", ".join(others[:_MAX_NAMED])
    if len(others) > _MAX_NAMED:
        named += f" and {len(others) - _MAX_NAMED} more"
    if not photos:
        only = f" that can be read, only {named}" if others else ""
        raise UserError(f"{folder} holds no images{only}. Give a folder of JPEG or PNG files.")
    if others:
        _warn_once(f"Not read as images in {folder}: {named}. Convert any photos to JPEG or PNG.")
    return photos


@functools.cache
def _warn_once(message: str) -> None:
    """A folder is listed again for a progress bar, and on every loop of a playback."""
    log.warning("%s", message)


def read_photo(path: Path, use_exif: bool = True) -> Array:
    """The image in BGR, turned upright by its EXIF orientation if `use_exif`."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if data[4:8] == b"ftyp":  # HEIC or AVIF, which OpenCV's wheels do not decode everywhere
        from PIL import ImageOps

        with open_photo(path, data) as opened:
            upright = ImageOps.exif_transpose(opened) if use_exif else opened
            return cv2.cvtColor(np.asarray(upright.convert("RGB")), cv2.COLOR_RGB2BGR)
    flags = cv2.IMREAD_COLOR | (0 if use_exif else cv2.IMREAD_IGNORE_ORIENTATION)
    try:
        image = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error:
        image = None
    if image is None:
        raise UserError(f"{path} is damaged, or is not an image. Remove or replace it.")
    return image


@contextmanager
def open_photo(path: Path, data: bytes | None = None) -> Iterator["Image.Image"]:
    """Open it with Pillow, which reads only the header until the pixels are used."""
    from PIL import Image

    if platform.machine() == "ARM64":  # Windows on Arm, as in pyproject.toml
        from pillow_heif import register_heif_opener
    else:
        from pi_heif import register_heif_opener
    register_heif_opener()
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(path if data is None else io.BytesIO(data)) as image,
        ):
            yield image
    except Image.DecompressionBombError:
        raise UserError(f"{path} has too many megapixels. Reduce the photos.") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, or is not an image"
        raise UserError(f"Cannot read {path}: {cause}. Remove or replace it.") from None
