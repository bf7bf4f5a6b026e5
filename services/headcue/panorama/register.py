"""Where each view of a set was looking, from its angles, its pictures, or both."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.geometry.angles import nearest_rotation
from headcue.panorama import guided, unguided
from headcue.panorama.adjust import Prior, adjust, turned, turns_between
from headcue.panorama.features import match_views
from headcue.panorama.lens import Cameras, Lens, unzoomed
from headcue.panorama.neighbours import neighbouring_pairs, neighbours_of
from headcue.panorama.parallax import fit_meshes
from headcue.panorama.search import agreement
from headcue.panorama.view import View

PlacedBy = Literal["image", "angles", "none"]

MIN_TIES = 6
MIN_LIKENESS = 0.3
"""With fewer ties, or an overlap less alike, two views may agree by chance."""
TELLING_DETAIL = 150.0
"""An overlap with this much detail ought to look alike. If it does not, something is misplaced."""
MAX_CONFLICTS = 0.08
"""The share of such overlaps that can be put down to things that moved."""
PARALLAX_PX = 1.0
"""Ties that miss by this much show a camera that moved. Then many overlaps differ anyway."""
MESH_PX = 0.3
"""From here on the misses would show at the seams, and each photo is bent to meet the rest."""
FREE_ZOOM = 1 + 1e-9
"""The adjustment leaves only a zoom of exactly 1 alone."""
MIN_GAIN = 1.03
"""How much better the pictures alone must fit before they overrule the angles."""


class Registration(NamedTuple):
    numbers: list[int]
    """Of the views that were placed."""
    cameras: Cameras
    """Of those, in that order."""
    by_image: set[int]
    score: float = 0
    """How much detail the overlaps agree on."""
    slack_px: float = 0
    conflicting: tuple[int, ...] = ()
    """If too many overlaps differ that ought to look alike: the views in those, the worst first."""

    @property
    def doubtful(self) -> bool:
        return bool(self.conflicting)

    def placed_by(self, index: int) -> PlacedBy:
        if index not in self.numbers:
            return "none"
        return "image" if index in self.by_image else "angles"


def register(views: Sequence[View], angles: Mapping[int, Array], guess: Lens) -> Registration:
    """`angles` holds the measured rotation of each view that has one."""
    found = _with_angles(views, angles, guess) if angles else _from_pictures(views, guess)
    if found.slack_px < MESH_PX:
        return found
    cameras = fit_meshes([views[index] for index in found.numbers], found.cameras)
    return found._replace(cameras=cameras)


def _with_angles(views: Sequence[View], angles: Mapping[int, Array], guess: Lens) -> Registration:
    first = _from_angles(views, angles, guess)
    if not first.doubtful and len(angles) == len(views):
        return first
    mended, lens = _mend(views, angles, first)
    if _spread(mended, angles) < 0.7 * _spread(angles, angles):
        return first  # a repeating pattern has folded the views onto each other
    second = _from_angles(views, mended, lens)
    return (
        second
        if second.score > first.score * (MIN_GAIN if len(angles) == len(views) else 1)
        else first
    )


def _from_angles(views: Sequence[View], angles: Mapping[int, Array], guess: Lens) -> Registration:
    numbers = list(angles)
    views, measured = [views[index] for index in numbers], np.array(list(angles.values()))
    start = guided.find_lens(views, unzoomed(measured, guess))
    prior = Prior(start, np.full(3, guided.ANGLES_SIGMA_DEG), guided.LENS_SIGMA)
    fit, ties = guided.register_coarsely(views, prior)
    if fit.slack_px > PARALLAX_PX:
        prior = prior._replace(cameras=start._replace(zooms=start.zooms * FREE_ZOOM))
        fit = adjust(fit.cameras._replace(zooms=prior.cameras.zooms), ties, prior, fit.slack_px)
    fit, ties = guided.refine(
        views, fit.cameras, ties, prior._replace(sigma_deg=fit.prior_sigma_deg)
    )

    votes = np.zeros((len(views), len(views), 2), int)
    np.add.at(votes, (ties.source, ties.target, fit.agrees.astype(int)), 1)
    agreeing, conflicting, score = np.zeros(len(views)), np.zeros(len(views)), 0.0
    for pair in neighbouring_pairs(fit.cameras):
        likeness, detail = agreement(views, fit.cameras, pair)
        against, in_favour = votes[pair] + votes[pair[::-1]]
        if likeness >= MIN_LIKENESS and in_favour >= max(MIN_TIES, against):
            agreeing[list(pair)] += 1
        elif detail >= TELLING_DETAIL or against >= 2 * MIN_TIES:
            conflicting[list(pair)] += 1
        score += detail * likeness * abs(likeness)
    tied = agreeing > 0
    doubtful = (conflicting > agreeing).any() or conflicting.sum() > MAX_CONFLICTS * agreeing.sum()
    if fit.slack_px > PARALLAX_PX:
        doubtful = conflicting.sum() > agreeing.sum()
    cameras = fit.cameras._replace(rotations=_follow_neighbours(fit.cameras, measured, tied))
    # Parallax only ever lengthens the apparent focal length, so the shorter ones are nearer true.
    usual = float(np.quantile(cameras.zooms, 0.25))
    lens = cameras.lens_of(int(np.abs(cameras.zooms - usual).argmin()))
    cameras = Cameras(
        cameras.rotations,
        lens,
        cameras.zooms * (cameras.lens.camera.focal_px / lens.camera.focal_px),
    )
    by_image = {numbers[index] for index in np.flatnonzero(tied)}
    worst_first = np.argsort(agreeing - conflicting, kind="stable")
    suspects = tuple(numbers[index] for index in worst_first if doubtful and conflicting[index])
    return Registration(numbers, cameras, by_image, score, fit.slack_px, suspects)


def _from_pictures(views: Sequence[View], guess: Lens) -> Registration:
    links, lens = _links(views, guess)
    if not links:
        return Registration([], unzoomed(np.zeros((0, 3, 3)), guess), set())
    group = unguided.groups_of(links)[0]
    fit = unguided.fit_group(views, links, group, lens)
    cameras = fit.cameras._replace(rotations=unguided.straighten(fit.cameras.rotations))
    return Registration(list(group), cameras, set(group), slack_px=fit.slack_px)


def _links(views: Sequence[View], guess: Lens) -> tuple[list[unguided.Link], Lens]:
    matches = match_views(views)
    lens = unguided.focal_from(matches, guess)
    return unguided.verify(views, matches, lens), lens


def _mend(
    views: Sequence[View], angles: Mapping[int, Array], first: Registration
) -> tuple[dict[int, Array], Lens]:
    """Angles by the pictures alone, for when the given ones are missing or far out.

    Each group of matching views is turned as a whole to where most of its given angles put it.
    """
    links, lens = _links(views, first.cameras.lens)
    mended = dict(angles)
    for rank, group in enumerate(unguided.groups_of(links)):
        cameras = unguided.fit_group(views, links, group, lens).cameras
        lens = cameras.lens if rank == 0 else lens
        rotations = dict(zip(group, cameras.rotations, strict=True))
        votes = np.array([angles[n] @ rotations[n].T for n in rotations if n in angles])
        if len(votes):
            apart = np.linalg.norm(votes[:, None] - votes, axis=(2, 3))
            typical = apart[apart.sum(axis=1).argmin()]
            whole = nearest_rotation(votes[typical <= 2.5 * np.median(typical)].sum(axis=0))
            mended |= {index: whole @ rotation for index, rotation in rotations.items()}
    return mended, lens


def _spread(rotations: Mapping[int, Array], among: Iterable[int]) -> float:
    return float(np.sqrt(np.var([rotations[index][:, 2] for index in among], axis=0).sum()))


def _follow_neighbours(cameras: Cameras, measured: Array, tied: Array) -> Array:
    """Give a view that nothing ties the correction that its neighbours needed.

    That helps against a joint's drift or wrong scale, and harms if errors are independent. So it
    is applied only as far as it predicts the corrections of the tied views.
    """
    rotations = cameras.rotations
    if tied.all() or not tied.any():
        return rotations
    own = turns_between(rotations, measured)
    around = np.zeros_like(own)
    for index in range(len(own)):
        if others := [other for other in neighbours_of(index, cameras) if tied[other]]:
            around[index] = own[others].mean(axis=0)
    share = np.clip((own * around)[tied].sum() / ((around[tied] ** 2).sum() + 1e-12), 0, 1)
    return np.where(tied[:, None, None], rotations, turned(measured, share * around))
