"""Registration that starts from the angles."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from headcue.arrays import Array
from headcue.geometry.camera import Camera
from headcue.panorama.lens import Cameras, unzoomed
from headcue.panorama.neighbours import neighbouring_pairs
from headcue.panorama.registration.bundle_adjustment import (
    Adjustment,
    LensSigma,
    Prior,
    adjust,
    rotation_vectors_between,
)
from headcue.panorama.registration.correlation import align_pair
from headcue.panorama.registration.correspondences import Correspondences, join
from headcue.panorama.registration.features import ImageFeatures
from headcue.panorama.registration.patch_tracking import track_patches

ANGLES_SIGMA_DEG = 2.0
"""The accuracy of cheap joints and phones' sensors. Bundle adjustment then estimates the real
one."""
PAIR_SIGMA_DEG = math.sqrt(2) * ANGLES_SIGMA_DEG
LENS_SIGMA = LensSigma(log_focal=0.15, distortion=0.05)
"""The prior on the lens, before any images are compared."""
HFOV_RANGE_DEG = (15, 125)
FOCAL_STEP = 1.13
"""The ratio between the focal lengths that are tried. The correlation tolerates half a step."""
SAMPLE_PAIRS = 6
MIN_SAMPLE_APART_DEG = 8
"""Views that are closer cannot tell focal lengths apart."""
MAX_LENS_ERROR = 0.06
"""The largest error of the lens, at a corner and in half diagonals, that the correlation
tolerates."""
CLEAR_EVIDENCE = 7.0
"""With this much evidence per pair, focal lengths further from the guess are not tried."""
MAX_SEARCHES = 3
ENOUGH_CORRESPONDENCES = 12
"""With this many tracked at full size, a pair's coarse correspondences are dropped."""
CONVERGED_PX = 4.0
"""If tracking moves a view further than this, it may have missed patches, and is repeated."""


def find_lens(views: Sequence[ImageFeatures], cameras: Cameras) -> Cameras:
    """The cameras, with the lens under which a few sample pairs match best, if any match."""
    samples = _sample_pairs(views, cameras.rotations)
    if not samples:
        return cameras
    # Each pair gets its own copies of its views, so that a view can be in several pairs.
    numbers = np.ravel(samples)
    views = [views[number] for number in numbers]
    pairs = [(first, first + 1) for first in range(0, len(views), 2)]
    start = _scan_focal(views, unzoomed(cameras.rotations[numbers], cameras.lens), pairs)
    correspondences = join(
        match_to_view(views, start, b, {a: PAIR_SIGMA_DEG}, (2, 1)) for a, b in pairs
    )
    prior = Prior(start, np.full(3, ANGLES_SIGMA_DEG), LENS_SIGMA)
    return cameras._replace(lens=_adjust_coarsely(correspondences, prior).cameras.lens)


def _sample_pairs(views: Sequence[ImageFeatures], rotations: Array) -> list[tuple[int, int]]:
    """The views with the most texture, each with its nearest neighbour."""
    apart = np.arccos((rotations[:, :, 2] @ rotations[:, :, 2].T).clip(-1, 1))
    apart[apart < math.radians(MIN_SAMPLE_APART_DEG)] = np.inf
    samples: list[tuple[int, int]] = []
    texture = np.array([np.abs(view.band_pass).mean() for view in views])
    for first in map(int, np.argsort(-texture, kind="stable")):
        second = int(apart[first].argmin())
        if np.isfinite(apart[first, second]) and len(samples) < SAMPLE_PAIRS:
            samples.append((first, second))
            apart[second, first] = np.inf
    return samples


def _scan_focal(
    views: Sequence[ImageFeatures], cameras: Cameras, pairs: Sequence[tuple[int, int]]
) -> Cameras:
    """Try focal lengths, outwards from the guess."""
    width, height, focal_px = cameras.lens.camera
    longest, shortest = (
        math.log(Camera.with_hfov(width, height, hfov).focal_px / focal_px, FOCAL_STEP)
        for hfov in HFOV_RANGE_DEG
    )
    best, most, best_step = cameras, 0.0, 0
    for step in sorted({0, *range(math.ceil(shortest), math.floor(longest) + 1)}, key=abs):
        if most > CLEAR_EVIDENCE * len(pairs) and abs(step) > abs(best_step) + 2:
            break
        tried = cameras._replace(lens=cameras.lens.changed(step * math.log(FOCAL_STEP), 0))
        found = (align_pair(views, tried, pair, PAIR_SIGMA_DEG) for pair in pairs)
        score = sum(each.evidence * each.ncc**2 for each in found if each) - 0.3 * abs(step)
        if score > most:
            best, most, best_step = tried, score, step
    return best


