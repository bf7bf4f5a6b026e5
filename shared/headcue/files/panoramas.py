"""Where the panorama service saves its pictures, which the gateway serves."""

import itertools
import re
from pathlib import Path

from platformdirs import user_data_path

from headcue.config.panorama import PanoramaSettings

_PICTURE = re.compile(r"sweep-[0-9]+-[0-9]+\.jpg")


def panorama_folder(settings: PanoramaSettings) -> Path:
    return (settings.folder or user_data_path("headcue") / "panoramas").expanduser().absolute()


def unused_picture(sweep: Path) -> Path:
    """Beside a sweep's folder: a name that no picture, report or unfinished draft has."""
    stems = (f"{sweep.name}-{number}" for number in itertools.count(1))
    stem = next(stem for stem in stems if not any(sweep.parent.glob(f"*{stem}.*")))
    return sweep.with_name(f"{stem}.jpg")


def saved_pictures(folder: Path) -> list[Path]:
    """The ordinary files that `unused_picture` may have named. The folder may hold anything."""
    return [
        path
        for path in folder.glob("sweep-*.jpg")
        if _PICTURE.fullmatch(path.name) and path.is_file() and not path.is_symlink()
    ]
