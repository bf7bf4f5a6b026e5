import json
import re

import cv2
import numpy as np
import pytest
from PIL import Image

from headcue.bench.sweeps import (
    errors_deg,
    picture_error,
    placed_in,
    read_rotations,
    write_sweep,
)
from headcue.geometry.angles import angle_between_deg
from headcue.panorama.stitch import stitch
from support.command import succeeds


def placed_by(report):
    return {view["file"]: view["placed_by"] for view in report["views"]}


def edit_angles(folder, change):
    header, *rows = [line.split(",") for line in (folder / "angles.csv").read_text().split()]
    (folder / "angles.csv").write_text("\n".join(",".join(row) for row in [header, *change(rows)]))


def photo_sphere(path):
    with Image.open(path) as image:
        return dict(re.findall(r'GPano:(\w+)="([^"]*)"', image.info["xmp"].decode()))


def test_the_command_finds_the_rotations_and_the_focal_length(folder, truth, webcam, out):
    assert "8 photos placed by image" in succeeds("stitch", folder, "-o", out)
    report = json.loads(out.with_suffix(".json").read_text())
    assert errors_deg(placed_in(report), truth).max() < 0.05
    assert report["focal_px"] == pytest.approx(webcam.camera.focal_px, rel=0.002)
    assert report["px_per_deg"] == pytest.approx(np.radians(webcam.camera.focal_px), rel=0.02)
    in_robot_frame = [angle_between_deg(turn, truth[n]) for n, turn in placed_in(report).items()]
    assert max(in_robot_frame) < 1.5


@pytest.mark.parametrize(
    "aims",
    [
        [(pan, tilt) for pan in (-40, 0, 40) for tilt in (-10, 20)],
        [(pan, tilt) for pan in (130, 170, -150) for tilt in (-20, 10)],
        [(pan, 0) for pan in range(0, 360, 40)],
        [(0, -88), *((pan, -55) for pan in range(0, 360, 60))],
    ],
    ids=["ahead", "behind", "full circle", "zenith"],
)
def test_the_picture_shows_the_room_where_the_report_says(aims, webcam, room, tmp_path, out):
    write_sweep(tmp_path / "photos", webcam, aims, error_deg=0)
    report = stitch(tmp_path / "photos", out)
    error = picture_error(out, report, room)
    assert error.mean() < 3.5
    assert np.quantile(error, 0.99) < 17  # the exposures differ by up to 80 levels

    sphere = photo_sphere(out)
    assert sphere["ProjectionType"] == "equirectangular"
    full, left, width, height = (
        int(sphere[f"{name}Pixels"])
        for name in (
            "FullPanoWidth",
            "CroppedAreaLeft",
            "CroppedAreaImageWidth",
            "CroppedAreaImageHeight",
        )
    )
    assert (height, width) == cv2.imread(str(out)).shape[:2]
    assert 0 <= left <= full - width
    left_pan_deg = 180 - 360 * left / full - float(sphere["PoseHeadingDegrees"])
    assert abs((left_pan_deg - report["left_pan_deg"] + 180) % 360 - 180) < 0.1


def test_the_same_input_gives_the_same_bytes(folder, tmp_path):
    (folder / "angles.csv").unlink()  # features are found with random trees
    for name in "ab":
        stitch(folder, tmp_path / f"{name}.jpg")
    for suffix in (".jpg", ".json"):
        assert (tmp_path / f"a{suffix}").read_bytes() == (tmp_path / f"b{suffix}").read_bytes()


def test_a_blank_view_is_placed_by_its_angles(folder, out):
    cv2.imwrite(str(folder / "05.jpg"), np.full((240, 320, 3), 200, np.uint8))
    report = stitch(folder, out)
    assert [name for name, by in placed_by(report).items() if by != "image"] == ["05.jpg"]
    assert placed_by(report)["05.jpg"] == "angles"
    given = read_rotations(folder / "angles.csv")["05.jpg"]
    assert angle_between_deg(placed_in(report)["05.jpg"], given) < 1


def test_a_blank_view_shares_the_drift_of_its_neighbours(webcam, tmp_path, out):
    folder = tmp_path / "photos"
    aims = [(pan, tilt) for tilt in (-14, 14) for pan in range(-114, 115, 38)]
    truth = write_sweep(folder, webcam, aims, error_deg=0)
    edit_angles(folder, lambda rows: [[n, str(float(pan) * 1.04), tilt] for n, pan, tilt in rows])
    cv2.imwrite(str(folder / "01.jpg"), np.full((240, 320, 3), 200, np.uint8))
    assert errors_deg(placed_in(stitch(folder, out)), truth).max() < 1  # its angles are 3° off


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: [[n, "70" if n == "02.jpg" else pan, tilt] for n, pan, tilt in rows],
        lambda rows: [[n, str(-float(pan)), tilt] for n, pan, tilt in rows],
        lambda rows: rows[:2] + rows[3:],
        lambda rows: [*rows[:2], ["02.jpg", "", ""], *rows[3:]],
    ],
    ids=["one wrong line", "wrong sign", "no line", "empty cells"],
)
def test_the_pictures_overrule_angles_that_are_wrong_or_missing(change, folder, truth, out):
    edit_angles(folder, change)
    report = stitch(folder, out)
    assert set(placed_by(report).values()) == {"image"}
    assert errors_deg(placed_in(report), truth).max() < 0.1


def test_one_photo_with_angles_is_a_panorama(webcam, tmp_path, out):
    write_sweep(tmp_path / "photos", webcam, [(50, 0)], error_deg=0)
    report = stitch(tmp_path / "photos", out, 60)
    assert placed_by(report) == {"00.jpg": "angles"}
    assert report["left_pan_deg"] == pytest.approx(report["views"][0]["pan_deg"] + 30, abs=0.5)
