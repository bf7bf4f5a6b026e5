"""Pictures with a known head pose: the BIWI database, or photos posed by the default engine."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.config.settings import Settings
from headcue.errors import UserError
from headcue.face.average import average_face
from headcue.face.fit import fit_pose
from headcue.face.networks.detector import Box
from headcue.face.networks.fetch import fetch_networks
from headcue.face.networks.stills import PhotoFinder
from headcue.geometry.angles import nearest_rotation
from headcue.geometry.camera import Camera
from headcue.media.photos import PHOTO_SUFFIXES, read_photo

BIWI_REPEATS = {"15": "03", "18": "05", "21": "02", "22": "07"}
"""Four people were recorded twice, and must not be on both sides of a cross-validation."""
BIWI_BOX_MM = 170.0
"""The size of the square around the head's centre in which its face is sought."""
MIN_PRESENCE = 0.9
"""Of the landmark network, for a photo's pose to count. Lower lets in more bad labels."""


class PosedImage(NamedTuple):
    image: Array
    camera: Camera
    rotation: Array
    """(3, 3) head to camera."""
    box: Box
    """Roughly where the face is."""


class TrainingImage(NamedTuple):
    person: str
    load: Callable[[], PosedImage | None]


def list_images(folders: Sequence[Path], settings: Settings) -> list[TrainingImage]:
    """A folder with an `rgb.cal` anywhere below it is BIWI. Any other holds plain photos."""
    pictures = []
    for folder in folders:
        calibrations = sorted(folder.rglob("rgb.cal"))
        if calibrations:
            found = [picture for path in calibrations for picture in _biwi_sequence(path)]
        else:
            found = _photos(folder, settings)
        if not found:
            raise UserError(f"{folder} holds no images. Give the BIWI database, or face photos.")
        pictures += found
    return pictures


def _biwi_sequence(calibration: Path) -> list[TrainingImage]:
    """`rgb.cal` is the intrinsics, 4 distortions, then the depth camera's rotation and place."""
    numbers = _read_numbers(calibration, 25)
    focal_px, depth_to_rgb = float(numbers[0]), numbers[13:25].reshape(4, 3)
    _check_rotation(depth_to_rgb[:3], calibration)
    folder = calibration.parent
    person = str(folder.with_name(BIWI_REPEATS.get(folder.name, folder.name)))
    return [
        TrainingImage(person, partial(_biwi_frame, path, focal_px, depth_to_rgb))
        for path in sorted(folder.glob("frame_*_rgb.*"))
    ]


def _biwi_frame(path: Path, focal_px: float, depth_to_rgb: Array) -> PosedImage | None:
    """A pose file is the head's rotation, row by row, and its centre in the depth camera's axes."""
    pose_file = path.with_name(f"{path.stem.removesuffix('rgb')}pose.txt")
    pose = _read_numbers(pose_file, 12).reshape(4, 3)
    _check_rotation(pose[:3], pose_file)
    centre_mm = depth_to_rgb[:3] @ pose[3] + depth_to_rgb[3]
    if centre_mm[2] < BIWI_BOX_MM:
        return None
    image = read_photo(path)
    camera = Camera(image.shape[1], image.shape[0], focal_px)
    u, v = camera.project(centre_mm).tolist()
    box = Box(u, v, BIWI_BOX_MM * focal_px / centre_mm[2])
    return PosedImage(image, camera, depth_to_rgb[:3] @ pose[:3], box)


def _read_numbers(path: Path, count: int) -> Array:
    remedy = "Unpack the BIWI database again."
    try:
        numbers = np.array(path.read_text().split()[:count], float)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. {remedy}") from None
    except ValueError:
        numbers = np.empty(0)
    if len(numbers) < count or not np.isfinite(numbers).all():
        raise UserError(f"{path} does not start with {count} numbers. {remedy}")
    return numbers


def _check_rotation(matrix: Array, path: Path) -> None:
    if not np.allclose(matrix @ matrix.T, np.eye(3), atol=0.05):
        raise UserError(f"{path} holds no rotation matrix. Unpack the BIWI database again.")


def _photos(folder: Path, settings: Settings) -> list[TrainingImage]:
    """A person is a folder, or the number in names such as `017_smiling.jpg`."""
    paths = [
        path for path in sorted(folder.rglob("[!.]*")) if path.suffix.lower() in PHOTO_SUFFIXES
    ]
    if not paths:
        return []
    finder = PhotoFinder(fetch_networks(settings.pose.models_dir))
    pictures = []
    for path in paths:
        number = re.match(r"\d+(?=_)", path.name)
        person = folder / number[0] if number else path.parent
        load = partial(_posed_photo, path, finder, settings.camera.hfov_deg)
        pictures.append(TrainingImage(str(person), load))
    return pictures


def _posed_photo(path: Path, finder: PhotoFinder, hfov_deg: float) -> PosedImage | None:
    image, face = read_photo(path), average_face()
    camera = Camera.with_hfov(image.shape[1], image.shape[0], hfov_deg)
    found = finder.find(image, camera, max_faces=1)
    if not found or found[0].presence < MIN_PRESENCE:
        return None
    box = found[0].box
    results = (found[0], finder.network.infer(image, camera, box, face.mirror))
    rotations = [fit_pose(result, face.shape_mm, face.weights)[0].rotation for result in results]
    return PosedImage(image, camera, nearest_rotation(np.sum(rotations, axis=0)), box)
