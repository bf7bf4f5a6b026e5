"""`NAME.json`: the lens, the panorama's extent, and where each photo was placed."""

import json
import math
from pathlib import Path
from typing import Any

from headcue.files.output import OutputKind
from headcue.geometry.angles import robot_angles
from headcue.panorama.compositing.compositor import Equirectangular
from headcue.panorama.folder import has_size, other_size
from headcue.panorama.lens import Cameras
from headcue.panorama.orientation import FAR_OUT_DEG, RegisteredPhotos

VERSION = 1
_MAX_BYTES = 10_000_000
_MAX_NAMED = 5


def _is_report(path: Path) -> bool:
    keys = {"version", "focal_px", "px_per_deg", "left_pan_deg", "top_tilt_deg", "views"}
    return path.stat().st_size < _MAX_BYTES and keys <= json.loads(path.read_bytes()).keys()


REPORT = OutputKind("a report from `headcue stitch`", _is_report)


def make_report(
    result: RegisteredPhotos, cameras: Cameras, picture: Equirectangular
) -> dict[str, Any]:
    """`cameras` are those of `result`, at the photos' full size."""
    camera = cameras.lens.camera
    warnings = [*result.warnings, *([_doubt(result)] if result.registration.doubtful else [])]
    return {
        "version": VERSION,
        "focal_px": round(camera.focal_px, 3),
        "hfov_deg": round(math.degrees(2 * math.atan2(camera.width / 2, camera.focal_px)), 3),
        "distortion": round(cameras.lens.distortion, 5) + 0.0,
        "width": picture.image.shape[1],
        "height": picture.image.shape[0],
        "px_per_deg": picture.px_per_deg,
        "left_pan_deg": round(picture.left_pan_deg, 5),
        "top_tilt_deg": round(picture.top_tilt_deg, 5),
        **({"warnings": warnings} if warnings else {}),
        "views": _views(result, cameras),
    }


def _doubt(result: RegisteredPhotos) -> str:
    names = [result.used[index].path.name for index in result.registration.conflicting]
    return (
        "The registration is doubtful: photos that should overlap do not look alike, most of all "
        f"{', '.join(names[:_MAX_NAMED])}. Check angles.csv, and whether the scene or the camera "
        "moved."
    )


def _views(result: RegisteredPhotos, cameras: Cameras) -> list[dict[str, Any]]:
    found, rotations = result.registration, result.upright_rotations()
    offsets_deg = result.offsets_deg()
    indices = {photo.path: index for index, photo in enumerate(result.used)}
    views = []
    for photo in result.photos:
        name, index = photo.path.name, indices.get(photo.path, -1)
        view: dict[str, Any] = {"file": name, "pan_deg": None, "tilt_deg": None, "roll_deg": None}
        view["placed_by"] = found.placed_by(index)
        if not has_size(photo, result.size):
            view["note"] = f"{other_size(photo, result.size)}, so it is left out."
        elif index not in rotations:
            view["note"] = f"{name} matches no other photo, so it is left out."
        else:
            angles = (round(angle, 4) + 0.0 for angle in robot_angles(rotations[index]))
            view["pan_deg"], view["tilt_deg"], view["roll_deg"] = angles
            place = found.numbers.index(index)
            if abs(cameras.zooms[place] - 1) > 1e-6:
                view["focal_px"] = round(cameras.lens_of(place).camera.focal_px, 3)
            if (off_deg := offsets_deg.get(index, 0)) > FAR_OUT_DEG:
                view["note"] = f"{name} fits {off_deg:.0f}° away from its line in angles.csv."
        views.append(view)
    return views


def messages_in(report: dict[str, Any]) -> list[str]:
    """What the user should be told."""
    notes = [view["note"] for view in report["views"] if "note" in view]
    return [*notes, *report.get("warnings", [])]
