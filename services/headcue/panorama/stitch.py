"""From a folder of photos to a panorama and its report."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import cv2

from headcue.errors import UserError
from headcue.files.output import check_outputs, whole_file
from headcue.messages.camera import DEFAULT_HFOV_DEG
from headcue.panorama.compositing.compose import InputImage, compose
from headcue.panorama.folder import has_size, other_size, read_folder
from headcue.panorama.orientation import read_at_size, register_photos
from headcue.panorama.photosphere import PANORAMA, write_photosphere
from headcue.panorama.report import REPORT, make_report


def stitch(
    folder: Path,
    output: Path,
    hfov_deg: float | None = None,
    *,
    listed_only: bool = False,
    exif: bool | None = None,
    force: bool = False,
) -> dict[str, Any]:
    """Write the panorama, and the report beside it.

    `hfov_deg` is a first guess. `listed_only` is for the service's own folder: it skips photos that
    have no angles yet. `exif` says whether to apply the photos' EXIF orientation; by default it is
    applied unless it is found stale.
    """
    if output.suffix.lower() not in (".jpg", ".jpeg"):
        raise UserError(f"{output} does not end in .jpg. A panorama is a JPEG: name it NAME.jpg.")
    cv2.setNumThreads(1)  # the pieces are small, and a robot's other services need their cores
    photos, report_path = read_folder(folder, listed_only), output.with_suffix(".json")
    inputs = [photo.path for photo in photos]
    check_outputs((output, PANORAMA), (report_path, REPORT), force=force, inputs=inputs)

    result = register_photos(photos, hfov_deg or DEFAULT_HFOV_DEG, exif, in_degrees=listed_only)
    found, size = result.registration, result.size
    if not found.numbers:
        odd = [other_size(photo, size) for photo in result.photos if not has_size(photo, size)]
        raise UserError(
            f"{odd[0]}, and no two of one size overlap. Use one camera at one size."
            if odd
            else f"No two photos in {folder} overlap recognisably. "
            "Add photos that overlap by a third, or give their angles in angles.csv."
        )
    cameras = found.cameras._replace(lens=found.cameras.lens.resized(*size))
    sources = [
        InputImage(
            partial(read_at_size, result.used[index], size),
            result.thumbnails[index],
            low_priority=result.used[index].blurred or index not in found.by_image,
        )
        for index in found.numbers
    ]
    picture = compose(sources, cameras)
    report = make_report(result, cameras, picture)
    with whole_file(report_path) as report_draft, whole_file(output) as picture_draft:
        write_photosphere(picture_draft, picture, len(sources))
        report_draft.write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
    return report
