"""Training photos, fitted automatically by the landmark network. The fits are model-labelled."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.errors import UserError
from headcue.face.alignment.pyramid import Pyramid
from headcue.face.average import average_face
from headcue.face.fit import HeadPose, fit_pose
from headcue.face.networks.detector import FaceDetector
from headcue.face.networks.landmarks import LandmarkNetwork
from headcue.geometry.angles import angle_between_deg, nearest_rotation
from headcue.geometry.camera import Camera
from headcue.media.photos import PHOTO_SUFFIXES, read_photo
from headcue.tracker.face_crop import PX_PER_MM, FaceCrop, swing_and_twist
from headcue.tracker.mesh import Mesh

PORTRAIT_HFOV_DEG = 20.0
MIN_PRESENCE = 0.8
MAX_DISAGREEMENT_DEG = 9.0
"""Between the fits of a photo and of its mirror image. More keeps more profiles, and worse fits."""
FIT_NOISE_MM = 10.0
"""The landmarks' assumed noise, which sets the ridge penalty on shape and action amounts."""


class Portrait(NamedTuple):
    image: Array
    """A `FaceCrop`'s, as uint8."""
    points_mm: Array
    """(468, 3) the landmarks in that crop."""
    rotation: Array
    """Head to the crop's virtual camera."""


def photos_below(folder: Path, patterns: Sequence[str]) -> tuple[list[Path], list[Path]]:
    """The photos at any depth: those whose names match none of the patterns, and the others."""
    photos = sorted(p for p in folder.rglob("[!.]*") if p.suffix.lower() in PHOTO_SUFFIXES)
    if not photos:
        raise UserError(f"There are no photos below {folder}. Give a folder of JPEG or PNG files.")
    matching = {pattern: {p for p in photos if p.match(pattern)} for pattern in patterns if pattern}
    for pattern in patterns:
        if not matching.get(pattern):
            raise UserError(f'No photo is named like "{pattern}". Give a pattern like "anna*".')
    left_out = set[Path]().union(*matching.values())
    return [photo for photo in photos if photo not in left_out], sorted(left_out)


def label_photo(
    network: LandmarkNetwork, detector: FaceDetector, photo: Array, camera: Camera
) -> tuple[HeadPose, Array] | None:
    """The pose and the landmarks in camera axes, if the network is confident."""
    face = average_face()
    if not (boxes := detector.find(photo)):
        return None
    plain = network.infer_recentred(photo, camera, boxes[0])
    mirrored = network.infer(photo, camera, plain.box, face.mirror)
    (one, points), (other, more) = (
        fit_pose(landmarks, face.shape_mm, face.weights) for landmarks in (plain, mirrored)
    )
    apart_deg = angle_between_deg(one.rotation, other.rotation)
    if min(plain.presence, mirrored.presence) < MIN_PRESENCE or apart_deg > MAX_DISAGREEMENT_DEG:
        return None
    rotation = nearest_rotation(one.rotation + other.rotation)
    return HeadPose(rotation, (one.position_mm + other.position_mm) / 2), (points + more) / 2


def portrait_camera(photo: Array) -> Camera:
    return Camera.with_hfov(photo.shape[1], photo.shape[0], PORTRAIT_HFOV_DEG)


def fit_portraits(paths: Iterable[Path], networks: Path) -> Iterator[tuple[Path, Portrait]]:
    detector, network = FaceDetector(networks, far=False), LandmarkNetwork(networks)
    for path in paths:
        photo = read_photo(path)
        camera = portrait_camera(photo)
        if found := label_photo(network, detector, photo, camera):
            pose, points_mm = found
            step = max(1, int(camera.focal_px / pose.position_mm[2] / PX_PER_MM / 1.3))
            level = Pyramid(photo, camera, camera.centre_px, max(photo.shape), step)[0]
            crop = FaceCrop(level, pose.position_mm, np.array([1.0, 0, 0]))
            image = crop.image.round().astype(np.uint8)
            rotation = crop.to_camera.T @ pose.rotation
            yield path, Portrait(image, crop.to_plane_mm(points_mm), rotation)


class StateFitter:
    """Fits a state to landmarks by ridge regression. The fitted actions are discarded."""

    def __init__(self, mesh: Mesh):
        self._mean_mm = average_face().shape_mm
        self.surface = mesh.surface(self._mean_mm[:, :2])
        self._units_mm = np.concatenate([self.surface.shapes_mm, self.surface.actions_mm])

    def __call__(self, points_mm: Array, rotation: Array) -> Array:
        count, projection = len(points_mm), rotation[:2]
        columns = np.concatenate(
            [
                np.repeat(np.eye(2), count, 1),
                (projection @ self.surface.points_mm).reshape(1, -1),
                (projection @ self._units_mm).reshape(-1, 2 * count),
            ]
        )
        ridge = np.diag([0, 0, 0] + [FIT_NOISE_MM**2] * 6 + [(2 * FIT_NOISE_MM) ** 2] * 6)
        fit = np.linalg.solve(columns @ columns.T + ridge, columns @ points_mm[:, :2].T.ravel())
        shift_x, shift_y, scale, *amounts = fit
        shape = np.array(amounts[: len(self.surface.shapes_mm)]) / scale
        return np.array([*swing_and_twist(rotation), shift_x, shift_y, np.log(scale), *shape])
