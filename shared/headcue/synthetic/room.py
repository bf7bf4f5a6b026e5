"""What a turning camera sees in a room: an equirectangular photo, or one that is generated."""

import math
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.errors import UserError
from headcue.geometry.angles import robot_rotation
from headcue.geometry.camera import Camera
from headcue.media.photos import read_photo

MAX_PHOTO_WIDTH_PX = 8192
"""A wider photo is reduced to this, which bounds the memory that it holds."""
GRID_PX = 4
"""Directions are computed this far apart and interpolated: an error under 0.002°."""
POLE_MARGIN_DEG = 20
"""Nearer to a pole than this, longitude bends too fast for that."""

HALF_ROOM_M = np.array([2.6, 1.35, 2.2], np.float32)
"""From the camera to the side walls, the floor and the front wall."""
SURFACE_PX_PER_M = 220
PAINTS = np.array(
    [(60, 76, 196), (66, 160, 232), (96, 140, 70), (160, 110, 48), (120, 72, 110),
     (206, 224, 236), (56, 50, 46), (170, 176, 96), (110, 134, 214)]
)  # fmt: skip


class Room:
    """`photo` spans the sphere. Its middle is at pan 0, and pan falls to the right."""

    def __init__(self, photo: Array) -> None:
        self.photo = photo

    @classmethod
    def from_photo(cls, path: Path) -> Self:
        photo = read_photo(path)
        height, width = photo.shape[:2]
        if abs(width / height - 2) > 0.02:
            raise UserError(
                f"{path} is {width} x {height} pixels, so it is not a whole sphere. "
                "Give an equirectangular photo, twice as wide as it is high."
            )
        if width > MAX_PHOTO_WIDTH_PX:
            size = (MAX_PHOTO_WIDTH_PX, MAX_PHOTO_WIDTH_PX // 2)
            photo = cv2.resize(photo, size, interpolation=cv2.INTER_AREA)
        return cls(photo)

    @classmethod
    def generated(cls, seed: int = 0, width_px: int = 3072) -> Self:
        """A box with pictures and books on its walls. The same seed gives the same room."""
        return cls(_photograph(_surfaces(np.random.default_rng(seed)), width_px))

    def view(self, camera: Camera, pan_deg: float, tilt_deg: float, roll_deg: float = 0) -> Array:
        """The picture that `camera` takes at these angles of a robot's head."""
        reach_px = math.hypot(camera.width, camera.height) / 2
        reach_deg = abs(tilt_deg) + math.degrees(math.atan(reach_px / camera.focal_px))
        step = GRID_PX if reach_deg < 90 - POLE_MARGIN_DEG else 1
        us, vs = (
            (np.arange(-1, side // step + 2) + 0.5) * step - 0.5
            for side in (camera.width, camera.height)
        )
        rays = camera.rays(np.stack(np.meshgrid(us, vs), axis=-1)).astype(np.float32)
        # Pan is added afterwards, which keeps the photo's seam out of the interpolation.
        x, y, z = cv2.split(cv2.transform(rays, robot_rotation(0, tilt_deg, roll_deg)))
        height, width = self.photo.shape[:2]
        columns = (np.arctan2(x, z) / math.tau + (0.5 - float(pan_deg) / 360) % 1) * width - 0.5
        rows = (np.arctan2(y, np.sqrt(x * x + z * z)) / math.pi + 0.5) * height - 0.5
        map_x, map_y = (
            cv2.resize(grid, None, fx=step, fy=step)[step:, step:][: camera.height, : camera.width]
            for grid in (columns, rows.clip(0, height - 1))
        )
        return cv2.remap(self.photo, map_x, map_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)


def _photograph(surfaces: list[Array], width_px: int) -> Array:
    """Cast rays at the box. Surface 2 * axis + 1 is on that axis's positive side."""
    height_px = width_px // 2
    photo = np.empty((height_px, width_px, 3), np.uint8)
    east = ((np.arange(width_px, dtype=np.float32) + 0.5) / width_px - 0.5) * math.tau
    for top in range(0, height_px, 64):
        strip = photo[top : top + 64]
        rows = np.arange(top, top + len(strip), dtype=np.float32)[:, None]
        down = ((rows + 0.5) / height_px - 0.5) * math.pi
        rays = (np.cos(down) * np.sin(east), np.sin(down), np.cos(down) * np.cos(east))
        scaled = np.broadcast_arrays(*(r / half for r, half in zip(rays, HALF_ROOM_M, strict=True)))
        reach = np.abs(scaled).max(axis=0)
        for axis, (across, along) in enumerate([(2, 1), (0, 2), (0, 1)]):
            for side, sign in enumerate((-1, 1)):
                hit = sign * scaled[axis] == reach
                if hit.any():
                    surface = surfaces[2 * axis + side]
                    u = (scaled[across] / reach + 1) * ((surface.shape[1] - 1) / 2)
                    v = (scaled[along] / reach + 1) * ((surface.shape[0] - 1) / 2)
                    cv2.copyTo(cv2.remap(surface, u, v, cv2.INTER_LINEAR), hit.view("u1"), strip)
    return photo


def _surfaces(rng: np.random.Generator) -> list[Array]:
    wide, high, deep = (2 * HALF_ROOM_M * SURFACE_PX_PER_M).astype(int).tolist()
    surfaces = [
        _wall(rng, deep, high),
        _wall(rng, deep, high),
        _boards(rng, wide, deep, colour=(222, 228, 230), board_px=(130, 130)),
        _boards(rng, wide, deep, colour=(88, 128, 172), board_px=(240, 36)),
        _wall(rng, wide, high),
        _wall(rng, wide, high),
    ]
    for surface in surfaces:
        for cell_px, depth in ((120, 10), (5, 9)):  # uneven light, then grain
            coarse = rng.integers(0, depth, np.array(surface.shape[:2]) // cell_px, np.uint8)
            shade = cv2.resize(coarse, surface.shape[1::-1])
            cv2.subtract(surface, cv2.cvtColor(shade, cv2.COLOR_GRAY2BGR), surface)
    return [cv2.GaussianBlur(surface, (0, 0), 0.7) for surface in surfaces]


def _paint(rng: np.random.Generator) -> list[float]:
    return list(map(float, rng.choice(PAINTS) * rng.uniform(0.7, 1.08)))


def _boards(
    rng: np.random.Generator,
    width: int,
    height: int,
    colour: tuple[int, int, int],
    board_px: tuple[int, int],
) -> Array:
    surface = np.full((height, width, 3), np.multiply(colour, 0.6), np.uint8)
    length, breadth = board_px
    for top in range(0, height, breadth):
        for left in range(-int(rng.integers(length)), width, length):
            board = surface[top + 2 : top + breadth, max(left + 2, 0) : left + length]
            board[:] = np.multiply(colour, rng.uniform(0.85, 1.08))
    return surface


def _wall(rng: np.random.Generator, width: int, height: int) -> Array:
    wall = np.full((height, width, 3), 190 + 0.2 * np.array(_paint(rng)), np.uint8)
    wall[-22:] = 240
    edges = np.linspace(20, width - 20, 6).astype(int)
    for bay, left in enumerate(edges[:-1]):
        area = wall[50:-22, left + 12 : edges[bay + 1] - 12]
        if bay % 3 == 1:
            _bookcase(rng, area)
        else:
            for part in np.array_split(area[:-40], int(rng.integers(2, 4))):
                top, bottom, start, end = rng.integers(6, 30, 4)
                _picture(rng, part[top:-bottom, start:-end])
    return wall


def _bookcase(rng: np.random.Generator, area: Array) -> None:
    area[:] = (62, 92, 128)
    for shelf in np.array_split(area[:, 7:-7], 6):
        shelf[7:] = (30, 42, 58)
        left = 0
        while left < shelf.shape[1]:
            thickness, top = int(rng.integers(6, 16)), int(rng.integers(14, 42))
            book = shelf[top:, left + 1 : left + thickness]
            book[:] = _paint(rng)
            book[8 : int(rng.integers(10, 22)), 1:-1] = _paint(rng)
            left += thickness


def _picture(rng: np.random.Generator, area: Array) -> None:
    area[:] = (44, 48, 56)
    area[4:-4, 4:-4] = 244
    canvas = np.full_like(area[11:-11, 11:-11], _paint(rng))
    size = canvas.shape[1::-1]
    for _ in range(9):
        centre = rng.integers(0, size)
        corners = (centre + rng.integers(-45, 45, (3, 2))).astype(np.int32)
        cv2.fillConvexPoly(canvas, corners, _paint(rng), cv2.LINE_AA)
        spot = rng.integers(0, size).tolist()
        cv2.circle(canvas, spot, int(rng.integers(4, 20)), _paint(rng), -1, cv2.LINE_AA)
    area[11:-11, 11:-11] = canvas
