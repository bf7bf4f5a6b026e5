"""Estimating each view's rotation from its given angles, its content, or both."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.geometry.angles import nearest_rotation
from headcue.panorama.lens import Cameras, Lens, unzoomed
from headcue.panorama.neighbours import neighbouring_pairs, neighbours_of
from headcue.panorama.registration import guided, unguided
from headcue.panorama.registration.bundle_adjustment import (
    Prior,
    adjust,
    rotated,
    rotation_vectors_between,
)
from headcue.panorama.registration.correlation import overlap_ncc
from headcue.panorama.registration.feature_matching import match_views
from headcue.panorama.registration.features import ImageFeatures
from headcue.panorama.registration.mesh_warp import fit_meshes

PlacedBy = Literal["image", "angles", "none"]

MIN_CORRESPONDENCES = 6
MIN_NCC = 0.3
"""With fewer correspondences, or a lower correlation, two views may agree by chance."""
MIN_TEXTURE_ENERGY = 150.0
"""An overlap with this much texture should correlate. If it does not, a view is misplaced."""
MAX_CONFLICTS = 0.08
"""The share of such overlaps that can be put down to things that moved."""
PARALLAX_PX = 1.0
"""A model error above this shows a camera that translated. Then many overlaps differ anyway."""
MESH_PX = 0.3
"""A model error above this would show at the seams, so each photo gets a mesh warp."""
FREE_ZOOM = 1 + 1e-9
"""A starting zoom that frees the parameter: bundle adjustment fixes only a zoom of exactly 1."""
MIN_GAIN = 1.03
"""How much better the pictures alone must fit before they overrule the angles."""


class Registration(NamedTuple):
    numbers: list[int]
    """The indices of the views that were placed."""
    cameras: Cameras
    """Of those, in that order."""
    by_image: set[int]
    score: float = 0
    """The overlaps' texture energy, weighted by their correlation."""
    model_error_px: float = 0
    conflicting: tuple[int, ...] = ()
    """If too many textured overlaps do not correlate: the views in those, the worst first."""

    @property
    def doubtful(self) -> bool:
        return bool(self.conflicting)

    def placed_by(self, index: int) -> PlacedBy:
        if index not in self.numbers:
            return "none"
        return "image" if index in self.by_image else "angles"


def register(
    views: Sequence[ImageFeatures], angles: Mapping[int, Array], guess: Lens
) -> Registration:
    """`angles` holds the measured rotation of each view that has one."""
    found = _with_angles(views, angles, guess) if angles else _from_pictures(views, guess)
    if found.model_error_px < MESH_PX:
        return found
    cameras = fit_meshes([views[index] for index in found.numbers], found.cameras)
    return found._replace(cameras=cameras)


def _with_angles(
    views: Sequence[ImageFeatures], angles: Mapping[int, Array], guess: Lens
) -> Registration:
    first = _from_angles(views, angles, guess)
    if not first.doubtful and len(angles) == len(views):
        return first
    from_images, lens = _rotations_from_images(views, angles, first)
    if _spread(from_images, angles) < 0.7 * _spread(angles, angles):
        return first  # a repeating pattern has collapsed the views onto each other
    second = _from_angles(views, from_images, lens)
    return (
        second
        if second.score > first.score * (MIN_GAIN if len(angles) == len(views) else 1)
        else first
    )


