"""Single photos of people that the texture model has not seen, with their poses."""

import copy
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.bench.accuracy import load_clip
from headcue.bench.figures import Bench
from headcue.face.networks.detector import FaceDetector
from headcue.face.networks.fetch import fetch_networks
from headcue.face.networks.landmarks import LandmarkNetwork
from headcue.geometry.angles import head_angles
from headcue.geometry.camera import Camera
from headcue.media.photos import read_photo
from headcue.messages.camera import DEFAULT_HFOV_DEG
from headcue.messages.pose import Face
from headcue.synthetic.person import VGA, RenderedHead, pose_on_neck
from headcue.tracker.mesh import SHAPE_UNITS, load_mesh
from headcue.tracker.texture import load_texture
from headcue.training.tracker.portraits import label_photo, photos_below, portrait_camera

RANGE_DEG = 40
"""Of yaw and pitch: the paper's range."""
ONE_PERSON = ("grid/*.mpg", "answers/*.mp4", "intel/*.mkv", "other/[dlp]*.mp4")
HALVES = {"left": (-1, 0), "right": (1, 0), "upper": (0, -1), "lower": (0, 1)}
OCCLUDERS_BGR = ((20, 20, 20), (128, 128, 128), (110, 135, 190), None)
"""None is a pattern."""


class LabelledPhoto(NamedTuple):
    image: Array
    camera: Camera
    rotation: Array

    @classmethod
    def of(cls, image: Array, rotation: Array) -> Self:
        return cls(image, _usual_camera(image), rotation)


def within_range(photos: Iterable[LabelledPhoto]) -> list[LabelledPhoto]:
    return [s for s in photos if max(map(abs, head_angles(s.rotation)[:2])) <= RANGE_DEG]


def left_out(bench: Bench) -> list[LabelledPhoto]:
    """Every other photo of the people that the shipped model was not trained on."""
    photos = map(read_photo, photos_below(bench.data("faces"), load_texture().left_out)[1][::2])
    return _labelled((photo, portrait_camera(photo)) for photo in photos)


def from_videos(bench: Bench) -> list[LabelledPhoto]:
    paths = sorted(path for pattern in ONE_PERSON for path in bench.data("videos").glob(pattern))
    frames = (frame for path in paths for frame in load_clip(path, 200).frames[::25])
    return _labelled((frame, _usual_camera(frame)) for frame in frames)


def rendered(
    head: RenderedHead, count: int, reshaping: float = 0.0
) -> Iterator[tuple[LabelledPhoto, Array, Array]]:
    """Each with the head's position, and the shape amounts of up to `reshaping` that it was given.

    The head is 50 cm to 1 m away, as in the paper.
    """
    rng, units_mm = np.random.default_rng(0), load_mesh().surface(head.vertices_mm[:, :2]).shapes_mm
    reshaped = copy.copy(head)
    for _ in range(count):
        shape = rng.uniform(-reshaping, reshaping, len(SHAPE_UNITS))
        reshaped.vertices_mm = head.vertices_mm + np.tensordot(shape, units_mm, 1).T
        yaw, pitch, roll = rng.uniform(-1, 1, 3) * (RANGE_DEG, RANGE_DEG, 20)
        place_mm = (rng.normal(0, 50), rng.normal(0, 30), rng.uniform(500, 1000))
        rotation, position_mm = pose_on_neck(yaw, pitch, roll, place_mm)
        yield (
            LabelledPhoto(reshaped.render(yaw, pitch, roll, place_mm), VGA, rotation),
            position_mm,
            shape,
        )


def half_occluded(image: Array, face: Face, half: str, choice: int) -> Array:
    """One of `OCCLUDERS_BGR` hides one of `HALVES`, from the face's centre to beyond its edge."""
    centre, side = np.array([face.u_px, face.v_px]), np.array(HALVES[half])
    reach = face.width_px * np.array([0.6, 0.75])
    left, top = (centre - reach * (side <= 0)).clip(0).astype(int)
    right, bottom = (centre + reach * (side >= 0)).astype(int)
    occluded, colour = image.copy(), OCCLUDERS_BGR[choice % len(OCCLUDERS_BGR)]
    hidden = occluded[top:bottom, left:right]
    pattern = np.random.default_rng(choice).integers(0, 255, (8, 8, 3), np.uint8)
    hidden[:] = colour or cv2.resize(pattern, hidden.shape[1::-1])
    return occluded


def _usual_camera(image: Array) -> Camera:
    return Camera.with_hfov(image.shape[1], image.shape[0], DEFAULT_HFOV_DEG)


def _labelled(pictures: Iterable[tuple[Array, Camera]]) -> list[LabelledPhoto]:
    """By the landmark network, where it is confident."""
    networks = fetch_networks(None)
    network, detector = LandmarkNetwork(networks), FaceDetector(networks, far=True)
    return within_range(
        LabelledPhoto(image, camera, found[0].rotation)
        for image, camera in pictures
        if (found := label_photo(network, detector, image, camera))
    )
