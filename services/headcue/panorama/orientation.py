"""Registering a folder's photos, whose metadata may be wrong.

Registration needs images of one size, so a portrait photo among landscape ones (or the reverse) is
rotated by 90° first. Two common faults are then tested as hypotheses against the image content: an
EXIF orientation that is stale, and angles in radians.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.errors import UserError
from headcue.geometry.angles import angle_between_deg
from headcue.geometry.camera import Camera
from headcue.panorama.folder import Photo, has_size, usual_size
from headcue.panorama.lens import Lens
from headcue.panorama.registration.features import compute_features
from headcue.panorama.registration.register import Registration, register
from headcue.panorama.registration.unguided import wave_correct

FAR_OUT_DEG = 12
"""A photo that is registered further than this from its angles contradicts them."""
MAX_RADIANS = math.tau + 0.1
"""A table whose angles all stay below this may be in radians."""
MIN_SPREAD_RATIO = 3.0
"""How many times less the photos' down axes must vary when their EXIF orientation is ignored."""
MAX_VERTICAL_SWEEP_DEG = 120
"""A vertical sweep has the geometry of a horizontal one with a stale tag. Up to this length the
tag is believed. Longer vertical sweeps are rare, and would be smeared near the poles."""
MIN_SPREAD = 0.005
"""Down axes that vary less (about 6°) are level under either hypothesis."""

STALE_EXIF = "The photos' EXIF orientation does not fit the sweep, and is ignored. --exif keeps it."
VERTICAL = "By its EXIF orientation the sweep is vertical. If it lies on its side, add --no-exif."
RADIANS = "The angles in angles.csv fit the photos as radians, and are read so. Write degrees."


class RegisteredPhotos(NamedTuple):
    photos: list[Photo]
    """All of the folder's, under the hypothesis that was chosen."""
    size: tuple[int, int]
    """Width and height of the images that were registered."""
    used: list[Photo]
    """Those of that size, either way up. `registration` refers to them by index."""
    thumbnails: list[Array]
    registration: Registration
    warnings: tuple[str, ...] = ()

    def upright_rotations(self) -> dict[int, Array]:
        """Camera to world for each placed photo, without the 90° that gave it the usual size."""
        found = self.registration
        return {
            index: rotation @ _to_usual_size(self.used[index], self.size).T
            for index, rotation in zip(found.numbers, found.cameras.rotations, strict=True)
        }

    def offsets_deg(self) -> dict[int, float]:
        """How far from its angles each photo that has some was placed."""
        return {
            index: angle_between_deg(rotation, given)
            for index, rotation in self.upright_rotations().items()
            if (given := self.used[index].rotation) is not None
        }

    def confirmed(self) -> set[int]:
        """The photos whose content confirms their angles."""
        near = {index for index, off_deg in self.offsets_deg().items() if off_deg <= FAR_OUT_DEG}
        return near & self.registration.by_image


def read_at_size(photo: Photo, size: tuple[int, int]) -> Array:
    """The image, rotated by 90° anticlockwise if that gives it `size`."""
    image = photo.read()
    return image if photo.size == size else np.ascontiguousarray(np.rot90(image))


def register_photos(
    photos: list[Photo], hfov_deg: float, exif: bool | None, in_degrees: bool
) -> RegisteredPhotos:
    """`exif` says whether to apply the EXIF orientation. If it is None, the sweep decides.

    `in_degrees` says that the unit of the angles is certain.
    """
    if exif is False:
        photos = [photo.as_stored() for photo in photos]
    first = _register(photos, hfov_deg)
    given = np.array([photo.angles_deg for photo in photos if photo.angles_deg])
    if not len(given):
        if exif is not None or not _level_only_as_stored(first):
            return first
        if _may_be_vertical_sweep(first):
            return first._replace(warnings=(VERTICAL,))
        return _register_as_stored(first, hfov_deg)

    candidates = [first]
    varied = len(np.unique(given, axis=0)) > 1
    may_be_radians = not in_degrees and varied and np.abs(given).max() < MAX_RADIANS
    if may_be_radians:
        candidates.append(_register([photo.from_radians() for photo in photos], hfov_deg, RADIANS))
    if exif is None:
        suspect = [each for each in candidates if _tagged_photos_contradict_angles(each)]
        candidates += [_register_as_stored(each, hfov_deg) for each in suspect]
    best = max(candidates, key=_support)
    if may_be_radians and not best.registration.by_image:
        raise UserError(
            f"No angle in angles.csv is over {np.abs(given).max():.2g}, and the photos do not "
            "match each other there. If the angles are in radians, convert them to degrees."
        )
    return best


