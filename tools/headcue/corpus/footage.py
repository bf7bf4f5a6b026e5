"""What is kept of a video, so that another sensitivity or model need not read it again."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.errors import UserError
from headcue.files.model import load_model, save_model
from headcue.messages.pose import FACE_COLUMNS, Face, Poses

if TYPE_CHECKING:
    from headcue.offline.poses import PosedFrame

FORMAT, VERSION = "headcue kept poses", 1
SNAPSHOT_PX = 480
SETTLED_FRAMES = 5
"""A snapshot is taken of the first frame, and when a face has been seen in this many."""
MAX_SNAPSHOTS = 1000


class Snapshot(NamedTuple):
    frame: int
    scale: float
    """Its pixels for each of the video's."""
    jpeg: Array


@dataclass
class Footage:
    times_s: "array[float]" = field(default_factory=lambda: array("d"))
    ends: "array[int]" = field(default_factory=lambda: array("q"))
    """For each frame, the length of `faces` once that frame's are in it."""
    faces: "array[float]" = field(default_factory=lambda: array("d"))
    """The `FACE_COLUMNS` of one face after another."""
    snapshots: list[Snapshot] = field(default_factory=list)

    def photograph(self, frames: Iterable["PosedFrame"]) -> Iterator[tuple[Array, Poses]]:
        seen: Counter[int] = Counter()
        for index, (_, image, _, poses) in enumerate(frames):
            ids = [face.face_id for face in poses.faces]
            seen.update(ids)
            is_due = not index or any(seen[face_id] == SETTLED_FRAMES for face_id in ids)
            if is_due and len(self.snapshots) < MAX_SNAPSHOTS:
                scale = SNAPSHOT_PX / max(image.shape)
                size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
                small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
                self.snapshots.append(Snapshot(index, scale, cv2.imencode(".jpg", small)[1]))
            yield image, poses

    def keep(self, frames: Iterable[Poses]) -> Iterator[Poses]:
        for poses in frames:
            for face in poses.faces:
                self.faces.extend(getattr(face, name) for name in FACE_COLUMNS)
            self.times_s.append(poses.time_s)
            self.ends.append(len(self.faces))
            yield poses

    def __iter__(self) -> Iterator[Poses]:
        return map(self.poses_in, range(len(self.times_s)))

    def poses_in(self, frame: int) -> Poses:
        values = iter(self.faces[self.ends[frame - 1] if frame else 0 : self.ends[frame]])
        rows = iter(lambda: tuple(islice(values, len(FACE_COLUMNS))), ())
        faces = [Face.model_validate(dict(zip(FACE_COLUMNS, row, strict=True))) for row in rows]
        return Poses(stamp=self.times_s[frame], time_s=self.times_s[frame], faces=faces)

    def save(self, path: Path, basis: str) -> None:
        """`basis` is a digest of all that the poses depend on."""
        arrays = {name: np.asarray(getattr(self, name)) for name in ("times_s", "ends", "faces")}
        arrays |= {f"jpeg_{frame}": jpeg for frame, _, jpeg in self.snapshots}
        arrays["snapshots"] = np.array([snapshot[:2] for snapshot in self.snapshots])
        save_model(path, FORMAT, VERSION, {"basis": np.array(basis), **arrays})

    @classmethod
    def load(cls, path: Path, basis: str) -> "Footage | None":
        """None if the file is missing, damaged or out of date."""
        try:
            kept = load_model(path, FORMAT, VERSION, ["basis", "times_s", "ends", "faces"])
        except UserError:
            return None
        if str(kept["basis"]) != basis:
            return None
        return cls(
            array("d", kept["times_s"].tobytes()),
            array("q", kept["ends"].tobytes()),
            array("d", kept["faces"].tobytes()),
            [Snapshot(int(n), scale, kept[f"jpeg_{n:.0f}"]) for n, scale in kept["snapshots"]],
        )
