"""Registration that starts from the angles."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from headcue.arrays import Array
from headcue.geometry.camera import Camera
from headcue.panorama.adjust import Fit, Prior, adjust, turns_between
from headcue.panorama.lens import Cameras, unzoomed
from headcue.panorama.neighbours import neighbouring_pairs
from headcue.panorama.search import search
from headcue.panorama.ties import Ties, join
from headcue.panorama.track import track
from headcue.panorama.view import View

ANGLES_SIGMA_DEG = 2.0
"""What cheap joints and phones' sensors achieve. The adjustment then measures the real figure."""
PAIR_SIGMA_DEG = math.sqrt(2) * ANGLES_SIGMA_DEG
LENS_SIGMA = (0.15, 0.05)
"""Of the focal length's logarithm and of the distortion, before any picture is compared."""
HFOV_RANGE_DEG = (15, 125)
FOCAL_STEP = 1.13
"""Between the focal lengths that are tried. The search bridges half of this."""
PROBE_PAIRS = 6
MIN_PROBE_APART_DEG = 8
"""Views that are closer cannot tell focal lengths apart."""
LENS_REACH = 0.06
"""How wrong the lens may be, at a corner and in half diagonals, for the search to be trusted."""
CLEAR_EVIDENCE = 7.0
"""With this much a pair, focal lengths further from the guess are not tried."""
MAX_SEARCHES = 3
ENOUGH_TIES = 12
"""With this many tracked at full size, a pair's earlier ties are dropped."""
SETTLED_PX = 4.0
"""If tracking moves a view further than this, it may have missed patches, and is repeated."""


def find_lens(views: Sequence[View], cameras: Cameras) -> Cameras:
    """With the lens under which a few pairs of views match best, if they match under any."""
    probes = _probe_pairs(views, cameras.rotations)
    if not probes:
        return cameras
    # Each pair stands alone, so that a view can be in several.
    numbers = np.ravel(probes)
    views = [views[number] for number in numbers]
    pairs = [(first, first + 1) for first in range(0, len(views), 2)]
    start = _scan_focal(views, unzoomed(cameras.rotations[numbers], cameras.lens), pairs)
    ties = join(tie_in(views, start, b, {a: PAIR_SIGMA_DEG}, (2, 1)) for a, b in pairs)
    prior = Prior(start, np.full(3, ANGLES_SIGMA_DEG), LENS_SIGMA)
    return cameras._replace(lens=_adjust_from_afar(ties, prior).cameras.lens)


def _probe_pairs(views: Sequence[View], rotations: Array) -> list[tuple[int, int]]:
    """The views with the most detail, each with its nearest neighbour."""
    apart = np.arccos((rotations[:, :, 2] @ rotations[:, :, 2].T).clip(-1, 1))
    apart[apart < math.radians(MIN_PROBE_APART_DEG)] = np.inf
    probes: list[tuple[int, int]] = []
    texture = np.array([np.abs(view.detail).mean() for view in views])
    for first in map(int, np.argsort(-texture, kind="stable")):
        second = int(apart[first].argmin())
        if np.isfinite(apart[first, second]) and len(probes) < PROBE_PAIRS:
            probes.append((first, second))
            apart[second, first] = np.inf
    return probes


def _scan_focal(
    views: Sequence[View], cameras: Cameras, pairs: Sequence[tuple[int, int]]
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
        found = (search(views, tried, pair, PAIR_SIGMA_DEG) for pair in pairs)
        worth = sum(each.evidence * each.likeness**2 for each in found if each) - 0.3 * abs(step)
        if worth > most:
            best, most, best_step = tried, worth, step
    return best


def _adjust_from_afar(ties: Ties, prior: Prior) -> Fit:
    slack_px = math.radians(PAIR_SIGMA_DEG) * prior.cameras.lens.camera.focal_px
    return adjust(prior.cameras, ties, prior, slack_px)


def tie_in(
    views: Sequence[View],
    cameras: Cameras,
    target: int,
    sigmas_deg: Mapping[int, float],
    levels: Sequence[int],
) -> Ties:
    """Ties to `target` from some views, each of which may be off by about so many degrees."""
    found = {
        source: each
        for source, sigma_deg in sigmas_deg.items()
        if (each := search(views, cameras, (source, target), sigma_deg))
    }
    rotations = cameras.rotations.copy()
    for source, each in found.items():
        rotations[source] = each.rotation
    tracked = track(views, cameras._replace(rotations=rotations), target, list(found), levels)
    return join([tracked, *(each.tie for each in found.values())])


def tie_all(views: Sequence[View], cameras: Cameras, sigma_deg: float) -> Ties:
    sigmas_deg: list[dict[int, float]] = [{} for _ in views]
    for first, second in neighbouring_pairs(cameras):
        sigmas_deg[second][first] = sigma_deg
    return join(
        tie_in(views, cameras, target, others, (2, 1)) for target, others in enumerate(sigmas_deg)
    )


def register_coarsely(views: Sequence[View], prior: Prior) -> tuple[Fit, Ties]:
    """To about a pixel. The search is repeated if it shows the lens to have been far out."""
    for _ in range(MAX_SEARCHES):
        ties = tie_all(views, prior.cameras, PAIR_SIGMA_DEG)
        fit = _adjust_from_afar(ties, prior)
        lens = prior.cameras.lens
        if lens.differs_px(fit.cameras.lens) < LENS_REACH * lens.half_diagonal_px:
            break
        prior = prior._replace(cameras=prior.cameras._replace(lens=fit.cameras.lens))
    return fit, ties.where(fit.agrees)


def refine(views: Sequence[View], cameras: Cameras, coarse: Ties, prior: Prior) -> tuple[Fit, Ties]:
    """To a fraction of a pixel. Gives the tracked ties, which `Fit.agrees` is then about."""
    for _ in range(MAX_SEARCHES):
        fit, ties = _refine_once(views, cameras, coarse, prior)
        turns = turns_between(fit.cameras.rotations, cameras.rotations)
        moved_px = np.abs(turns[ties.source] - turns[ties.target]) * cameras.lens.camera.focal_px
        if moved_px.max(initial=0) < SETTLED_PX + 4 * fit.slack_px:
            break
        cameras = fit.cameras
    return fit, ties


def _refine_once(
    views: Sequence[View], cameras: Cameras, coarse: Ties, prior: Prior
) -> tuple[Fit, Ties]:
    sources: list[list[int]] = [[] for _ in views]
    for first, second in neighbouring_pairs(cameras):
        sources[first].append(second)
        sources[second].append(first)
    fine = join(
        track(views, cameras, target, others, (2, 1, 0)) for target, others in enumerate(sources)
    )
    # Where tracking finds little, as under strong parallax, the earlier ties still hold a pair.
    count = len(views)
    tracked = np.bincount(fine.source * count + fine.target, minlength=count**2)
    coarse = coarse.where(tracked[coarse.source * count + coarse.target] < ENOUGH_TIES)
    fit = adjust(cameras, join([fine, coarse]), prior, slack_px=2.0)
    return fit._replace(agrees=fit.agrees[: len(fine.source)]), fine
