"""Sub-pixel correspondences by pyramidal Lucas-Kanade tracking of patches.

Each patch is warped as the rotations predict, and is free in gain and offset. Unlike a feature
matcher this also uses plain edges, as correspondences that constrain one direction.
"""

from collections.abc import Sequence

import numpy as np

from headcue.arrays import Array
from headcue.panorama.images import sample
from headcue.panorama.lens import Cameras
from headcue.panorama.registration.correspondences import (
    NO_CORRESPONDENCES,
    UNKNOWN_PX,
    Correspondences,
    principal_axes,
)
from headcue.panorama.registration.features import (
    PATCH_RADIUS_PX,
    ImageFeatures,
    patch_offsets,
    pyramid,
)

PATCHES_PER_PAIR = 36
"""More are slower and more accurate."""
STEPS = 3
"""Iterations at each level. A patch that has not converged by then is dropped."""
MIN_NCC = 0.75
"""The least NCC of a match. Lower admits fainter texture, and more mistakes."""
MIN_EIGENVALUE_RATIO = 0.04
"""A patch whose structure tensor has a smaller ratio of eigenvalues is an edge."""
PIXELS_PER_SAMPLE = 6.0
"""Smoothing makes neighbouring pixels share their noise."""

_OFFSETS = patch_offsets(PATCH_RADIUS_PX)
_OFFSETS_AND_ONE = np.vstack([_OFFSETS, np.ones_like(_OFFSETS[:1])])


def track_patches(
    views: Sequence[ImageFeatures],
    cameras: Cameras,
    target: int,
    sources: Sequence[int],
    levels: Sequence[int],
) -> Correspondences:
    """`levels` runs from coarse to fine, and level n finds a patch about 3 * 2**n pixels away."""
    lens = cameras.lens_of(target)
    chosen, projected = [], []
    for source in sources:
        around = views[source].points[:, None] + np.array([[0, 0], [1, 0], [0, 1]])
        relative = cameras.rotations[source].T @ cameras.rotations[target]
        rays = cameras.lens_of(source).rays(around.reshape(-1, 2))
        there = lens.project((rays @ relative).reshape(-1, 3, 3))
        inside = np.flatnonzero(lens.margin_px(there[:, 0]) > PATCH_RADIUS_PX + 2)
        chosen.append(inside[:PATCHES_PER_PAIR])
        projected.append(there[chosen[-1]])
    if not any(map(len, chosen)):
        return NO_CORRESPONDENCES
    picks = list(zip(sources, chosen, strict=True))
    predicted = np.concatenate(projected)
    position = predicted[:, 0].copy()
    warp = (predicted[:, 1:] - predicted[:, :1]).swapaxes(1, 2)
    source_px = np.concatenate([views[source].points[some] for source, some in picks])

    axis_rad, sigma_px = np.zeros(len(position)), np.full(position.shape, UNKNOWN_PX)
    images = pyramid(views[target].grey)
    for level in levels:
        scale = 2**level
        patches = np.concatenate([views[source].patches_at(level, some) for source, some in picks])
        moved, axis, sigma = _align(patches, images[level], position / scale, warp)
        margin_px = np.minimum(lens.margin_px(moved * scale), lens.margin_px(source_px))
        better = (sigma[:, 0] * scale < 1.5 * sigma_px[:, 0]) & (sigma[:, 0] < UNKNOWN_PX)
        better &= margin_px >= PATCH_RADIUS_PX * scale
        position[better] = moved[better] * scale
        axis_rad[better], sigma_px[better] = axis[better], sigma[better] * scale
    source_of = np.repeat(sources, [len(some) for some in chosen])
    correspondences = Correspondences(
        source_of, np.full_like(source_of, target), source_px, position, axis_rad, sigma_px
    )
    return correspondences.where(sigma_px[:, 0] < UNKNOWN_PX)


def _align(patches: Array, image: Array, start: Array, warp: Array) -> tuple[Array, Array, Array]:
    """Each patch's position, with the axis and the uncertainties of that, as in `Correspondences`.

    `patches` is (n, side, side), `start` (n, 2), and `warp` (n, 2, 2) from patch to image.
    """
    # The patch, and its gradients along x and y.
    basis = np.empty((len(patches), 3, _OFFSETS.shape[1]), np.float32)
    basis[:, 0] = patches[:, 1:-1, 1:-1].reshape(len(patches), -1)
    basis[:, 1] = (patches[:, 1:-1, 2:] - patches[:, 1:-1, :-2]).reshape(len(patches), -1) / 2
    basis[:, 2] = (patches[:, 2:, 1:-1] - patches[:, :-2, 1:-1]).reshape(len(patches), -1) / 2
    basis -= basis.mean(axis=2, keepdims=True)
    gram = np.einsum("nip,njp->nij", basis, basis).astype(np.float64)
    energy = gram[:, 0, 0] + 1e-3
    # Project out the part of the gradients that a change of gain would explain as well.
    by_gain = gram[:, 0, 1:] / energy[:, None]
    tensor = gram[:, 1:, 1:] - by_gain[:, :, None] * gram[:, None, 0, 1:]
    angle, strength = principal_axes(tensor[:, 0, 0], tensor[:, 0, 1], tensor[:, 1, 1])
    cos, sin = np.cos(angle), np.sin(angle)
    axes = np.stack([cos, sin, -sin, cos], axis=1).reshape(-1, 2, 2)
    usable = strength > MIN_EIGENVALUE_RATIO * strength[:, :1] + 1e-2
    solver = axes * (usable / np.maximum(strength, 1e-2))[:, :, None]

    affine = np.concatenate([warp, start[:, :, None]], axis=2).swapaxes(0, 1).astype(np.float32)
    for _ in range(STEPS):
        seen = sample(image, affine[0] @ _OFFSETS_AND_ONE, affine[1] @ _OFFSETS_AND_ONE)
        seen -= seen.mean(axis=1, keepdims=True)
        seen_energy = np.einsum("np,np->n", seen, seen) + 1e-3
        products = np.einsum("nip,np->ni", basis, seen) * np.sqrt(energy / seen_energy)[:, None]
        slope = products[:, 1:] - by_gain * products[:, :1]
        step = np.einsum("nij,nj->ni", solver, slope).clip(-1.5, 1.5)
        affine[:, :, 2] -= np.einsum("nij,nkj,nk->in", warp, axes, step)

    ncc = products[:, 0] / energy
    residual = (energy * (1 - ncc**2)).clip(0)[:, None] + 1
    signal = strength - residual / 3  # noise has gradients too, which locate nothing
    variance = residual / _OFFSETS.shape[1] * PIXELS_PER_SAMPLE / np.maximum(signal, 1e-6)
    sigma = np.where(usable & (variance < 1), np.sqrt(variance + step**2), UNKNOWN_PX)
    sigma[(ncc < MIN_NCC) | (np.abs(step).max(axis=1) > 0.4)] = UNKNOWN_PX
    # The warp maps an edge's direction, and its normal follows from that.
    along = np.einsum("nij,nj->ni", warp, axes[:, 1])
    return affine[:, :, 2].T.astype(np.float64), np.arctan2(-along[:, 0], along[:, 1]), sigma
