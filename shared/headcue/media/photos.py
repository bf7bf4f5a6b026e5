"""Still images."""

import re
from pathlib import Path

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.errors import UserError

PHOTO_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm", ".pgm"}


def list_photos(folder: Path) -> list[Path]:
    """The folder's images, in the order that people count: 2 comes before 10."""
    try:
        photos = [
            path
            for path in folder.iterdir()
            if path.suffix.lower() in PHOTO_SUFFIXES and not path.name.startswith(".")
        ]
    except OSError as error:
        raise UserError(f"Cannot list {folder}: {error.strerror}. Give a folder.") from None
    if not photos:
        raise UserError(f"{folder} holds no images. Give a folder of JPEG or PNG files.")
    return sorted(
        photos, key=lambda path: (re.sub(r"\d+", lambda n: n[0].zfill(30), path.name), path.name)
    )


def read_photo(path: Path) -> Array:
    """The image, upright by its EXIF orientation."""
    try:
        data = np.fromfile(path, np.uint8)
        image = cv2.imdecode(data, cv2.IMREAD_COLOR)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except cv2.error:
        image = None
    if image is None:
        raise UserError(f"{path} is damaged, or is not an image. Remove or replace it.")
    return image
