import math

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from headcue.bench.sweeps import Webcam, errors_deg, placed_in, write_sweep
from headcue.errors import UserError
from headcue.geometry.camera import Camera
from headcue.panorama.orientation import VERTICAL
from headcue.panorama.stitch import stitch
from support.command import headcue

ROW = [(pan, 0) for pan in (45, 15, -15, -45)]


def tag(path, orientation, store_turned_deg=0):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    with Image.open(path) as image:
        image.rotate(store_turned_deg, expand=True).save(path, exif=exif, quality=95)


def assert_upright(report, truth):
    assert {view["placed_by"] for view in report["views"]} == {"image"}
    assert errors_deg(placed_in(report), truth).max() < 0.2
    assert max(abs(view["roll_deg"]) for view in report["views"]) < 3


@pytest.fixture
def portrait(room, webcam):
    return Webcam(room, Camera(240, 320, webcam.camera.focal_px))


@pytest.mark.parametrize(
    ("shape", "tags", "error_deg"),
    [
        ("portrait", [8, 8, 8, 8], None),
        ("webcam", [6, 6, 6, 6], None),
        ("webcam", [1, 6, 3, 1], None),
        ("webcam", [6, 6, 6, 6], 1),
        ("webcam", [3, 3, 3, 3], 1),
    ],
)
def test_a_stale_exif_orientation_is_ignored(shape, tags, error_deg, request, tmp_path, out):
    truth = write_sweep(tmp_path / "in", request.getfixturevalue(shape), ROW, error_deg)
    for name, orientation in zip(truth, tags, strict=True):
        tag(tmp_path / "in" / name, orientation)
    report = stitch(tmp_path / "in", out)
    assert_upright(report, truth)
    assert "EXIF" in report["warnings"][0]


@pytest.mark.parametrize(
    ("aims", "exif"),
    [
        (ROW, None),
        ([(pan, -40) for pan in (30, 0, -30)], None),
        ([(0, tilt) for tilt in (-25, 0, 25)], None),
        ([(0, tilt) for tilt in (-45, -15, 15, 45)], True),
    ],
    ids=["level", "looking up", "vertical", "long vertical with --exif"],
)
def test_a_true_exif_orientation_is_kept(aims, exif, portrait, tmp_path, out):
    truth = write_sweep(tmp_path / "in", portrait, aims, None)
    for name in truth:
        tag(tmp_path / "in" / name, 6, store_turned_deg=90)
    report = stitch(tmp_path / "in", out, exif=exif)
    assert_upright(report, truth)
    could_be_stale = aims[0][1] != aims[1][1] and exif is None
    assert report.get("warnings") == ([VERTICAL] if could_be_stale else None)


@pytest.mark.parametrize(("error_deg", "by_exif"), [(None, False), (None, True), (1, False)])
def test_portrait_and_landscape_photos_are_joined(
    error_deg, by_exif, webcam, portrait, tmp_path, out
):
    truth = write_sweep(tmp_path / "in", webcam, ROW[:3], error_deg)
    truth["01.jpg"] = write_sweep(tmp_path / "other", portrait, ROW[1:2], None)["00.jpg"]
    (tmp_path / "other/00.jpg").replace(tmp_path / "in/01.jpg")
    if by_exif:
        tag(tmp_path / "in/01.jpg", 8, store_turned_deg=-90)
    report = stitch(tmp_path / "in", out)
    assert_upright(report, truth)
    assert "warnings" not in report


def in_radians(table):
    header, *rows = [line.split(",") for line in table.read_text().split()]
    rows = [[name, *(str(math.radians(float(a))) for a in angles)] for name, *angles in rows]
    table.write_text("\n".join(",".join(row) for row in [header, *rows]))


def test_angles_in_radians_are_recognised(folder, truth, out):
    in_radians(folder / "angles.csv")
    report = stitch(folder, out)
    assert_upright(report, truth)
    assert report["views"][0]["pan_deg"] == pytest.approx(76, abs=2)
    assert "radians" in report["warnings"][0]


def test_small_angles_in_degrees_stay_degrees(webcam, tmp_path, out):
    write_sweep(tmp_path / "in", webcam, [(4, 0), (0, 1), (-4, 0)], error_deg=0)
    report = stitch(tmp_path / "in", out, 60)
    assert report["views"][0]["pan_deg"] == pytest.approx(4, abs=1)
    assert "warnings" not in report


def test_blank_photos_are_not_stacked_by_radians(folder, out):
    in_radians(folder / "angles.csv")
    for path in folder.glob("*.jpg"):
        cv2.imwrite(str(path), np.full((240, 320, 3), 200, np.uint8))
    with pytest.raises(UserError, match="radians"):
        stitch(folder, out)


def test_a_doubtful_registration_is_reported(folder, out):
    stranger = np.random.default_rng(0).integers(0, 255, (24, 32, 3), np.uint8)
    cv2.imwrite(str(folder / "02.jpg"), cv2.resize(stranger, (320, 240)))
    said = headcue("stitch", folder, "-o", out).stderr
    assert "doubtful" in said
    assert "most of all 02.jpg" in said
    assert "doubtful" in out.with_suffix(".json").read_text()
