"""Images with known poses become the SVRs' features and targets."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.pose.dlib_engine.features import FEATURE_COUNT, NormalisedLandmarks
from headcue.pose.dlib_engine.landmarks import Landmarker
from headcue.training.svr.datasets import PosedImage, TrainingImage

SMALL_FACE_PX = (45.0, 110.0)
"""The sizes that degraded copies are blurred to. Smaller favours far faces over near ones."""
MAX_NOISE = 6.0
"""The SD of a degraded copy's noise, in grey levels."""
RELIABLE_SCORE = 0.0
"""dlib's own threshold. As in the paper, faces that it does not reliably detect are left out."""
_MIRROR = np.diag([-1.0, 1.0, 1.0])


class Samples(NamedTuple):
    features: Array
    """(N, 136)."""
    angles_deg: Array
    """(N, 3) yaw, pitch and roll, against the viewing ray."""
    people: Array
    """(N,) names."""


def collect(pictures: Iterable[TrainingImage], landmarker: Landmarker) -> Samples:
    """Each picture as it is, and mirrored and degraded."""
    random = np.random.default_rng(0)
    features, angles_deg, people = [], [], []
    for picture in pictures:
        posed = picture.load()
        if posed is None:
            continue
        posed = posed._replace(image=cv2.cvtColor(posed.image, cv2.COLOR_BGR2GRAY))
        for copy in (posed, _degraded(_mirrored(posed), random)):
            marks = landmarker.infer(copy.image, copy.box)
            if (
                marks is None
                or marks.box.score < RELIABLE_SCORE
                or not marks.box.overlaps(copy.box)
            ):
                continue
            view = NormalisedLandmarks.of(marks.points_px, copy.camera)
            features.append(view.features())
            angles_deg.append(view.angles_deg(copy.rotation))
            people.append(picture.person)
    return Samples(
        np.reshape(features, (-1, FEATURE_COUNT)), np.reshape(angles_deg, (-1, 3)), np.array(people)
    )


def _mirrored(posed: PosedImage) -> PosedImage:
    image, camera, rotation, box = posed
    box = box._replace(u_px=camera.width - 1 - box.u_px, angle_rad=-box.angle_rad)
    return PosedImage(cv2.flip(image, 1), camera, _MIRROR @ rotation @ _MIRROR, box)


def _degraded(posed: PosedImage, random: np.random.Generator) -> PosedImage:
    height, width = posed.image.shape
    scale = min(1.0, random.uniform(*SMALL_FACE_PX) / posed.box.size_px)
    size = (max(1, round(width * scale)), max(1, round(height * scale)))
    small = cv2.resize(posed.image, size, interpolation=cv2.INTER_AREA)
    noisy = small + random.normal(0, random.uniform(0, MAX_NOISE), small.shape)
    return posed._replace(image=cv2.resize(noisy.clip(0, 255).astype(np.uint8), (width, height)))
