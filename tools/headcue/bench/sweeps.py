"""Sweeps of a room with exact truth, and how a panorama is scored against it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.files.output import write_table
from headcue.files.table import read_table
from headcue.geometry.angles import angle_between_deg, nearest_rotation, robot_rotation
from headcue.geometry.camera import Camera
from headcue.panorama.live.store import ANGLE_COLUMNS, ANGLES_FILE
from headcue.synthetic.room import Room


@dataclass(frozen=True)
class Webcam:
    """An imperfect camera in a room."""

    room: Room
    camera: Camera
    barrel: float = 0.0
    """A pixel at radius r, in half diagonals, shows what lies at r * (1 + barrel * r²)."""
    noise: float = 2.0
    """In grey levels."""

    def shoot(
        self, path: Sequence[Sequence[float]], gain: float, rng: np.random.Generator
    ) -> Array:
        """The mean of what it sees at each pan and tilt along `path`."""
        wider = self.camera._replace(
            width=self.camera.width + 2 * self._rim_px, height=self.camera.height + 2 * self._rim_px
        )
        image: Array = np.zeros((wider.height, wider.width, 3), np.float32)
        for angles in path:
            cv2.accumulate(self.room.view(wider, *angles), image)
        if self.barrel:
            image = cv2.remap(image, *self._bending, cv2.INTER_LINEAR)
        grain = rng.standard_normal((*image.shape[:2], 1), np.float32) * self.noise
        return np.asarray((image * (gain / len(path)) + grain).clip(0, 255).round(), np.uint8)

    @property
    def _rim_px(self) -> int:
        return round(self.barrel * self.camera.width / 2)

    @cached_property
    def _bending(self) -> tuple[Array, Array]:
        centre_x, centre_y = self.camera.centre_px
        x, y = np.meshgrid(
            np.arange(self.camera.width) - centre_x, np.arange(self.camera.height) - centre_y
        )
        stretch = 1 + self.barrel * (x * x + y * y) / (centre_x**2 + centre_y**2)
        x, y = x * stretch + centre_x + self._rim_px, y * stretch + centre_y + self._rim_px
        return x.astype(np.float32), y.astype(np.float32)


def write_sweep(
    folder: Path,
    webcam: Webcam,
    aims: Sequence[tuple[float, float]],
    error_deg: float | None = 1.5,
    seed: int = 0,
) -> dict[str, Array]:
    """Photos at these pans and tilts, and their true rotations. With no error, no angles.csv."""
    rng = np.random.default_rng(seed)
    folder.mkdir(parents=True)
    truth, rows = {}, []
    for number, aim in enumerate(aims):
        name, angles = f"{number:02}.jpg", rng.normal(aim, 0.5)
        cv2.imwrite(str(folder / name), webcam.shoot([angles.tolist()], rng.uniform(0.8, 1.2), rng))
        truth[name] = robot_rotation(*angles)
        rows.append([name, *rng.normal(angles, error_deg or 0).tolist()])
    if error_deg is not None:
        write_table(folder / ANGLES_FILE, ANGLE_COLUMNS, rows)
    return truth


def read_rotations(table: Path) -> dict[str, Array]:
    return {
        row.text("file"): robot_rotation(row.number("pan_deg"), row.number("tilt_deg"))
        for row in read_table(table, ANGLE_COLUMNS)
    }


def placed_in(report: Mapping[str, Any]) -> dict[str, Array]:
    return {
        view["file"]: robot_rotation(view["pan_deg"], view["tilt_deg"], view["roll_deg"])
        for view in report["views"]
        if view["placed_by"] != "none"
    }


def picture_error(picture: Path, report: Mapping[str, Any], room: Room) -> Array:
    """Grey levels by which the panorama differs from the room, at each half degree that was seen.

    The report places it, and one gain is taken out.
    """
    image = cv2.imread(str(picture))
    assert image is not None
    height, width = image.shape[:2]
    room_px_per_deg = room.photo.shape[1] / 360
    scale = room_px_per_deg / report["px_per_deg"]
    corner = np.array([180 - report["left_pan_deg"], 90 + report["top_tilt_deg"]])
    to_room = np.column_stack([scale * np.eye(2), corner * room_px_per_deg + scale / 2 - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    truth = cv2.warpAffine(room.photo, to_room, (width, height), None, flags, cv2.BORDER_WRAP)
    shrink = 2 / report["px_per_deg"]
    made, true = (
        cv2.resize(each, None, None, shrink, shrink, cv2.INTER_AREA).mean(axis=2)
        for each in (image, truth)
    )
    seen = cv2.erode((made > 8).astype(np.uint8), np.ones((7, 7), np.uint8), borderValue=0) > 0
    gain = np.median(true[seen] / made[seen])
    return np.asarray(np.abs((made * gain).clip(max=255) - true)[seen])


def errors_deg(found: Mapping[str, Array], truth: Mapping[str, Array]) -> Array:
    """Each found view's error, after one rotation of the whole."""
    whole = nearest_rotation(np.sum([truth[name] @ found[name].T for name in found], axis=0))
    return np.array([angle_between_deg(whole @ found[name], truth[name]) for name in found])