def _from_angles(
    views: Sequence[ImageFeatures], angles: Mapping[int, Array], guess: Lens
) -> Registration:
    numbers = list(angles)
    views, measured = [views[index] for index in numbers], np.array(list(angles.values()))
    start = guided.find_lens(views, unzoomed(measured, guess))
    prior = Prior(start, np.full(3, guided.ANGLES_SIGMA_DEG), guided.LENS_SIGMA)
    fit, correspondences = guided.register_coarsely(views, prior)
    if fit.model_error_px > PARALLAX_PX:
        prior = prior._replace(cameras=start._replace(zooms=start.zooms * FREE_ZOOM))
        fit = adjust(
            fit.cameras._replace(zooms=prior.cameras.zooms),
            correspondences,
            prior,
            fit.model_error_px,
        )
    fit, correspondences = guided.refine(
        views, fit.cameras, correspondences, prior._replace(sigma_deg=fit.prior_sigma_deg)
    )

    inliers, outliers = np.zeros((2, len(views), len(views)), int)
    np.add.at(inliers, (correspondences.source, correspondences.target), fit.inliers)
    np.add.at(outliers, (correspondences.source, correspondences.target), ~fit.inliers)
    agreeing, conflicting, score = np.zeros(len(views)), np.zeros(len(views)), 0.0
    for pair in neighbouring_pairs(fit.cameras):
        ncc, energy = overlap_ncc(views, fit.cameras, pair)
        in_favour, against = (counts[pair] + counts[pair[::-1]] for counts in (inliers, outliers))
        if ncc >= MIN_NCC and in_favour >= max(MIN_CORRESPONDENCES, against):
            agreeing[list(pair)] += 1
        elif energy >= MIN_TEXTURE_ENERGY or against >= 2 * MIN_CORRESPONDENCES:
            conflicting[list(pair)] += 1
        score += energy * ncc * abs(ncc)
    matched = agreeing > 0
    doubtful = (conflicting > agreeing).any() or conflicting.sum() > MAX_CONFLICTS * agreeing.sum()
    if fit.model_error_px > PARALLAX_PX:
        doubtful = conflicting.sum() > agreeing.sum()
    cameras = fit.cameras._replace(
        rotations=_interpolate_corrections(fit.cameras, measured, matched)
    )
    # Parallax only ever lengthens the apparent focal length, so the shorter ones are nearer true.
    usual = float(np.quantile(cameras.zooms, 0.25))
    lens = cameras.lens_of(int(np.abs(cameras.zooms - usual).argmin()))
    cameras = Cameras(
        cameras.rotations,
        lens,
        cameras.zooms * (cameras.lens.camera.focal_px / lens.camera.focal_px),
    )
    by_image = {numbers[index] for index in np.flatnonzero(matched)}
    worst_first = np.argsort(agreeing - conflicting, kind="stable")
    suspects = tuple(numbers[index] for index in worst_first if doubtful and conflicting[index])
    return Registration(numbers, cameras, by_image, score, fit.model_error_px, suspects)


def _from_pictures(views: Sequence[ImageFeatures], guess: Lens) -> Registration:
    pairs, lens = _matched_pairs(views, guess)
    if not pairs:
        return Registration([], unzoomed(np.zeros((0, 3, 3)), guess), set())
    group = unguided.connected_components(pairs)[0]
    fit = unguided.fit_group(views, pairs, group, lens)
    cameras = fit.cameras._replace(rotations=unguided.wave_correct(fit.cameras.rotations))
    return Registration(list(group), cameras, set(group), model_error_px=fit.model_error_px)


def _matched_pairs(
    views: Sequence[ImageFeatures], guess: Lens
) -> tuple[list[unguided.ViewPair], Lens]:
    matches = match_views(views)
    lens = unguided.estimate_focal(matches, guess)
    return unguided.verify(views, matches, lens), lens


def _rotations_from_images(
    views: Sequence[ImageFeatures], angles: Mapping[int, Array], first: Registration
) -> tuple[dict[int, Array], Lens]:
    """Rotations from the images alone, for when the given angles are missing or far off.

    Each connected component is rotated as a whole to agree with most of its given angles.
    """
    pairs, lens = _matched_pairs(views, first.cameras.lens)
    from_images = dict(angles)
    for rank, group in enumerate(unguided.connected_components(pairs)):
        cameras = unguided.fit_group(views, pairs, group, lens).cameras
        lens = cameras.lens if rank == 0 else lens
        rotations = dict(zip(group, cameras.rotations, strict=True))
        votes = np.array([angles[n] @ rotations[n].T for n in rotations if n in angles])
        if len(votes):
            apart = np.linalg.norm(votes[:, None] - votes, axis=(2, 3))
            typical = apart[apart.sum(axis=1).argmin()]
            whole = nearest_rotation(votes[typical <= 2.5 * np.median(typical)].sum(axis=0))
            from_images |= {index: whole @ rotation for index, rotation in rotations.items()}
    return from_images, lens


def _spread(rotations: Mapping[int, Array], among: Iterable[int]) -> float:
    return float(np.sqrt(np.var([rotations[index][:, 2] for index in among], axis=0).sum()))


def _interpolate_corrections(cameras: Cameras, measured: Array, matched: Array) -> Array:
    """Give each unmatched view the mean correction of its matched neighbours.

    That helps against a joint's drift or wrong scale, and harms if errors are independent. So it is
    scaled by how well it predicts the corrections of the matched views.
    """
    rotations = cameras.rotations
    if matched.all() or not matched.any():
        return rotations
    own = rotation_vectors_between(rotations, measured)
    around = np.zeros_like(own)
    for index in range(len(own)):
        if others := [other for other in neighbours_of(index, cameras) if matched[other]]:
            around[index] = own[others].mean(axis=0)
    share = np.clip((own * around)[matched].sum() / ((around[matched] ** 2).sum() + 1e-12), 0, 1)
    return np.where(matched[:, None, None], rotations, rotated(measured, share * around))
