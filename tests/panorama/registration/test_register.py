import cv2
import numpy as np
import pytest

from headcue.bench.sweeps import (
    Webcam,
    errors_deg,
    placed_in,
    write_sweep,
)
from headcue.geometry.camera import Camera
from headcue.panorama.stitch import stitch
from headcue.synthetic.room import Room


def test_a_wide_lens_with_barrel_distortion_closes_the_circle(room, tmp_path, out):
    wide = Webcam(room, Camera.with_hfov(320, 240, 95), barrel=0.12)
    truth = write_sweep(tmp_path / "photos", wide, [(pan, 0) for pan in range(0, 360, 60)])
    report = stitch(tmp_path / "photos", out)
    assert errors_deg(placed_in(report), truth).max() < 0.1
    assert report["hfov_deg"] == pytest.approx(95, abs=0.5)
    assert report["distortion"] == pytest.approx(-0.11, abs=0.02)
    assert report["width"] == round(360 * report["px_per_deg"])


def test_identical_tiles_do_not_pull_views_from_their_angles(webcam, tmp_path, out):
    y, x = np.mgrid[:1024, :2048]
    tiles = np.where((x % 64 < 5) | (y % 64 < 5), 60, 200).astype(np.uint8)
    room = Room(cv2.cvtColor(cv2.GaussianBlur(tiles, (0, 0), 1), cv2.COLOR_GRAY2BGR))
    aims = [(pan, tilt) for tilt in (-14, 14) for pan in (-38, 0, 38)]
    truth = write_sweep(tmp_path / "photos", Webcam(room, webcam.camera), aims, error_deg=1)
    assert errors_deg(placed_in(stitch(tmp_path / "photos", out, 60)), truth).max() < 0.1


def test_without_angles_it_finds_the_order_and_names_a_stranger(folder, truth, webcam, out):
    (folder / "angles.csv").unlink()
    stranger = np.random.default_rng(0).integers(0, 255, (24, 32, 3), np.uint8)
    cv2.imwrite(str(folder / "03b.jpg"), cv2.resize(stranger, (320, 240)))
    report = stitch(folder, out)
    (left_out,) = [view for view in report["views"] if view["placed_by"] == "none"]
    assert "03b.jpg matches no other photo" in left_out["note"]
    assert errors_deg(placed_in(report), truth).max() < 0.1
    assert report["focal_px"] == pytest.approx(webcam.camera.focal_px, rel=0.005)
    assert report["views"][0]["tilt_deg"] == pytest.approx(-14, abs=2)


def test_without_angles_one_photo_may_be_zoomed(folder, truth, webcam, out):
    (folder / "angles.csv").unlink()
    photo = cv2.imread(str(folder / "01.jpg"))
    cv2.imwrite(str(folder / "01.jpg"), cv2.resize(photo[15:-15, 20:-20], (320, 240)))
    report = stitch(folder, out)
    assert report["views"][1]["focal_px"] == pytest.approx(webcam.camera.focal_px * 8 / 7, rel=0.01)
    assert errors_deg(placed_in(report), truth).max() < 0.1
