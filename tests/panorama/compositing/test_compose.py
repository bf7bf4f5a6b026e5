import cv2
import numpy as np
import pytest

from headcue.bench.sweeps import (
    write_sweep,
)
from headcue.panorama.compositing import compose
from headcue.panorama.stitch import stitch


def test_the_picture_is_cropped_to_what_was_seen(folder, out):
    report = stitch(folder, out)
    image = cv2.imread(str(out))
    assert image.shape[1] / report["px_per_deg"] < 190
    assert all(edge.max() > 20 for edge in (image[:2], image[-2:], image[:, :2], image[:, -2:]))


def test_a_passer_by_on_a_seam_is_whole_or_absent(webcam, tmp_path, out):
    folder = tmp_path / "photos"
    write_sweep(folder, webcam, [(15, 0), (-15, 0)], error_deg=0)
    photo = cv2.imread(str(folder / "00.jpg"))
    cv2.circle(photo, (234, 120), 14, (255, 0, 255), -1)
    cv2.imwrite(str(folder / "00.jpg"), photo)
    stitch(folder, out)
    blue, green, red = cv2.split(cv2.imread(str(out)).astype(np.int16))
    shown = np.count_nonzero(np.minimum(blue, red) - green > 100) / (np.pi * 14**2)
    assert shown < 0.05 or shown > 0.8


def test_a_panorama_past_the_limit_is_reduced(folder, out, monkeypatch):
    monkeypatch.setattr(compose, "MAX_PIXELS", 100_000)
    report = stitch(folder, out)
    assert 50_000 < report["width"] * report["height"] <= 100_000
    assert report["width"] / report["px_per_deg"] == pytest.approx(180, abs=8)
