"""Fitting the learned detector, with PyTorch."""

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from headcue.arrays import Array
from headcue.evaluation.recordings import Stretch
from headcue.evaluation.scoring import Tally, total
from headcue.nod.learned import RATE_HZ, Ensemble, scores_from
from headcue.training.gestures.augmentation import Conversations, Gyroscope
from headcue.training.gestures.member import Member, exported
from headcue.training.gestures.simulation import simulated_clip
from headcue.training.gestures.targets import example

MEMBERS = 3
"""Their mean is better on unseen people than any one. Each adds to the time of training."""
STEPS = 800
"""For each member, on the labelled people. Twice as many learn those people by heart."""
PRETRAINING_FACTOR = 6
"""Steps on simulated motion, which all members and folds share, for each of `STEPS`."""
SIMULATED_PER_STEP = 20
"""Clips that are simulated for each of `STEPS`."""
RECORDED, REFILMED, CERTAIN = 16, 3, 8
"""Clips of each sort in a batch."""
GYROSCOPE_SHARE = 0.1
LEARNING_RATE = 6e-3
FALSE_A_MINUTE = 2.1
"""At sensitivity 0.5, each kind's threshold gives the best F1 within this many false alarms.
Unseen people get somewhat more."""
THRESHOLDS = np.arange(-0.6, 0.61, 0.025)
"""The logits that are tried. Outside them the simulated gestures stop being told apart."""
EARLIER = 0.1
"""F1 is flat around its peak, so thresholds lie this many logits below it and announce sooner."""

Progress = Callable[[range], Iterable[int]]


class Trainer:
    """Learns from simulated motion once. Each `fit` starts from there."""

    def __init__(self, steps: int, gyroscope: Path | None, progress: Progress = iter) -> None:
        torch.set_num_threads(1)  # more is no quicker at this size, and changes the sums
        torch.set_flush_denormal(True)  # the LSTM's fading gradients are otherwise very slow
        torch.manual_seed(0)
        self._steps, self._progress = steps, progress
        rng = np.random.default_rng(0)
        real = Gyroscope(gyroscope) if gyroscope else None
        clips = (
            real.clip(rng) if real and rng.random() < GYROSCOPE_SHARE else simulated_clip(rng)
            for _ in progress(range(SIMULATED_PER_STEP * min(steps, 2 * STEPS)))
        )
        self._certain = [example(clip, certain=True) for clip in clips]
        self._pretrained, self._losses = Member(), np.ones(len(self._certain))
        self._descend(self._pretrained, self._losses, PRETRAINING_FACTOR * steps, rng, None)

    def fit(self, stretches: Sequence[Stretch]) -> Ensemble:
        torch.manual_seed(1)
        rng, people = np.random.default_rng(1), Conversations(stretches)
        members = [copy.deepcopy(self._pretrained) for _ in range(MEMBERS)]
        for member in members:
            self._descend(member, self._losses.copy(), self._steps, rng, people)
        network = exported(members)
        return replace(network, thresholds=choose_thresholds(network, stretches))

    def _descend(
        self,
        member: Member,
        losses: Array,
        steps: int,
        rng: Generator,
        people: Conversations | None,
    ) -> None:
        """`losses` is the latest of each certain clip. The hard ones are drawn more often."""
        optimiser = torch.optim.AdamW(member.parameters, weight_decay=0.05, fused=True)
        for step in self._progress(range(steps)):
            share = (step + 0.5) / steps
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * min(20 * share, 1 - share)
            odds = np.sqrt(losses)
            drawn = rng.choice(len(odds), CERTAIN if people else 2 * CERTAIN, p=odds / odds.sum())
            batch = [self._certain[index] for index in drawn]
            if people:
                clips = (people.clip(rng, i >= RECORDED) for i in range(RECORDED + REFILMED))
                batch += [example(clip, certain=False) for clip in clips]
            each = member.losses(*(torch.from_numpy(np.stack(x)) for x in zip(*batch, strict=True)))
            losses[drawn] = each[: len(drawn)].detach().numpy() + 1e-3
            optimiser.zero_grad()
            each.mean().backward()
            torch.nn.utils.clip_grad_norm_(member.parameters, 1.0)
            optimiser.step()


def choose_thresholds(network: Ensemble, stretches: Sequence[Stretch]) -> Array:
    """By the event score itself, on the people that the network was fitted to."""
    samples = [stretch.resampled(RATE_HZ) for stretch in stretches]
    outputs = [network.scorer(0.5).outputs(each.steps_deg) for each in samples]
    merits = []
    for threshold in THRESHOLDS:
        both = np.full(2, threshold, np.float32)
        each = [s.tallies(scores_from(o, both)) for s, o in zip(samples, outputs, strict=True)]
        merits.append([_merit(total(own), threshold) for own in zip(*each, strict=True)])
    smoothed = gaussian_filter1d(np.array(merits), 3, axis=0)  # its peak is otherwise luck
    return np.asarray(THRESHOLDS[smoothed.argmax(0)] - EARLIER, np.float32)


def _merit(tally: Tally, threshold: float) -> float:
    """Between thresholds of nearly equal F1, the one nearer to even odds is safer."""
    excess = max(tally.false_a_minute - FALSE_A_MINUTE, 0)
    return (tally.f1 - 0.1 * excess if tally.labels else 0) - 0.06 * threshold**2
