"""A folder of photos, with or without `angles.csv`."""

import math
from collections import Counter
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from PIL import ExifTags

from headcue.arrays import Array
from headcue.errors import UserError
from headcue.files.table import Row, read_table
from headcue.geometry.angles import robot_rotation
from headcue.media.photos import list_photos, open_photo, read_photo
from headcue.panorama.live.store import ANGLE_COLUMNS
from headcue.panorama.photosphere import is_panorama

MAX_PHOTOS = 500
MAX_PHOTO_PIXELS = 110_000_000
MIN_SIDE_PX = 48
MAX_ASPECT = 4
_EXIF_TURNS = {6: 1, 3: 2, 8: 3}


class Photo(NamedTuple):
    path: Path
    size: tuple[int, int]
    """Width and height, upright."""
    exif_turns: int = 0
    """The clockwise quarter turns by which its EXIF orientation makes it upright."""
    use_exif: bool = True
    angles_deg: tuple[float, ...] | None = None
    """Pan, tilt and roll, from `angles.csv`."""
    blurred: bool = False

    @property
    def rotation(self) -> Array | None:
        """Camera to world, by its angles."""
        return robot_rotation(*self.angles_deg) if self.angles_deg else None

    def read(self) -> Array:
        return read_photo(self.path, self.use_exif)

    def as_stored(self) -> "Photo":
        """The same photo, if its pixels are upright already."""
        if not self.exif_turns:
            return self
        size = self.size[::-1] if self.exif_turns % 2 else self.size
        return self._replace(size=size, exif_turns=0, use_exif=False)

    def from_radians(self) -> "Photo":
        """The same photo, if its angles were written in radians."""
        if not self.angles_deg:
            return self
        return self._replace(angles_deg=tuple(map(math.degrees, self.angles_deg)))


def read_folder(folder: Path, listed_only: bool = False) -> list[Photo]:
    """The photos, without any earlier panoramas among them."""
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
    photos = {path.name: photo for path in paths if (photo := _read_header(path))}
    if not photos:
        raise UserError(f"{folder} holds only finished panoramas. Give a folder of photos.")
    _add_angles(rows, photos)

    measured = [photo for photo in photos.values() if photo.angles_deg]
    size = usual_size(list(photos.values()))
    for photo in measured:
        if not has_size(photo, size):
            raise UserError(f"{other_size(photo, size)}. Use one camera at one size.")
    check_size(size, f"The photos in {folder}")
    return measured if listed_only else list(photos.values())


def usual_size(photos: list[Photo]) -> tuple[int, int]:
    """The size that most photos have, either way up. Those with angles decide, if any have."""
    sizes = [photo.size for photo in [each for each in photos if each.angles_deg] or photos]
    counts = Counter(sizes)
    return max(counts, key=lambda size: (sum(counts[s] for s in {size, size[::-1]}), counts[size]))


def has_size(photo: Photo, size: tuple[int, int]) -> bool:
    """In portrait or in landscape."""
    return sorted(photo.size) == sorted(size)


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


def _read_header(path: Path) -> Photo | None:
    with open_photo(path) as image:
        if is_panorama(image):
            return None
        width, height = image.size
        if width * height > MAX_PHOTO_PIXELS:
            raise UserError(f"{path} has more than 110 megapixels. Reduce the photos.")
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    size = (height, width) if orientation in (5, 6, 7, 8) else (width, height)
    return Photo(path, size, _EXIF_TURNS.get(orientation, 0))


def _add_angles(rows: list[Row], photos: dict[str, Photo]) -> None:
    seen = set()
    for row in rows:
        name = _name_in(row, photos)
        if name in seen:
            raise row.error(f"{name} has a line already")
        seen.add(name)
        if row.optional_number("pan_deg") is None and row.optional_number("tilt_deg") is None:
            continue
        angles_deg = (
            row.number("pan_deg"),
            row.number("tilt_deg"),
            row.optional_number("roll_deg") or 0,
        )
        blurred = bool(row.optional_number("blurred"))
        photos[name] = photos[name]._replace(angles_deg=angles_deg, blurred=blurred)


def _name_in(row: Row, photos: dict[str, Photo]) -> str:
    written = row.text("file")
    if written in photos:
        return written
    name = PureWindowsPath(written).name  # takes either slash
    alike = [other for other in photos if other.casefold() == name.casefold()]
    if len(alike) != 1:
        raise row.error(f"the photo {written[:80]!r} is missing from the folder")
    return alike[0]
