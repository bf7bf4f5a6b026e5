"""Fitting the learned detector. This is the only module that needs PyTorch."""

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d
from torch.nn import functional

from headcue.arrays import Array
from headcue.nod.learned import FEATURES, OUTPUTS, RATE_HZ, TAPS, Network, scores_from
from headcue.offline.scoring import total
from headcue.training.gestures.augmentation import Conversations, Gyroscope
from headcue.training.gestures.corpus import Stretch
from headcue.training.gestures.simulation import simulated_clip
from headcue.training.gestures.targets import AGE, INSIDE, TRAINED_OUTPUTS, Example, example

CHANNELS, LAYERS = 24, 6
"""Six layers see 5 s. Wider networks were no better on unseen people."""
STEPS = 1500
PRETRAINING_FACTOR = 3
"""Steps on simulated motion, which all folds share, for each step on the labelled people."""
RECORDED, REFILMED, CERTAIN = 16, 4, 8
"""Clips of each sort in a batch."""
GYROSCOPE_SHARE = 0.12
LEARNING_RATE = 6e-3
DROPOUT = 0.08
FALSE_A_MINUTE = 2.3
"""At sensitivity 0.5, each kind's threshold gives the best F1 within this many false alarms."""
THRESHOLDS = np.arange(-1.0, 1.01, 0.05)
"""The logits that are tried. Outside them the simulated gestures stop being told apart."""

Tensor = Any
Weights = dict[str, Tensor]
Progress = Callable[[range], Iterable[int]]


class Trainer:
    """Learns from simulated motion once. Each `fit` starts from there."""

    def __init__(self, steps: int, gyroscope: Path | None, progress: Progress = iter) -> None:
        torch.set_num_threads(1)  # more is no quicker at this size, and changes the sums
        self._steps, self._progress = steps, progress
        rng = np.random.default_rng(0)
        real = Gyroscope(gyroscope) if gyroscope else None
        clips = (
            real.clip(rng) if real and rng.random() < GYROSCOPE_SHARE else simulated_clip(rng)
            for _ in range(min(12 * steps, 24_000))
        )
        self._certain = [example(clip, certain=True) for clip in clips]
        self._pretrained = self._descend(
            initial_weights(), PRETRAINING_FACTOR * steps, lambda: self._draw(rng, 2 * CERTAIN)
        )

    def fit(self, stretches: Sequence[Stretch]) -> Network:
        rng, people = np.random.default_rng(1), Conversations(stretches)

        def batch() -> list[Example]:
            clips = [people.clip(rng, index >= RECORDED) for index in range(RECORDED + REFILMED)]
            return [example(clip, certain=False) for clip in clips] + self._draw(rng, CERTAIN)

        network = exported(self._descend(self._pretrained, self._steps, batch))
        return replace(network, thresholds=choose_thresholds(network, stretches))

    def _draw(self, rng: np.random.Generator, count: int) -> list[Example]:
        return [self._certain[index] for index in rng.integers(len(self._certain), size=count)]

    def _descend(self, start: Weights, steps: int, batch: Callable[[], list[Example]]) -> Weights:
        torch.manual_seed(0)
        weights = copy.deepcopy(start)
        optimiser = torch.optim.AdamW(weights.values(), weight_decay=0.05, fused=True)
        for step in self._progress(range(steps)):
            share = (step + 0.5) / steps
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * min(20 * share, 1 - share)
            inputs, *wanted = (torch.from_numpy(np.stack(x)) for x in zip(*batch(), strict=True))
            optimiser.zero_grad()
            _loss(forward(weights, inputs, DROPOUT), *wanted).backward()
            torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
            optimiser.step()
        return weights


def initial_weights() -> Weights:
    shapes = {"entry": (CHANNELS, FEATURES), "exit": (TRAINED_OUTPUTS, CHANNELS)}
    shapes |= {str(layer): (2 * CHANNELS, TAPS * CHANNELS) for layer in range(LAYERS)}
    generator, weights = torch.Generator().manual_seed(0), {}
    for name, (rows, columns) in shapes.items():
        weights[name] = torch.randn(rows, columns + 1, generator=generator) / (3 * columns) ** 0.5
    weights["exit"][:, -1] = -2.5  # gestures are rare
    return {name: matrix.requires_grad_() for name, matrix in weights.items()}


def forward(weights: Weights, inputs: Tensor, dropout: float = 0) -> Tensor:
    """What `Network` computes, for (clips, samples, FEATURES) at once."""

    def multiply(name: str, vectors: Tensor) -> Tensor:
        return functional.linear(vectors, weights[name][:, :-1], weights[name][:, -1])

    state = multiply("entry", inputs)
    for layer in range(LAYERS):
        delays = [tap << layer for tap in range(TAPS - 1, 0, -1)]
        taps = [functional.pad(state, (0, 0, delay, -delay)) for delay in delays]
        state = state + _dropped(
            functional.glu(multiply(str(layer), torch.cat([*taps, state], 2))), dropout
        )
    return multiply("exit", state)


def _dropped(values: Tensor, share: float) -> Tensor:
    """Whole channels of a clip, since neighbouring samples would stand in for single ones."""
    return values * functional.dropout(torch.ones(len(values), 1, CHANNELS), share)


def _loss(outputs: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    errors = functional.binary_cross_entropy_with_logits(outputs, targets, reduction="none")
    errors[..., AGE:INSIDE] = (outputs[..., AGE:INSIDE] - targets[..., AGE:INSIDE]).abs()
    return (errors * weights).sum(2).mean()


def exported(weights: Weights) -> Network:
    arrays = {name: matrix.detach().numpy() for name, matrix in weights.items()}
    layers = np.stack([arrays[str(layer)] for layer in range(LAYERS)])
    return Network(arrays["entry"], layers, arrays["exit"][:OUTPUTS], np.zeros(2, np.float32))


def choose_thresholds(network: Network, stretches: Sequence[Stretch]) -> Array:
    """By the event score itself, on the people that the network was fitted to."""
    samples = [stretch.resampled(RATE_HZ) for stretch in stretches]
    outputs = [network.scorer(0.5).outputs(each.steps_deg) for each in samples]
    merits = []
    for threshold in THRESHOLDS:
        both = np.full(2, threshold, np.float32)
        each = [s.tallies(scores_from(o, both)) for s, o in zip(samples, outputs, strict=True)]
        tallies = map(total, zip(*each, strict=True))
        merits.append(
            [
                t.f1 - 0.2 * max(t.false_a_minute - FALSE_A_MINUTE, 0)
                if t.labels
                else -abs(threshold)
                for t in tallies
            ]
        )
    smoothed = gaussian_filter1d(np.array(merits), 2, axis=0)  # its peak is otherwise luck
    return np.asarray(THRESHOLDS[smoothed.argmax(0)], np.float32)
