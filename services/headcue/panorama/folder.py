"""A folder of photos, with or without `angles.csv`."""

import warnings
from collections import Counter
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from PIL import ExifTags, Image

from headcue.arrays import Array
from headcue.errors import UserError
from headcue.files.table import Row, read_table
from headcue.geometry.angles import robot_rotation
from headcue.media.photos import list_photos
from headcue.panorama.photosphere import is_panorama
from headcue.panorama.store import ANGLE_COLUMNS

MAX_PHOTOS = 500
MAX_PHOTO_PIXELS = 110_000_000
MIN_SIDE_PX = 48
MAX_ASPECT = 4


class Photo(NamedTuple):
    path: Path
    size: tuple[int, int]
    """Width and height, upright."""
    rotation: Array | None = None
    """Camera to world, by `angles.csv`."""
    blurred: bool = False


def read_folder(folder: Path, listed_only: bool = False) -> tuple[list[Photo], tuple[int, int]]:
    """The photos, and the size that most have. Earlier panoramas among them are passed over."""
    # The table comes first: the service adds a photo before its line.
    tables = folder.glob("[aA][nN][gG][lL][eE][sS].[cC][sS][vV]")
    rows = [
        row for table in tables for row in islice(read_table(table, ANGLE_COLUMNS), MAX_PHOTOS + 1)
    ]
    paths = list_photos(folder)
    if len(paths) > MAX_PHOTOS:
        raise UserError(
            f"{folder} holds {len(paths)} photos, and the limit is {MAX_PHOTOS}. "
            "Keep every few: a third of overlap is enough."
        )
    photos = {path.name: photo for path in paths if (photo := _look_at(path))}
    if not photos:
        raise UserError(f"{folder} holds only finished panoramas. Give a folder of photos.")
    _add_angles(rows, photos)

    measured = [photo for photo in photos.values() if photo.rotation is not None]
    size = Counter(photo.size for photo in measured or photos.values()).most_common(1)[0][0]
    for photo in measured:
        if photo.size != size:
            raise UserError(f"{other_size(photo, size)}. Use one camera at one size.")
    check_size(size, f"The photos in {folder}")
    return measured if listed_only else list(photos.values()), size


def check_size(size: tuple[int, int], what: str) -> None:
    if min(size) < MIN_SIDE_PX or max(size) > MAX_ASPECT * min(size):
        raise UserError(
            f"{what} are {size[0]} x {size[1]} pixels. Give pictures of at least "
            f"{MIN_SIDE_PX} pixels a side, and at most {MAX_ASPECT} times as long as wide."
        )


def other_size(photo: Photo, size: tuple[int, int]) -> str:
    return (
        f"{photo.path.name} is {photo.size[0]} x {photo.size[1]} pixels, "
        f"but the other photos' size is {size[0]} x {size[1]}"
    )


def _look_at(path: Path) -> Photo | None:
    """Reads the header only."""
    too_large = UserError(f"{path} has more than 110 megapixels. Reduce the photos.")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            if is_panorama(image):
                return None
            width, height = image.size
            if width * height > MAX_PHOTO_PIXELS:
                raise too_large
            on_its_side = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, or is not an image"
        raise UserError(f"Cannot read {path}: {cause}. Remove or replace it.") from None
    return Photo(path, (height, width) if on_its_side else (width, height))


def _add_angles(rows: list[Row], photos: dict[str, Photo]) -> None:
    seen = set()
    for row in rows:
        name = _name_in(row, photos)
        if name in seen:
            raise row.error(f"{name} has a line already")
        seen.add(name)
        if row.optional_number("pan_deg") is None and row.optional_number("tilt_deg") is None:
            continue
        rotation = robot_rotation(
            row.number("pan_deg"), row.number("tilt_deg"), row.optional_number("roll_deg") or 0
        )
        blurred = bool(row.optional_number("blurred"))
        photos[name] = photos[name]._replace(rotation=rotation, blurred=blurred)


def _name_in(row: Row, photos: dict[str, Photo]) -> str:
    written = row.text("file")
    if written in photos:
        return written
    name = PureWindowsPath(written).name  # takes either slash
    alike = [other for other in photos if other.casefold() == name.casefold()]
    if len(alike) != 1:
        raise row.error(f"the photo {written[:80]!r} is missing from the folder")
    return alike[0]
