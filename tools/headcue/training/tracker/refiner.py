"""Training the refiner to regress the true state from a patch sampled at a perturbed one."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import nn

from headcue.arrays import Array
from headcue.tracker import refiner
from headcue.tracker.face_crop import MIRROR_SIGNS, SHAPE, SIDE_PX, STATE_SIZE, SWING
from headcue.tracker.mesh import Mesh
from headcue.training.tracker.degrade import clutter, through_camera

START_SD = np.array([0.22, 0.22, 0.13, 6, 6, 0.08, 0.2, 0.2, 0.2, 0.2, 0.2, 0.2])
SPREADS = (0.15, 1.9)
"""Perturbations are `START_SD` times this. Wider converges from further, and less precisely."""
OUTLIER_SPREAD = 3.0
OUTLIER_SHARE, FACELESS_SHARE = 0.04, 0.015
"""Shares of the examples. They train the refiner to predict a large error when it has failed."""
FACELESS_IMAGES = 500
LOSS_WEIGHTS = np.array([2.5, 2.5, 1.5, 1, 1, 1, 0.7, 0.7, 0.7, 0.7, 0.7, 0.7])
BATCH = 128
LEARNING_RATE = 2e-3
WEIGHT_DECAY = 0.08
Progress = Callable[[Iterable[Any], str], Iterable[Any]]


class RefinerNetwork:
    """`Refiner`'s, with batch normalisation after each convolution."""

    def __init__(self) -> None:
        self.convolutions, width, count = nn.Sequential(), 1, len(refiner.CONVOLUTIONS)
        for side, stride, outputs in refiner.CONVOLUTIONS:
            self.convolutions.append(nn.Conv2d(width, outputs, side, stride, bias=False))
            self.convolutions.extend([nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)])
            width = outputs
        self.convolutions.to(memory_format=torch.channels_last)
        linear = map(nn.Linear, refiner.LAYER_INPUTS[count:], refiner.DENSE)
        self.dense = nn.Sequential(*[part for layer in linear for part in (layer, nn.ReLU())][:-1])

    def __call__(self, patches: Array, context: Array) -> Any:
        pictures = torch.from_numpy(patches).view(-1, refiner.ROWS, refiner.COLUMNS, 1)
        features = self.convolutions(pictures.permute(0, 3, 1, 2)).permute(0, 2, 3, 1).flatten(1)
        return self.dense(
            torch.cat([features, torch.from_numpy(context).to(features.dtype)], 1)
        ).float()

    def layers(self) -> list[Array]:
        """As `Refiner` takes them."""
        pairs = zip(self.convolutions.eval()[::3], self.convolutions[1::3], strict=True)
        fused = [nn.utils.fuse_conv_bn_eval(*pair) for pair in pairs]
        return [
            torch.vstack([layer.weight.movedim(1, -1).flatten(1).T, layer.bias]).detach().numpy()
            for layer in (*fused, *self.dense[::2])
        ]


def train_refiner(
    images: Array, states: Array, mesh: Mesh,
    epochs: int, bfloat16: bool, progress: Progress,
) -> list[Array]:  # fmt: skip
    """Each epoch starts from new perturbations. The expected error has a Laplace likelihood."""
    torch.manual_seed(0)
    network, batches = RefinerNetwork(), epochs * len(images) // BATCH
    weights = [*network.convolutions.parameters(), *network.dense.parameters()]
    optimizer = torch.optim.AdamW(weights, weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, LEARNING_RATE, batches, pct_start=0.05, anneal_strategy="linear"
    )
    examples = _Examples(images, states, mesh, np.random.default_rng(0))
    loss_weights = torch.tensor(LOSS_WEIGHTS / LOSS_WEIGHTS.sum(), dtype=torch.float32)
    for _ in progress(range(batches), "Learning"):
        patches, context, steps = examples.draw()
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            outputs = network(patches, context)
        errors = (outputs[:, :STATE_SIZE] - torch.from_numpy(steps)).abs() @ loss_weights
        log_expected = outputs[:, refiner.LOG_ERROR]
        # The square root keeps gross outliers from dominating the loss.
        loss = (errors + 0.1).sqrt() + 0.1 * (errors.detach() / log_expected.exp() + log_expected)
        optimizer.zero_grad()
        loss.mean().backward()
        optimizer.step()
        schedule.step()
    return network.layers()


class _Examples:
    def __init__(self, images: Array, states: Array, mesh: Mesh, rng: Generator):
        self._images, self._states, self._rng = images, states, rng
        self._sample_patches = refiner.PatchSampler(mesh)
        self._faceless = [
            through_camera(clutter(SIDE_PX, rng), rng) for _ in range(FACELESS_IMAGES)
        ]

    def draw(self) -> tuple[Array, Array, Array]:
        """A batch of patches, their context, and the steps that lead to the truth."""
        rng = self._rng
        chosen, kind = rng.integers(len(self._images), size=BATCH), rng.random(BATCH)
        states = self._states[chosen]
        states[::2] *= MIRROR_SIGNS
        spread = np.exp(rng.uniform(np.log(SPREADS[0]), np.log(SPREADS[1]), (BATCH, 1)))
        spread[kind < FACELESS_SHARE + OUTLIER_SHARE] = OUTLIER_SPREAD
        sds = spread * START_SD
        sds[:, SWING] += 0.07  # with too many exact starts, it learns to output no step
        starts = states + rng.normal(0, sds)
        starts[:, SHAPE] = rng.normal(states[:, SHAPE] * rng.random((BATCH, 1)), 0.15)
        patches = np.empty((BATCH, len(refiner.PATCH_POINTS_MM)), np.float32)
        for row, index in enumerate(chosen):
            image = self._images[index, :, :: 1 if row % 2 else -1]
            if kind[row] < FACELESS_SHARE:
                image = self._faceless[index % FACELESS_IMAGES]
            patches[row] = self._sample_patches(image.astype(np.float32), starts[row : row + 1])
        steps = refiner.from_patch_axes(states - starts, starts, -1) / refiner.STEP_UNITS
        return patches, refiner.context_of(starts), steps.astype(np.float32)
