"""The texture model: the face subspaces (Dornaika and Raducanu, 4.1) and the polish."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from scipy.spatial import KDTree

from headcue.arrays import Array
from headcue.errors import UserError
from headcue.tracker import likelihood, polish
from headcue.tracker.mesh import Mesh
from headcue.tracker.texture import LAYER_SIZES, TextureModel
from headcue.tracker.view import SHAPE, SIDE_PX, STATE_SIZE, SWING, warp
from headcue.training.tracker.degrade import clutter, through_camera
from headcue.training.tracker.portraits import Portrait
from headcue.training.tracker.variants import Variants

MIN_PORTRAITS = 100
ALIKE = 60
"""A portrait borrows features from one of this many that are turned most like it."""
MILD_EVERY = 5
"""One variant in so many has nothing in the way. The subspaces are learned from those."""
MIN_SECTOR_SHARE = 0.06
"""Of the patches. A sector with fewer of its own takes the nearest of its neighbours'."""
START_SD = np.array([0.22, 0.22, 0.13, 6, 6, 0.08, 0.2, 0.2, 0.2, 0.2, 0.2, 0.2])
"""Of the polish's starts around the truth. Wider reaches further, and ends less exactly."""
FACELESS_SHARE = 0.02
"""Of the images. They teach the polish to say that it is lost."""
IMPORTANCE = np.array([1.5, 1.5, 1.5, 1, 1, 1, 0.6, 0.6, 0.6, 0.6, 0.6, 0.6])
BATCH = 256
LEARNING_RATE = 2e-3
WEIGHT_DECAY = 0.15
Progress = Callable[[Iterable[Any], str], Iterable[Any]]


def train_texture(
    portraits: Sequence[tuple[Path, Portrait]],
    mesh: Mesh,
    variants: int,
    epochs: int,
    progress: Progress,
) -> TextureModel:
    rng = np.random.default_rng(0)
    images, states = draw_variants(portraits, mesh, progress(range(variants), "Altering"), rng)
    subspaces = learn_subspaces(images, states, mesh)
    return TextureModel(
        mesh, subspaces, learn_polish(images, states, mesh, epochs, rng, progress), []
    )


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
    gazes = np.array([portrait.rotation[2] for _, portrait in portraits])
    _, alike = KDTree(gazes).query(gazes, ALIKE)
    variants, images, states = Variants(mesh, rng), [], []
    for index in rounds:
        chosen = np.searchsorted(odds, rng.uniform(0, odds[-1]))
        own, other = portraits[chosen][1], portraits[rng.choice(alike[chosen])][1]
        image, state = variants(own, other, harsh=index % MILD_EVERY > 0)
        images.append(image.round().astype(np.uint8))
        states.append(state)
    return np.array(images), np.array(states)


def learn_subspaces(images: Array, states: Array, mesh: Mesh) -> likelihood.Subspaces:
    surface = mesh.surface(likelihood.PLACES_MM)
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


def learn_polish(
    images: Array, states: Array, mesh: Mesh, epochs: int, rng: Generator, progress: Progress
) -> list[Array]:
    """Each epoch starts from new wrong states. The loss is a Laplace likelihood of the misses."""
    torch.manual_seed(0)
    linear = [torch.nn.Linear(*sizes) for sizes in itertools.pairwise(LAYER_SIZES)]
    network = torch.nn.Sequential(*[m for layer in linear for m in (layer, torch.nn.ReLU())][:-1])
    batches = epochs * len(images) // BATCH
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, batches, pct_start=0.1)
    describe = polish.Describer(mesh)
    importance = torch.tensor(IMPORTANCE / IMPORTANCE.sum(), dtype=torch.float32)
    for _ in progress(range(batches), "Learning"):
        chosen = rng.integers(len(images), size=BATCH)
        inputs, steps = _examples(images[chosen], states[chosen], describe, rng)
        outputs = network(torch.from_numpy(inputs))
        misses = (outputs[:, :STATE_SIZE] - torch.from_numpy(steps)).abs() @ importance
        log_expected = outputs[:, STATE_SIZE]
        loss = misses + 0.1 * (misses.detach() / log_expected.exp() + log_expected)
        optimizer.zero_grad()
        loss.mean().backward()
        optimizer.step()
        schedule.step()
    return [torch.vstack([layer.weight.T, layer.bias]).detach().numpy() for layer in linear]


def _examples(
    images: Array, states: Array, describe: polish.Describer, rng: Generator
) -> tuple[Array, Array]:
    spread = np.exp(rng.uniform(np.log(0.2), np.log(1.6), (len(states), 1)))
    faceless = rng.random(len(states)) < FACELESS_SHARE
    spread[faceless] = 2.5
    sds = spread * START_SD
    sds[:, SWING] += 0.05  # a start that is too often right teaches the polish to stay put
    starts = states + rng.normal(0, sds)
    starts[:, SHAPE] = rng.normal(states[:, SHAPE] * rng.random((len(states), 1)), 0.15)
    inputs = np.empty((len(states), polish.INPUT_SIZE), np.float32)
    for index, image in enumerate(images):
        shown = through_camera(clutter(SIDE_PX, rng), rng) if faceless[index] else image
        inputs[index] = describe(shown.astype(np.float32), starts[index : index + 1])
    steps = polish.from_patch_axes(states - starts, starts, -1) / polish.STEP_UNITS
    return inputs, steps.astype(np.float32)
