"""Real faces placed in photos of rooms, at a chosen size, and surgical masks drawn on them."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.bench.accuracy import load_clip
from headcue.bench.figures import Bench
from headcue.media.photos import read_photo
from headcue.messages.pose import Face
from headcue.pose import PoseEstimator


class Portrait(NamedTuple):
    image: Array
    face: Face

    def paste(self, canvas: Array, u_px: float, v_px: float, width_px: float) -> None:
        """Draw the head and shoulders, so that the face is this wide and centred there."""
        scale = width_px / self.face.width_px
        small = cv2.resize(self.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        reach, centre = round(1.2 * width_px), np.multiply((self.face.u_px, self.face.v_px), scale)
        patch = cv2.getRectSubPix(small, (2 * reach, 2 * reach), centre.tolist())
        shift = np.array([[1.0, 0, round(u_px) - reach], [0, 1, round(v_px) - reach]])
        size = canvas.shape[1], canvas.shape[0]
        cv2.warpAffine(patch, shift, size, canvas, cv2.INTER_NEAREST, cv2.BORDER_TRANSPARENT)


def talkers(bench: Bench, *, held_out: bool) -> list[str]:
    """The first clip of every other person. The engine was tuned on those not `held_out`."""
    names = sorted(path.name for path in bench.data("videos/talking").glob("*_01.mp4"))
    return [f"videos/talking/{name}" for name in names[held_out::2]]


def portraits(bench: Bench, names: list[str]) -> list[Portrait]:
    """The first frame of each clip that shows one face."""
    estimator, images = PoseEstimator(), (load_clip(bench.data(n), 1).frames[0] for n in names)
    found = ((image, estimator.process_still(image)) for image in images)
    return [Portrait(image, faces[0]) for image, faces in found if len(faces) == 1]


def empty_rooms(bench: Bench, width: int, height: int) -> Iterator[Array]:
    """Three views from each photo of a room."""
    for path in sorted(bench.data("rooms").glob("*.jpg")):
        photo = read_photo(path)
        rows = photo.shape[1] // 3 * height // width
        for view in np.array_split(photo[(len(photo) - rows) // 2 :][:rows], 3, axis=1):
            yield cv2.resize(view, (width, height), interpolation=cv2.INTER_CUBIC)


def masked(image: Array, landmarks_px: Array, colour: tuple[int, int, int]) -> Array:
    """With a mask from the bridge of the nose to under the chin, and glasses with dark rims."""
    image, width_px = image.copy(), float(np.ptp(landmarks_px, axis=0).max())
    corners = landmarks_px[[197, 4, 137, 366, 132, 361, 172, 397, 149, 378, 152]]
    cv2.fillConvexPoly(image, cv2.convexHull(corners.round().astype(np.int32)), colour, cv2.LINE_AA)
    rims = [[70, 105, 55, 245, 230, 31], [300, 334, 285, 465, 450, 261], [193, 417]]
    lines = [landmarks_px[rim].round().astype(np.int32) for rim in rims]
    return cv2.polylines(image, lines, True, (25, 25, 25), round(width_px / 40) or 1, cv2.LINE_AA)
