"""Pairwise feature matching, for photos without angles (Brown and Lowe 2007, sections 2 and 3)."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.panorama.images import shrink
from headcue.panorama.registration.features import ImageFeatures

SIDE_PX = 400
"""Keypoints are detected at this size. They only have to initialise the patch tracking."""
FEATURES = 900
CONTRAST = 0.004
"""A tenth of SIFT's usual, for walls and water. The strongest features are kept anyway."""
CANDIDATES = 10
"""How many other photos each is matched with, which keeps the work linear in their number."""
RATIO = 0.8
"""Lowe's test: a match must be this much nearer than the next best."""
MIN_MATCHES = 8
TOLERANCE = 0.008
"""RANSAC's inlier threshold, as a share of the image's longer side."""


class FeatureMatches(NamedTuple):
    """The inliers of one homography from the first view to the second."""

    pair: tuple[int, int]
    first_px: Array
    second_px: Array


def match_views(views: Sequence[ImageFeatures]) -> list[FeatureMatches]:
    features = [_features(view.grey) for view in views]
    tolerance_px = TOLERANCE * max(views[0].grey.shape)
    matches = []
    for first, second in _candidates([descriptors for _, descriptors in features]):
        (first_px, first_descriptors), (second_px, second_descriptors) = (
            features[first],
            features[second],
        )
        similarity = first_descriptors @ second_descriptors.T
        rows, best = np.arange(len(similarity)), similarity.argmax(axis=1)
        mutual = similarity.argmax(axis=0)[best] == rows
        nearest = 1 - similarity[rows, best]
        similarity[rows, best] = 0
        clear = mutual & (nearest < RATIO**2 * (1 - similarity.max(axis=1)))
        # SIFT repeats a keypoint for each of its orientations, which is no further evidence.
        pairs_px = np.unique(np.hstack([first_px[clear], second_px[best[clear]]]), axis=0)
        if len(pairs_px) >= MIN_MATCHES:
            _, inliers = cv2.findHomography(
                pairs_px[:, :2], pairs_px[:, 2:], cv2.RANSAC, tolerance_px
            )
            if inliers is not None and inliers.sum() >= MIN_MATCHES:
                pairs_px = pairs_px[inliers.ravel() > 0]
                matches.append(FeatureMatches((first, second), pairs_px[:, :2], pairs_px[:, 2:]))
    return matches


def _features(grey: Array) -> tuple[Array, Array]:
    """Pixels, and RootSIFT descriptors of unit length (Arandjelović and Zisserman 2012)."""
    sift = cv2.SIFT.create(FEATURES, contrastThreshold=CONTRAST)
    small = shrink(grey, SIDE_PX)
    points, descriptors = sift.detectAndCompute(small, None)
    if not points:
        return np.zeros((0, 2)), np.zeros((0, 128), np.float32)
    vectors = np.asarray(descriptors, np.float32)
    pixels = (np.array([point.pt for point in points]) + 0.5) * max(grey.shape) / max(small.shape)
    return pixels - 0.5, np.sqrt(vectors / (vectors.sum(axis=1)[:, None] + 1e-6))


def _candidates(descriptors: Sequence[Array]) -> list[tuple[int, int]]:
    """Each photo, with those where most of its features have a near neighbour."""
    usable = [index for index, vectors in enumerate(descriptors) if len(vectors) >= MIN_MATCHES]
    if len(usable) < 2:
        return []
    view_of = np.repeat(usable, [len(descriptors[index]) for index in usable])
    cv2.setRNGSeed(0)  # the trees are random
    everything = np.vstack([descriptors[index] for index in usable])
    trees = cv2.flann.Index(everything, {"algorithm": 1, "trees": 2})
    pairs = set()
    for index in usable:
        nearest, distance = trees.knnSearch(descriptors[index], 6, params={"checks": 32})
        distinct = 1 - distance / (distance[:, -1:] + 1e-9)
        votes = np.bincount(
            view_of[nearest.astype(int)].ravel(), distinct.ravel() ** 2, len(descriptors)
        )
        others = sorted((other for other in usable if other != index), key=lambda o: -votes[o])
        pairs |= {(min(index, other), max(index, other)) for other in others[:CANDIDATES]}
    return sorted(pairs)
