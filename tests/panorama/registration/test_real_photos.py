import shutil

import numpy as np
import pytest

from headcue.bench.sweeps import errors_deg, placed_in, read_rotations
from headcue.geometry.camera import Camera
from headcue.media.photos import read_photo
from headcue.panorama.lens import Lens, unzoomed
from headcue.panorama.registration.correlation import align_pair
from headcue.panorama.registration.features import compute_features
from headcue.panorama.stitch import stitch


@pytest.mark.parametrize(
    ("name", "median_deg", "worst_deg"), [("tiled_room", 0.02, 0.06), ("bare_walls", 0.08, 0.2)]
)
def test_rendered_rooms_are_registered(name, median_deg, worst_deg, data, out):
    report = stitch(data / "sweeps" / name, out)
    errors = errors_deg(placed_in(report), read_rotations(data / f"sweeps/{name}.truth.csv"))
    assert len(errors) == 24
    assert np.median(errors) < median_deg
    assert errors.max() < worst_deg


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "placed", "left_out"),
    [("weir", 3, 1), ("apartment", 12, 0), ("adobe_shanghai", 30, 0), ("phone_lobby", 75, 0)],
)
def test_real_photos_are_placed(name, placed, left_out, data, out):
    report = stitch(data / "photos" / name, out)
    assert (len(placed_in(report)), len(report["views"])) == (placed, placed + left_out)


@pytest.mark.slow
@pytest.mark.parametrize("pattern", ["apartment/*", "phone_lobby/img-r1-*"])
def test_a_hand_held_circle_closes_without_angles(pattern, data, tmp_path, out):
    (tmp_path / "photos").mkdir()
    for path in (data / "photos").glob(pattern):
        shutil.copy(path, tmp_path / "photos")
    report = stitch(tmp_path / "photos", out)
    around = sorted((view["pan_deg"], view["file"]) for view in report["views"])
    files = [file for _, file in around]
    rotations, size = placed_in(report), read_photo(tmp_path / "photos" / files[0]).shape[1::-1]
    views = [compute_features(read_photo(tmp_path / "photos" / file)) for file in files]
    lens = Lens(Camera(*size, report["focal_px"]), report["distortion"])
    cameras = unzoomed(
        np.array([rotations[file] for file in files]), lens.resized(*views[0].grey.shape[::-1])
    )
    for second in range(len(files)):
        found = align_pair(views, cameras, (second - 1, second), sigma_deg=1)
        assert found, files[second]
        assert found.ncc > 0.3, files[second]
