"""From a folder of photos to a panorama and its report."""

import json
import math
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import cv2

from headcue.errors import UserError
from headcue.files.output import whole_file
from headcue.geometry.angles import angle_between_deg, robot_angles
from headcue.geometry.camera import Camera
from headcue.media.photos import read_photo
from headcue.messages.camera import DEFAULT_HFOV_DEG
from headcue.panorama.folder import Photo, other_size, read_folder
from headcue.panorama.lens import Lens
from headcue.panorama.photosphere import write_photosphere
from headcue.panorama.register import Registration, register
from headcue.panorama.render import Source, render
from headcue.panorama.view import make_view

REPORT_VERSION = 1
FAR_OUT_DEG = 12
"""A view that lands this far from its angles gets a note."""


def stitch(
    folder: Path, output: Path, hfov_deg: float | None = None, listed_only: bool = False
) -> dict[str, Any]:
    """Write the picture, and the report beside it.

    `hfov_deg` is a first guess. `listed_only` passes over photos that have no angles.
    """
    if output.suffix.lower() not in (".jpg", ".jpeg"):
        raise UserError(f"{output} does not end in .jpg. A panorama is a JPEG: name it NAME.jpg.")
    cv2.setNumThreads(1)  # the pieces are small, and a robot's other services need their cores
    everything, size = read_folder(folder, listed_only)
    inputs = [photo.path for photo in everything]
    with (
        whole_file(output.with_suffix(".json")) as report_draft,
        whole_file(output, inputs) as picture_draft,
    ):
        photos = [photo for photo in everything if photo.size == size]
        views = [make_view(read_photo(photo.path)) for photo in photos]
        angles = {n: photo.rotation for n, photo in enumerate(photos) if photo.rotation is not None}
        height, width = views[0].grey.shape
        guess = Lens(Camera.with_hfov(width, height, hfov_deg or DEFAULT_HFOV_DEG))
        found = register(views, angles, guess)
        if not found.numbers:
            odd = [other_size(photo, size) for photo in everything if photo.size != size]
            raise UserError(
                f"{odd[0]}, and no two of one size overlap. Use one camera at one size."
                if odd
                else f"No two photos in {folder} overlap recognisably. "
                "Add photos that overlap by a third, or give their angles in angles.csv."
            )

        lens = found.cameras.lens.resized(*size)
        found = found._replace(cameras=found.cameras._replace(lens=lens))
        sources = [
            Source(
                partial(read_photo, photos[index].path),
                views[index].thumbnail,
                second_rate=photos[index].blurred or index not in found.by_image,
            )
            for index in found.numbers
        ]
        del views
        picture = render(sources, found.cameras)
        numbers = {photo.path: number for number, photo in enumerate(photos)}
        report = {
            "version": REPORT_VERSION,
            "focal_px": round(lens.camera.focal_px, 3),
            "hfov_deg": round(math.degrees(2 * math.atan2(size[0] / 2, lens.camera.focal_px)), 3),
            "distortion": round(lens.distortion, 5) + 0.0,
            "width": picture.image.shape[1],
            "height": picture.image.shape[0],
            "px_per_deg": picture.px_per_deg,
            "left_pan_deg": round(picture.left_pan_deg, 5),
            "top_tilt_deg": round(picture.top_tilt_deg, 5),
            "views": [_entry(photo, numbers, found, size) for photo in everything],
        }
        write_photosphere(picture_draft, picture, len(sources))
        report_draft.write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
    return report


def _entry(
    photo: Photo, numbers: Mapping[Path, int], found: Registration, size: tuple[int, int]
) -> dict[str, Any]:
    number = numbers.get(photo.path, -1)
    angles: Sequence[float | None] = (None, None, None)
    more: dict[str, Any] = {}
    if photo.size != size:
        more["note"] = f"{other_size(photo, size)}, so it is left out."
    elif number not in found.numbers:
        more["note"] = f"{photo.path.name} matches no other photo, so it is left out."
    else:
        place = found.numbers.index(number)
        rotation = found.cameras.rotations[place]
        if abs(found.cameras.zooms[place] - 1) > 1e-6:
            more["focal_px"] = round(found.cameras.lens_of(place).camera.focal_px, 3)
        angles = [round(angle, 4) + 0.0 for angle in robot_angles(rotation)]
        off_deg = 0 if photo.rotation is None else angle_between_deg(rotation, photo.rotation)
        if off_deg > FAR_OUT_DEG:
            more["note"] = (
                f"{photo.path.name} fits {off_deg:.0f}° away from its line in angles.csv."
            )
    return {
        "file": photo.path.name,
        **dict(zip(("pan_deg", "tilt_deg", "roll_deg"), angles, strict=True)),
        "placed_by": found.placed_by(number),
        **more,
    }
