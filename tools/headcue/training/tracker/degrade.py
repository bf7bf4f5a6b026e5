"""Simulated faults of uncontrolled photos. Images here are square, grey and float32."""

import functools

import cv2
import numpy as np
from numpy.random import Generator

from headcue.arrays import Array

_CLUTTER_SIDE_PX = 768
FOREHEAD, CHIN = 10, 152
"""Landmarks."""


@functools.cache
def _dead_leaves() -> Array:
    """Dead leaves: discs and bars of all sizes, whose statistics are near a photo's."""
    rng = np.random.default_rng(0)
    image = np.full((_CLUTTER_SIDE_PX,) * 2, 128, np.uint8)
    for size in np.sort(3 / rng.uniform(0.0008, 1, 3000) ** 0.5)[::-1]:
        start = rng.integers(0, _CLUTTER_SIDE_PX, 2)
        end = start + (rng.normal(0, 3 * size, 2) * rng.integers(2)).astype(int)
        cv2.line(image, start.tolist(), end.tolist(), rng.uniform(0, 255), int(size), cv2.LINE_AA)
    return image.astype(np.float32)


def clutter(side_px: int, rng: Generator) -> Array:
    size = int(rng.uniform(20, 220))
    top, left = rng.integers(0, _CLUTTER_SIDE_PX - size, 2)
    piece = cv2.resize(_dead_leaves()[top : top + size, left : left + size], (side_px, side_px))
    return np.asarray((piece - 128) * rng.uniform() + rng.uniform(20, 235)).clip(0, 255)


def blobs(side_px: int, count: int, rng: Generator) -> Array:
    """Smooth noise with an SD near 1, and about `count` bumps across."""
    coarse = rng.standard_normal((count, count), np.float32)
    return cv2.resize(coarse, (side_px, side_px), interpolation=cv2.INTER_CUBIC)


def beyond_line(side_px: int, through_px: Array, angle_rad: float) -> Array:
    """Each pixel's signed distance from a line, in the direction `angle_rad`."""
    steps = np.arange(side_px)
    across = (steps - through_px[0]) * np.cos(angle_rad)
    return np.asarray(across + (steps[:, None] - through_px[1]) * np.sin(angle_rad), np.float32)


def blend(image: Array, other: Array | float, share: Array) -> Array:
    return np.asarray(image + (other - image) * share.clip(0, 1), np.float32)


def with_hair(image: Array, points_px: Array, rng: Generator) -> Array:
    """Locks that fall from the hairline over the brow, the eyes and the cheeks."""
    side, height_px = len(image), np.linalg.norm(points_px[CHIN] - points_px[FOREHEAD])
    down = (points_px[CHIN] - points_px[FOREHEAD]) / height_px
    mask, strands = np.zeros((side, side), np.uint8), np.full((side, side), 128, np.uint8)
    fringe = ((103, 67, 109, 10, 338, 297, 332), 0.33)
    for roots, reach in (fringe, ((103, 54, 21, 162), 0.9), ((332, 284, 251, 389), 0.9)):
        if rng.random() < 0.6:
            count, sweep = rng.integers(8, 50), rng.normal(0, 0.3, 2)
            starts = points_px[rng.choice(roots, count)] + rng.normal(
                0, 0.04 * height_px, (count, 2)
            )
            lengths = height_px * reach * rng.uniform(0.5, 1.2) * rng.uniform(0.6, 1, (count, 1))
            ends = starts + lengths * (down + sweep + rng.normal(0, 0.1, (count, 2)))
            locks = np.stack([starts - 0.15 * height_px * down, ends], 1).astype(np.int32)
            cv2.polylines(mask, list(locks), False, 255, int(rng.integers(1, 3) * side / 112))
            cv2.polylines(strands, list(locks[::3]), False, int(rng.integers(90, 190)))
    shade = 250 * rng.uniform(0.2, 0.9) ** 2 / 128
    return blend(image, strands * shade, cv2.blur(mask, (2, 2)) / np.float32(230))


def with_occluder(image: Array, centre_px: Array, width_px: float, rng: Generator) -> Array:
    """A flat or patterned occluder over a corner of the face, or up to half of it."""
    angle = rng.integers(4) * np.pi / 2 + rng.normal(0, 0.3)
    beyond = beyond_line(len(image), centre_px, angle) - rng.uniform(-0.08, 0.2) * width_px
    beyond += rng.choice((0, 0.06)) * width_px * blobs(len(image), 7, rng)
    if rng.random() < 0.5:  # bounded, as a card or a hand is
        for side in (1, 2, 3):
            edge = beyond_line(len(image), centre_px, angle + side * np.pi / 2)
            reach_px = rng.uniform(0.45, 0.9) * width_px
            beyond = np.minimum(beyond, reach_px + (edge if side == 2 else -edge))
    occluder = clutter(len(image), rng) if rng.random() < 0.5 else max(rng.uniform(-30, 255), 0)
    return blend(image, occluder, beyond)


def with_shadow(image: Array, centre_px: Array, rng: Generator) -> Array:
    side = len(image)
    beyond = beyond_line(side, centre_px + rng.normal(0, side / 10, 2), rng.uniform(0, 2 * np.pi))
    edge = (beyond + side / 25 * blobs(side, 6, rng)) / (side * rng.uniform(0.1, 0.6) ** 2)
    return blend(image, image * rng.uniform(0.25, 0.7), edge + 0.5)


def through_camera(image: Array, rng: Generator) -> Array:
    """Exposure, contrast, focus and noise."""
    side = len(image)
    middle = image[side // 3 : -side // 3, side // 3 : -side // 3].mean() + 1
    gamma, exposure = np.exp(rng.normal(0, 0.3)), rng.uniform(50, 190)
    image = (exposure * cv2.pow(image.clip(0) / middle, gamma)).clip(0, 255).astype(np.float32)
    soft = cv2.GaussianBlur(image, (0, 0), side / 112 * rng.uniform(0.7, 1.4))
    image = image + (soft - image) * rng.uniform(-1.2, 1)
    noise = blobs(side, int(side * rng.uniform(0.35, 0.8)), rng) * 5 * rng.uniform() ** 2
    return np.asarray(image + noise, np.float32).clip(0, 255)
