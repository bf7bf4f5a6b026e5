"""Where each view of a set was looking, from its angles, its pictures, or both."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.geometry.angles import angle_between_deg
from headcue.panorama import guided, unguided
from headcue.panorama.adjust import Prior, adjust, turned, turns_between
from headcue.panorama.features import match_views
from headcue.panorama.lens import Lens
from headcue.panorama.neighbours import neighbours_of
from headcue.panorama.ties import Ties
from headcue.panorama.view import View

PlacedBy = Literal["image", "angles", "none"]

MIN_TIES = 6
"""Fewer can agree by chance, so they do not count as placing a view."""
FREE_SIGMA_DEG = 60.0
"""For a view without angles: this only keeps the equations solvable."""
TEXTURED = 0.5
"""The mean of a view's `detail` above which a failure to match it casts doubt on its angles."""


class Registration(NamedTuple):
    rotations: dict[int, Array]
    """Camera to world, by the view's number. A view that could not be placed is absent."""
    lens: Lens
    by_image: set[int]

    def placed_by(self, index: int) -> PlacedBy:
        if index not in self.rotations:
            return "none"
        return "image" if index in self.by_image else "angles"


def register(views: Sequence[View], angles: Mapping[int, Array], guess: Lens) -> Registration:
    """`angles` holds the measured rotation of each view that has one."""
    if not angles:
        return _from_pictures(views, guess)
    result = _from_angles(views, angles, guess)
    strays = [
        index
        for index, view in enumerate(views)
        if index not in angles
        or (index not in result.by_image and np.abs(view.detail).mean() > TEXTURED)
    ]
    return _with_strays(views, angles, result, strays) if strays and len(views) > 1 else result


def _from_angles(views: Sequence[View], angles: Mapping[int, Array], guess: Lens) -> Registration:
    numbers = list(angles)
    views, measured = [views[index] for index in numbers], np.array(list(angles.values()))
    lens = guided.find_focal(views, measured, guess)
    prior = Prior(measured, np.full(3, guided.ANGLES_SIGMA_DEG), lens, guided.LENS_SIGMA)
    fit, ties = guided.register_coarsely(views, prior)
    fit, ties = guided.refine(views, fit, ties, prior, learn_prior=True)
    tied = _tied(ties, len(views))
    rotations = _follow_neighbours(fit.rotations, measured, fit.lens, tied)
    by_image = {numbers[index] for index in np.flatnonzero(tied)}
    return Registration(dict(zip(numbers, rotations, strict=True)), fit.lens, by_image)


def _from_pictures(views: Sequence[View], guess: Lens) -> Registration:
    matches = match_views(views, range(len(views)))
    lens = unguided.focal_from(matches, guess)
    links = unguided.verify(views, matches, lens)
    group = unguided.largest_group(links)
    if not group:
        return Registration({}, guess, set())
    views, start = [views[index] for index in group], np.array(list(group.values()))
    prior = Prior(start, np.full(3, FREE_SIGMA_DEG), lens, (0.5, guided.LENS_SIGMA[1]))
    ties = unguided.ties_of(links, group)
    fit = adjust(start, lens, ties, prior, slack_px=lens.half_diagonal_px / 2)
    fit, _ = guided.refine(views, fit, ties.where(fit.agrees), prior, learn_prior=False)
    rotations = unguided.straighten(fit.rotations)
    return Registration(dict(zip(group, rotations, strict=True)), fit.lens, set(group))


def _with_strays(
    views: Sequence[View], angles: Mapping[int, Array], result: Registration, strays: Sequence[int]
) -> Registration:
    """Let features say where the views belong whose angles are missing or far out."""
    links = unguided.verify(views, match_views(views, strays), result.lens)
    anchors = result.by_image or list(angles)[:1]
    reached = unguided.grow({index: result.rotations[index] for index in anchors}, links)
    mended = {
        index: reached[index]
        for index in strays
        if index in reached
        and (
            index not in angles
            or angle_between_deg(reached[index], angles[index]) > guided.PAIR_SIGMA_DEG
        )
    }
    return _from_angles(views, {**angles, **mended}, result.lens) if mended else result


def _tied(ties: Ties, count: int) -> Array:
    return np.bincount(np.append(ties.source, ties.target), minlength=count) >= MIN_TIES


def _follow_neighbours(rotations: Array, measured: Array, lens: Lens, tied: Array) -> Array:
    """Give a view that nothing ties the correction that its neighbours needed.

    That helps against a joint's drift or wrong scale, and harms if errors are independent. So it
    is applied only as far as it predicts the corrections of the tied views.
    """
    if tied.all() or not tied.any():
        return rotations
    own = turns_between(rotations, measured)
    around = np.zeros_like(own)
    for index in range(len(own)):
        if others := [other for other in neighbours_of(index, rotations, lens) if tied[other]]:
            around[index] = own[others].mean(axis=0)
    share = np.clip((own * around)[tied].sum() / ((around[tied] ** 2).sum() + 1e-12), 0, 1)
    return np.where(tied[:, None, None], rotations, turned(measured, share * around))
