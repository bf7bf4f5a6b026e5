"""The texture model: the face subspaces (Dornaika and Raducanu, 4.1) and the refiner."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

from headcue.arrays import Array
from headcue.errors import UserError
from headcue.tracker import likelihood
from headcue.tracker.face_crop import SHAPE, SWING, warp
from headcue.tracker.mesh import Mesh
from headcue.tracker.texture import TextureModel
from headcue.training.tracker.augmentation import Augmenter
from headcue.training.tracker.portraits import Portrait
from headcue.training.tracker.refiner import Progress, train_refiner

MIN_PORTRAITS = 100
NEIGHBOURS = 60
"""A portrait is blended with one of this many nearest neighbours in pose."""
MILD_EVERY = 5
"""One variant in so many has no occlusion. The subspaces are learned from those."""
MIN_SECTOR_SHARE = 0.06
"""Of the patches. A sector with fewer of its own takes the nearest of its neighbours'."""


def train_texture(
    portraits: Sequence[tuple[Path, Portrait]],
    mesh: Mesh,
    variants: int,
    epochs: int,
    bfloat16: bool,
    progress: Progress,
) -> TextureModel:
    rng = np.random.default_rng(0)
    images, states = draw_variants(portraits, mesh, progress(range(variants), "Altering"), rng)
    subspaces = learn_subspaces(images, states, mesh)
    layers = train_refiner(images, states, mesh, epochs, bfloat16, progress)
    return TextureModel(mesh, subspaces, layers, [])


def draw_variants(
    portraits: Sequence[tuple[Path, Portrait]], mesh: Mesh, rounds: Iterable[int], rng: Generator
) -> tuple[Array, Array]:
    """Images as uint8, and their states.

    Sets of photos (the folders above the photos' own) are drawn from about equally often, since
    the largest may show the fewest people. Profiles are drawn less often.
    """
    if len(portraits) < MIN_PORTRAITS:
        raise UserError(f"Only {len(portraits)} photos show a face. Give {MIN_PORTRAITS} or more.")
    sizes = Counter(path.parent.parent for path, _ in portraits)
    odds = np.cumsum([p.rotation[2, 2] ** 4 / sizes[path.parent.parent] for path, p in portraits])
    directions = np.array([portrait.rotation[2] for _, portrait in portraits])
    _, neighbours = KDTree(directions).query(directions, NEIGHBOURS)
    variants, images, states = Augmenter(mesh, rng), [], []
    for index in rounds:
        chosen = np.searchsorted(odds, rng.uniform(0, odds[-1]))
        own, other = portraits[chosen][1], portraits[rng.choice(neighbours[chosen])][1]
        image, state = variants(own, other, harsh=index % MILD_EVERY > 0)
        images.append(image.round().astype(np.uint8))
        states.append(state)
    return np.array(images), without_pose_in_shape(np.array(states))


def without_pose_in_shape(states: Array) -> Array:
    """The landmark network's errors grow with the turn, and would pass for the person's shape."""
    pitch, yaw = states[:, SWING].T
    causes = np.column_stack([pitch, pitch**2, yaw**2, np.ones(len(states))])
    states[:, SHAPE] -= causes[:, :-1] @ np.linalg.lstsq(causes, states[:, SHAPE])[0][:-1]
    return states


def learn_subspaces(images: Array, states: Array, mesh: Mesh) -> likelihood.Subspaces:
    surface = mesh.surface(likelihood.PATCH_POINTS_MM)
    images, states = images[::MILD_EVERY], states[::MILD_EVERY]
    patches = np.concatenate(
        [
            warp(likelihood.without_lighting(image.astype(np.float32)), *surface[:2], state[None])
            for image, state in zip(images, states, strict=False)
        ]
    )
    likelihood.standardize(patches)
    spaces, kept = [], likelihood.COMPONENTS
    for sector in likelihood.SECTORS:
        beyond = np.abs(states[:, SWING] - states[:, SWING].clip(*sector.T)).sum(1)
        own = patches[beyond <= np.quantile(beyond, MIN_SECTOR_SHARE)]
        variances, axes = np.linalg.eigh(np.cov(own.T))
        variances, axes = variances[::-1], axes.T[::-1]
        spaces.append((own.mean(0), axes[:kept], variances[:kept], variances[kept:].mean()))
    return likelihood.Subspaces(*(np.array(part, np.float32) for part in zip(*spaces, strict=True)))
