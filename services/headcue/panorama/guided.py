"""Registration that starts from the angles."""

import math
from collections.abc import Sequence

import numpy as np

from headcue.arrays import Array
from headcue.geometry.camera import Camera
from headcue.panorama.adjust import Fit, Prior, adjust
from headcue.panorama.lens import Lens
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
PROBE_PAIRS = 8


def find_focal(views: Sequence[View], rotations: Array, guess: Lens) -> Lens:
    """The lens under which some pairs of views are most alike; `guess` if none are."""
    apart = np.arccos((rotations[:, :, 2] @ rotations[:, :, 2].T).clip(-1, 1))
    apart[apart < math.radians(8)] = np.inf  # too close to tell focal lengths apart
    probes: list[tuple[int, int]] = []
    texture = np.array([np.abs(view.detail).mean() for view in views])
    for first in map(int, np.argsort(-texture, kind="stable")):
        second = int(apart[first].argmin())
        if np.isfinite(apart[first, second]) and len(probes) < PROBE_PAIRS:
            probes.append((first, second))
            apart[second, first] = np.inf
    width, height, focal_px = guess.camera
    longest, shortest = (
        math.log(Camera.with_hfov(width, height, hfov).focal_px / focal_px, FOCAL_STEP)
        for hfov in HFOV_RANGE_DEG
    )
    steps = sorted({0, *range(math.ceil(shortest), math.floor(longest) + 1)}, key=abs)
    best, most = guess, 0.0
    for step in steps:
        lens = guess.changed(step * math.log(FOCAL_STEP), 0)
        found = (search(views, rotations, lens, pair, PAIR_SIGMA_DEG) for pair in probes)
        worth = sum(math.sqrt(each.evidence) * each.likeness**2 for each in found) - 0.1 * abs(step)
        if worth > most:
            best, most = lens, worth
    return best


def register_coarsely(views: Sequence[View], prior: Prior) -> tuple[Fit, Ties]:
    """To within a few pixels. The second round looks only near what the first agreed on."""
    rotations, lens = prior.rotations, prior.lens
    pairs = neighbouring_pairs(rotations, lens)
    ties = join(search(views, rotations, lens, pair, PAIR_SIGMA_DEG).tie for pair in pairs)
    fit = adjust(rotations, lens, ties, prior, math.radians(PAIR_SIGMA_DEG) * lens.camera.focal_px)
    return fit, ties.where(fit.agrees)


def refine(
    views: Sequence[View], fit: Fit, coarse: Ties, prior: Prior, learn_prior: bool
) -> tuple[Fit, Ties]:
    """To a fraction of a pixel. Gives the ties that were tracked and agree with the result."""
    for levels, slack_px in (((2, 1), 4.0), ((2, 1, 0), 1.0)):
        sources: list[list[int]] = [[] for _ in views]
        for first, second in neighbouring_pairs(fit.rotations, fit.lens):
            sources[first].append(second)
            sources[second].append(first)
        fine = join(
            track(views, fit.rotations, fit.lens, target, others, levels)
            for target, others in enumerate(sources)
        )
        if learn_prior:
            prior = prior._replace(sigma_deg=fit.prior_sigma_deg)
        fit = adjust(fit.rotations, fit.lens, join([fine, coarse]), prior, slack_px)
    return fit, fine.where(fit.agrees[: len(fine.source)])
