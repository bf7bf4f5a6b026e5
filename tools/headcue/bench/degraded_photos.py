"""Unrelated photos with known truth, degraded as photos from the web are."""

import cv2
import numpy as np
from numpy.random import Generator

from headcue.arrays import Array
from headcue.bench.accuracy import Clip
from headcue.geometry.angles import head_rotation
from headcue.geometry.camera import Camera
from headcue.synthetic.person import RenderedHead

MAX_ANGLES_DEG = (60, 35, 30)
CAMERA = Camera.with_hfov(450, 450, 65)


def degraded_renderings(head: RenderedHead, count: int) -> tuple[Clip, list[Array]]:
    """The photos, and the true rotation in each."""
    rng = np.random.default_rng(0)
    angles = rng.uniform(-1, 1, (count, 3)) * MAX_ANGLES_DEG
    photos = []
    for yaw, pitch, roll in angles.tolist():
        place_mm = (rng.normal(0, 25), rng.normal(0, 25), rng.uniform(300, 900))
        photos.append(degraded(head.render(yaw, pitch, roll, place_mm, CAMERA), rng))
    return Clip(photos, [0.0] * count), [head_rotation(*each) for each in angles]


def degraded(image: Array, rng: Generator) -> Array:
    """Patchy light, a wrong gamma, blur, noise, JPEG, and for a third of them no colour."""
    if rng.random() < 1 / 3:
        image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    light = cv2.resize(rng.normal(0, 0.4, (9, 9)), image.shape[1::-1], None, 0, 0, cv2.INTER_CUBIC)
    lit = 255 * (image / 255 * np.exp(light)[..., None]) ** np.exp(rng.normal(0, 0.3))
    soft = cv2.GaussianBlur(lit, (0, 0), rng.uniform(0.3, 1.5))
    photo = (soft + rng.normal(0, rng.uniform(0, 6), image.shape[:2])[..., None]).clip(0, 255)
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(30, 90))]
    packed = cv2.imencode(".jpg", photo.astype(np.uint8), quality)[1]
    return np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))
