"""The service's folder: a numbered folder of snapshots for each sweep, and the saved pictures.

`status.json` says which sweep is the current one, and whether snapshots were asked for.
"""

import itertools
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field, ValidationError

from headcue.errors import UserError
from headcue.files.output import whole_file, write_table
from headcue.files.table import read_table
from headcue.messages.base import Origin

ANGLES_FILE = "angles.csv"
ANGLE_COLUMNS = ("file", "pan_deg", "tilt_deg")
STATUS_FILE = "status.json"


class CameraInfo(BaseModel):
    """What the snapshots of one sweep have in common."""

    width: int
    height: int
    hfov_deg: float
    origin: Origin
    virtual: bool | None = None
    """Whether it is a virtual robot's camera. The first release did not store this."""


class Status(BaseModel):
    version: Literal[1] = 1
    collecting: bool = False
    sweep: str | None = Field(default=None, pattern=r"^sweep-\d+$")
    source: CameraInfo | None = None
    coverage: float = 0
    delay_s: float | None = None
    saved_snapshots: int = 0
    """How many of the sweep's snapshots its newest saved picture has."""


class Snapshot(NamedTuple):
    file: str
    pan_deg: float
    tilt_deg: float
    blurred: int


class Store:
    """Nothing is written before the first change, and nothing is ever deleted."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.status = Status()
        self.snapshots: list[Snapshot] = []

    @property
    def folder(self) -> Path | None:
        return self.root / self.status.sweep if self.status.sweep else None

    def load(self) -> None:
        path = self.root / STATUS_FILE
        try:
            status = Status.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return
        except (OSError, ValidationError):
            raise UserError(
                f"{path} is unreadable, or from a later headcue. "
                "`headcue panorama start` replaces it."
            ) from None
        self.status = Status(collecting=status.collecting)
        if (
            status.source
            and status.sweep
            and (table := self.root / status.sweep / ANGLES_FILE).exists()
        ):
            self.snapshots = [
                Snapshot(
                    Path(row.text("file")).name,
                    row.number("pan_deg"),
                    row.number("tilt_deg"),
                    int(bool(row.optional_number("blurred"))),
                )
                for row in read_table(table, ANGLE_COLUMNS)
            ]
            self.status = status

    def update(self, **changes: object) -> None:
        self.status = self.status.model_copy(update=changes)
        with whole_file(self.root / STATUS_FILE) as draft:
            draft.write_text(self.status.model_dump_json(indent=2) + "\n", encoding="utf-8")

    def reset(self) -> None:
        self.snapshots = []
        self.update(sweep=None, source=None, coverage=0.0, saved_snapshots=0)

    def write_photo(self, jpeg: bytes, source: CameraInfo) -> str:
        """Gives its name. It counts once `write_angles` lists it."""
        if self.folder is None:
            numbers = (path.stem.split("-")[1] for path in self.root.glob("sweep-*"))
            last = max((int(number) for number in numbers if number.isdecimal()), default=0)
            self.update(sweep=f"sweep-{last + 1:04}", source=source)
        assert self.folder
        listed = {snapshot.file for snapshot in self.snapshots}
        name = next(n for i in itertools.count(len(listed)) if (n := f"{i:04}.jpg") not in listed)
        with whole_file(self.folder / name) as draft:
            draft.write_bytes(jpeg)
        return name

    def write_angles(self, snapshots: list[Snapshot]) -> None:
        assert self.folder
        self.snapshots = snapshots
        write_table(self.folder / ANGLES_FILE, Snapshot._fields, snapshots)