def _register_as_stored(first: RegisteredPhotos, hfov_deg: float) -> RegisteredPhotos:
    stored = [photo.as_stored() for photo in first.photos]
    return _register(stored, hfov_deg, *first.warnings, STALE_EXIF)


def _register(photos: list[Photo], hfov_deg: float, *warnings: str) -> RegisteredPhotos:
    size = usual_size(photos)
    used = [photo for photo in photos if has_size(photo, size)]
    views = [compute_features(read_at_size(photo, size)) for photo in used]
    turns = np.array([_to_usual_size(photo, size) for photo in used])
    angles = {
        index: photo.rotation @ turns[index]
        for index, photo in enumerate(used)
        if photo.rotation is not None
    }
    height, width = views[0].grey.shape
    found = register(views, angles, Lens(Camera.with_hfov(width, height, hfov_deg)))
    if not angles and any(used[index].size != size for index in found.numbers):
        # The horizon follows from the photos' upright axes.
        turns = turns[found.numbers]
        level = wave_correct(found.cameras.rotations @ turns.swapaxes(1, 2)) @ turns
        found = found._replace(cameras=found.cameras._replace(rotations=level))
    thumbnails = [view.thumbnail for view in views]
    return RegisteredPhotos(photos, size, used, thumbnails, found, warnings)


def _support(candidate: RegisteredPhotos) -> tuple[bool, int, float]:
    """Ranks hypotheses by how well the image content agrees with the angles."""
    confirmed = candidate.confirmed()
    offsets_deg = [off for index, off in candidate.offsets_deg().items() if index in confirmed]
    sound = bool(confirmed) and not candidate.registration.doubtful
    return sound, len(confirmed), -sum(offsets_deg)


def _tagged_photos_contradict_angles(result: RegisteredPhotos) -> bool:
    tagged = {index for index in result.registration.numbers if result.used[index].exif_turns}
    mostly_confirmed = 2 * len(tagged & result.confirmed()) > len(tagged)
    return bool(tagged) and (result.registration.doubtful or not mostly_confirmed)


def _level_only_as_stored(result: RegisteredPhotos) -> bool:
    upright = result.upright_rotations()
    if not upright:
        return False
    stored = [rotation @ _turn(result.used[n].exif_turns) for n, rotation in upright.items()]
    return _spread(list(upright.values())) > max(MIN_SPREAD_RATIO * _spread(stored), MIN_SPREAD)


def _may_be_vertical_sweep(result: RegisteredPhotos) -> bool:
    placed = [result.used[index] for index in result.registration.numbers]
    # Sensors store landscape images, so a tag on portrait pixels was applied to them already.
    width, height = placed[0].as_stored().size
    if height > width or len({photo.exif_turns for photo in placed}) > 1:
        return False
    camera = result.registration.cameras.lens.camera
    axes = result.registration.cameras.rotations[:, :, 2]
    sweep_rad = math.acos(np.clip((axes @ axes.T).min(), -1, 1))
    vfov_rad = 2 * math.atan2(camera.height / 2, camera.focal_px)
    return math.degrees(sweep_rad + vfov_rad) <= MAX_VERTICAL_SWEEP_DEG


def _spread(rotations: Sequence[Array]) -> float:
    """The spherical variance of the cameras' down axes: 0 for one level row."""
    return 1 - float(np.linalg.norm(np.mean(rotations, axis=0)[:, 1]))


def _to_usual_size(photo: Photo, size: tuple[int, int]) -> Array:
    return _turn(int(photo.size != size))


def _turn(quarters: int) -> Array:
    """From the camera axes of `np.rot90(image, quarters)` to those of the image."""
    return np.linalg.matrix_power(np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]]), quarters)
