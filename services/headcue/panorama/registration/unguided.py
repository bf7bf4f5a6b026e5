"""Registration without angles: the focal length, the match graph and wave correction."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.geometry.angles import (
    angle_between_deg,
    nearest_rotation,
    robot_angles,
    robot_rotation,
)
from headcue.panorama.lens import Cameras, Lens
from headcue.panorama.registration.bundle_adjustment import Adjustment, Prior, adjust
from headcue.panorama.registration.correlation import align_pair
from headcue.panorama.registration.correspondences import Correspondences, join
from headcue.panorama.registration.feature_matching import FeatureMatches
from headcue.panorama.registration.features import ImageFeatures
from headcue.panorama.registration.guided import LENS_SIGMA, refine

MAX_ERROR_RATIO = 0.02
"""The largest reprojection error of a match under a pure rotation, in half diagonals."""
SURE_MATCHES = 40
"""A pair with fewer inliers must also correlate over its whole overlap."""
MIN_NCC = 0.45
MAX_LOOP_GAP_DEG, SURE_LOOP_GAP_DEG = 25, 60
"""The largest loop-closure error that drift explains. A pair that is further off is a false match.
The second is for pairs with `SURE_MATCHES`, since parallax can bias the focal length by a sixth."""
CORRESPONDENCES_PER_PAIR = 25
FEATURE_SIGMA_PX = 1.0
FREE_SIGMA_DEG = 60.0
FREE_FOCAL_SIGMA = 0.5
"""With no angles, these two weak priors only regularise the normal equations."""
MIN_ZOOM = 0.05
"""A smaller change of scale between two photos is put down to parallax or distortion."""


class ViewPair(NamedTuple):
    match: FeatureMatches
    relative: Array
    """From the first view's axes to the second's."""
    zoom: float
    """The second view's scale relative to the first's."""
    strength: float


class _RotationFit(NamedTuple):
    relative: Array
    zoom: float
    error_ratio: float
    """The median reprojection error, in half diagonals."""


class ViewPose(NamedTuple):
    rotation: Array
    zoom: float = 1.0


def estimate_focal(matches: Sequence[FeatureMatches], guess: Lens) -> Lens:
    """The lens under which the matches are closest to pure rotations."""
    strongest = sorted(matches, key=lambda match: -len(match.first_px))[:30]

    def cost(log_focal: float) -> float:
        lens = guess.changed(log_focal, 0)
        error_ratio = sum(
            math.log(_fit_rotation(match, lens).error_ratio + 0.002) for match in strongest
        )
        return error_ratio + 0.05 * abs(log_focal)

    rough = min(np.arange(-1.2, 2.5, 0.2).tolist(), key=cost)
    return guess.changed(min((rough + np.arange(-4, 5) * 0.04).tolist(), key=cost), 0)


def verify(
    views: Sequence[ImageFeatures], matches: Sequence[FeatureMatches], lens: Lens
) -> list[ViewPair]:
    """The matches that a rotation of the camera explains, the strongest first."""
    pairs = []
    for match in matches:
        relative, zoom, error_ratio = _fit_rotation(match, lens)
        if error_ratio > 2 * MAX_ERROR_RATIO:
            continue
        both = Cameras(np.array([relative, np.eye(3)]), lens, np.array([1, zoom]))
        found = align_pair([views[index] for index in match.pair], both, (0, 1), 0.5)
        ncc = found.ncc if found else 0
        count = len(match.first_px)
        if ncc >= MIN_NCC or (count >= SURE_MATCHES and error_ratio <= MAX_ERROR_RATIO):
            pairs.append(ViewPair(match, relative, zoom, math.sqrt(count) * (ncc + 0.1) ** 2))
    return sorted(pairs, key=lambda pair: -pair.strength)


def connected_components(pairs: Sequence[ViewPair]) -> list[dict[int, ViewPose]]:
    """The match graph's connected components, the largest first, each with a median zoom of 1."""
    groups: list[dict[int, ViewPose]] = []
    for pair in pairs:
        if not any(pair.match.pair[0] in group for group in groups):
            poses = _spanning_tree(pair.match.pair[0], pairs)
            usual = sorted(pose.zoom for pose in poses.values())[len(poses) // 2]
            groups.append(
                {n: ViewPose(p.rotation, _snap_zoom(p.zoom / usual)) for n, p in poses.items()}
            )
    return sorted(groups, key=len, reverse=True)


def fit_group(
    views: Sequence[ImageFeatures],
    pairs: Sequence[ViewPair],
    group: Mapping[int, ViewPose],
    lens: Lens,
) -> Adjustment:
    """The group's cameras, in its order, with loops closed. Their common frame is arbitrary."""
    rotations, zooms = map(np.array, zip(*group.values(), strict=True))
    start = Cameras(rotations, lens, zooms)
    prior = Prior(
        start, np.full(3, FREE_SIGMA_DEG), LENS_SIGMA._replace(log_focal=FREE_FOCAL_SIGMA)
    )
    numbers = {view: number for number, view in enumerate(group)}
    pairs = [pair for pair in pairs if pair.match.pair[0] in group]
    correspondences = _correspondences_of(pairs, numbers, start, MAX_LOOP_GAP_DEG)
    fit = adjust(start, correspondences, prior, model_error_px=lens.half_diagonal_px / 2)
    # Only now is the lens known well enough to tell whether the ends of a circle meet.
    pairs = [
        pair._replace(relative=_fit_rotation(pair.match, fit.cameras.lens).relative)
        for pair in pairs
    ]
    more = _correspondences_of(pairs, numbers, fit.cameras, SURE_LOOP_GAP_DEG)
    if len(more.source) > len(correspondences.source):
        correspondences, fit = (
            more,
            adjust(fit.cameras, more, prior, model_error_px=2 * lens.half_diagonal_px),
        )
    members = [views[index] for index in group]
    fit, _ = refine(members, fit.cameras, correspondences.where(fit.inliers), prior)
    return fit


def _spanning_tree(seed: int, pairs: Sequence[ViewPair]) -> dict[int, ViewPose]:
    """Chain the pairwise rotations along a maximum spanning tree (Prim's algorithm)."""
    poses = {seed: ViewPose(np.eye(3))}
    while True:
        for pair in pairs:
            (first, second), relative, zoom = pair.match.pair, pair.relative, pair.zoom
            if first in poses and second not in poses:
                poses[second] = ViewPose(
                    poses[first].rotation @ relative.T, poses[first].zoom * zoom
                )
                break
            if second in poses and first not in poses:
                poses[first] = ViewPose(
                    poses[second].rotation @ relative, poses[second].zoom / zoom
                )
                break
        else:
            return poses


def _correspondences_of(
    pairs: Sequence[ViewPair], numbers: Mapping[int, int], cameras: Cameras, sure_gap_deg: float
) -> Correspondences:
    """From the pairs that agree with `cameras`. `numbers` maps each view to its index there."""
    parts = []
    for pair in pairs:
        (first, second), first_px, second_px = pair.match
        start, end = cameras.rotations[[numbers[first], numbers[second]]]
        sure = len(first_px) >= SURE_MATCHES
        if angle_between_deg(end @ pair.relative, start) < (
            sure_gap_deg if sure else MAX_LOOP_GAP_DEG
        ):
            some = slice(None, None, math.ceil(len(first_px) / CORRESPONDENCES_PER_PAIR))
            count = len(first_px[some])
            ends = np.full(count, numbers[first]), np.full(count, numbers[second])
            sigma_px = np.full((count, 2), FEATURE_SIGMA_PX)
            parts.append(
                Correspondences(*ends, first_px[some], second_px[some], np.zeros(count), sigma_px)
            )
    return join(parts)


def wave_correct(rotations: Array) -> Array:
    """Wave correction: rotate the world so that the horizon is level and pan 0 is in the middle.

    People rarely roll a camera, so its x axes lie in the horizontal plane (Brown and Lowe 2007,
    section 5). Where the views span too little to define that plane, the mean view is level.
    """
    across, down = rotations[:, :, 0], rotations[:, :, 1].mean(axis=0)
    down /= np.linalg.norm(down) + 1e-12
    scatter = across.T @ across / len(across) + 0.002 * (np.eye(3) - np.outer(down, down))
    vertical = np.linalg.eigh(scatter)[1][:, 0]
    vertical *= 1 if vertical @ down > 0 else -1
    right = across[np.abs(across @ vertical).argmin()]
    level = nearest_rotation(np.array([right, 1e3 * vertical, np.cross(right, vertical)]))
    rotations = level @ rotations
    pans = np.sort([robot_angles(rotation)[0] for rotation in rotations])
    gaps = np.diff(pans, append=pans[0] + 360)
    middle_deg = pans[gaps.argmax()] + gaps.max() / 2 - 180
    return np.asarray(robot_rotation(-middle_deg, 0) @ rotations)


def _fit_rotation(match: FeatureMatches, lens: Lens) -> _RotationFit:
    """The least-squares rotation and zoom between the two views."""
    first, second = (_directions(lens, px) for px in (match.first_px, match.second_px))
    spreads = [math.sqrt(rays.var(axis=0).sum()) + 1e-9 for rays in (first, second)]
    zoom = _snap_zoom(min(max(spreads[1] / spreads[0], 0.5), 2))
    zoomed = lens.changed(math.log(zoom), 0)
    relative = nearest_rotation(_directions(zoomed, match.second_px).T @ first)
    error_px = np.linalg.norm(zoomed.project(first @ relative.T) - match.second_px, axis=1)
    return _RotationFit(relative, zoom, float(np.median(error_px)) / lens.half_diagonal_px)


def _directions(lens: Lens, pixels: Array) -> Array:
    rays = lens.rays(pixels)
    return np.asarray(rays / np.linalg.norm(rays, axis=1, keepdims=True))


def _snap_zoom(zoom: float) -> float:
    return zoom if abs(math.log(zoom)) > MIN_ZOOM else 1.0