def _adjust_coarsely(correspondences: Correspondences, prior: Prior) -> Adjustment:
    model_error_px = math.radians(PAIR_SIGMA_DEG) * prior.cameras.lens.camera.focal_px
    return adjust(prior.cameras, correspondences, prior, model_error_px)


def match_to_view(
    views: Sequence[ImageFeatures],
    cameras: Cameras,
    target: int,
    sigmas_deg: Mapping[int, float],
    levels: Sequence[int],
) -> Correspondences:
    """Correspondences to `target` from the views in `sigmas_deg`, given their rotations'
    uncertainty."""
    found = {
        source: each
        for source, sigma_deg in sigmas_deg.items()
        if (each := align_pair(views, cameras, (source, target), sigma_deg))
    }
    rotations = cameras.rotations.copy()
    for source, each in found.items():
        rotations[source] = each.rotation
    tracked = track_patches(
        views, cameras._replace(rotations=rotations), target, list(found), levels
    )
    return join([tracked, *(each.correspondence for each in found.values())])


def match_neighbours(
    views: Sequence[ImageFeatures], cameras: Cameras, sigma_deg: float
) -> Correspondences:
    sigmas_deg: list[dict[int, float]] = [{} for _ in views]
    for first, second in neighbouring_pairs(cameras):
        sigmas_deg[second][first] = sigma_deg
    return join(
        match_to_view(views, cameras, target, others, (2, 1))
        for target, others in enumerate(sigmas_deg)
    )


def register_coarsely(
    views: Sequence[ImageFeatures], prior: Prior
) -> tuple[Adjustment, Correspondences]:
    """Register to about a pixel. Matching is repeated if the lens turns out to be far off."""
    for _ in range(MAX_SEARCHES):
        correspondences = match_neighbours(views, prior.cameras, PAIR_SIGMA_DEG)
        fit = _adjust_coarsely(correspondences, prior)
        lens = prior.cameras.lens
        if lens.differs_px(fit.cameras.lens) < MAX_LENS_ERROR * lens.half_diagonal_px:
            break
        prior = prior._replace(cameras=prior.cameras._replace(lens=fit.cameras.lens))
    return fit, correspondences.where(fit.inliers)


def refine(
    views: Sequence[ImageFeatures], cameras: Cameras, coarse: Correspondences, prior: Prior
) -> tuple[Adjustment, Correspondences]:
    """Register to a fraction of a pixel. Also gives the tracked correspondences, to which
    `Adjustment.inliers` refers."""
    for _ in range(MAX_SEARCHES):
        fit, correspondences = _refine_once(views, cameras, coarse, prior)
        turns = rotation_vectors_between(fit.cameras.rotations, cameras.rotations)
        moved_px = (
            np.abs(turns[correspondences.source] - turns[correspondences.target])
            * cameras.lens.camera.focal_px
        )
        if moved_px.max(initial=0) < CONVERGED_PX + 4 * fit.model_error_px:
            break
        cameras = fit.cameras
    return fit, correspondences


def _refine_once(
    views: Sequence[ImageFeatures], cameras: Cameras, coarse: Correspondences, prior: Prior
) -> tuple[Adjustment, Correspondences]:
    sources: list[list[int]] = [[] for _ in views]
    for first, second in neighbouring_pairs(cameras):
        sources[first].append(second)
        sources[second].append(first)
    fine = join(
        track_patches(views, cameras, target, others, (2, 1, 0))
        for target, others in enumerate(sources)
    )
    # Where tracking finds little, as under parallax, the coarse matches still constrain a pair.
    count = len(views)
    tracked = np.bincount(fine.source * count + fine.target, minlength=count**2)
    coarse = coarse.where(tracked[coarse.source * count + coarse.target] < ENOUGH_CORRESPONDENCES)
    fit = adjust(cameras, join([fine, coarse]), prior, model_error_px=2.0)
    return fit._replace(inliers=fit.inliers[: len(fine.source)]), fine
