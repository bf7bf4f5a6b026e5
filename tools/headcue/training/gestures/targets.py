"""What the network should say at each sample of a clip, and how much that matters."""

from typing import NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.evaluation.scoring import EARLY_S, LATE_S
from headcue.nod.learned import FEATURE_STATE, OUTPUTS, features
from headcue.training.gestures.clips import CLIP_S, OTHER, SAMPLES, TIMES_S, Clip

TRAINED_OUTPUTS = OUTPUTS + 5
"""More are used in training only: whether this is inside a nod, a shake or another movement, and
for each kind a trigger that is judged by whole events."""
TRIGGER, HOLD, AGE, INSIDE, EVENT = 0, 2, 4, 6, 9
QUIET_BAGS, BAGS = 16, 48
"""For that, a clip's samples are put in bags: equal parts with no gesture, then one a gesture."""
PROMPT_S = 0.42
"""An event's peak is also wanted this early in its gesture."""

WAIT_S = (0.22, 0.3)
"""Nothing is asked of the trigger this early in a nod, and a shake. Longer is surer, and later."""
LINGER_S = 0.32
"""The trigger is still asked for this long after a label, since that still counts as a hit."""
OVERHOLD_S = 0.15
"""The hold outlasts a label by this, so that a lull splits no gesture. More merges neighbours."""
TYPICAL_SAMPLES = 12
"""Longer labels weigh less a sample, because each gesture counts once whatever its length."""
LABEL_WEIGHTS = (1.1, 1.7)
"""Of labelled nods and shakes. These put the best thresholds for conversation near even odds,
which is where simulated gestures are best told apart too."""
CERTAIN_WEIGHT = 2.0
"""Of the trigger in motion whose truth is known, against that in conversation."""
HOLD_WEIGHT, AGE_WEIGHT, INSIDE_WEIGHT = 0.4, 0.1, 1.0
MAX_AGE_S = 2.5

_NOW_S = TIMES_S[1:]
_NO_BAGS = np.full((2, SAMPLES, 2), BAGS, np.uint8)


class Example(NamedTuple):
    inputs: Array
    """(SAMPLES, FEATURES)"""
    targets: Array
    """(SAMPLES, EVENT)"""
    weights: Array
    bags: Array
    """(SAMPLES, 2) for each kind, the sample's bag, or `BAGS` for none."""
    early_bags: Array


def example(clip: Clip, certain: bool) -> Example:
    """`certain` is for labels that are true by construction, unlike an annotator's."""
    targets = np.zeros((SAMPLES, EVENT), np.float32)
    weights = np.zeros_like(targets)
    weights[:, TRIGGER:HOLD] = CERTAIN_WEIGHT if certain else 1
    weights[:, HOLD:AGE] = HOLD_WEIGHT * 0.15  # the hold matters mostly just after a gesture
    weights[:, INSIDE:] = 0 if certain else INSIDE_WEIGHT
    for axis, start_s, end_s, _ in clip.spans:
        targets[_between(start_s, end_s), INSIDE + axis] = 1
        if axis != OTHER:
            weights[_between(start_s - 0.04, end_s + LINGER_S), TRIGGER + axis] = 0
            weights[_between(start_s, end_s + 1), HOLD + axis] = HOLD_WEIGHT * (1 + 2 * certain)
    for axis, start_s, end_s, sure_s in clip.spans:
        if axis == OTHER:
            continue
        if sure_s is None:
            wanted = _between(max(start_s, 0) + WAIT_S[axis], end_s + LINGER_S)
        else:
            seen_s = sure_s if start_s >= 0 else 1.5 * (sure_s - start_s)
            wanted = _between(seen_s, end_s + 0.12 if seen_s < end_s + 0.1 else seen_s)
            weights[_between(start_s, seen_s), HOLD + axis] = 0
            weights[_between(end_s, end_s + 0.12), HOLD + axis] = 0
        length = max(wanted.stop - wanted.start, 1)
        targets[wanted, TRIGGER + axis] = 1
        weight = CERTAIN_WEIGHT if certain else LABEL_WEIGHTS[axis]
        weights[wanted, TRIGGER + axis] = weight * (TYPICAL_SAMPLES / length) ** 0.7
        targets[_between(start_s, end_s + (0 if certain else OVERHOLD_S)), HOLD + axis] = 1
        ages_s = _NOW_S[wanted] - max(start_s, 0)
        targets[wanted, AGE + axis] = np.log(ages_s.clip(0.04))
        weights[wanted, AGE + axis] = AGE_WEIGHT * (ages_s < MAX_AGE_S)
    if clip.unknown_axis is not None:
        weights[:, [head + clip.unknown_axis for head in (TRIGGER, HOLD, INSIDE)]] = 0
    steps_deg = np.diff(clip.angles_deg, axis=0)
    inputs = features(steps_deg, np.zeros(FEATURE_STATE))
    return Example(inputs, targets, weights, *(_NO_BAGS if certain else _bags(clip)))


def _bags(clip: Clip) -> Array:
    """(2, SAMPLES, 2): whole gestures and the quiet between, then the gestures' beginnings."""
    bags = _NO_BAGS.copy()
    bags[0] = np.arange(SAMPLES)[:, None] * QUIET_BAGS // SAMPLES
    gestures = [span for span in clip.spans if span.axis != OTHER]
    for axis, start_s, end_s, _ in gestures:
        bags[0, _between(start_s - EARLY_S, end_s + LATE_S), axis] = BAGS
    for bag, (axis, start_s, end_s, _) in zip(range(QUIET_BAGS, BAGS), gestures, strict=False):
        if 0 < start_s < CLIP_S - 0.6:
            bags[0, _between(start_s, end_s + LINGER_S), axis] = bag
            bags[1, _between(start_s, start_s + PROMPT_S), axis] = bag
    if clip.unknown_axis is not None:
        bags[..., clip.unknown_axis] = BAGS
    return bags


def _between(start_s: float, end_s: float) -> slice:
    return slice(*_NOW_S.searchsorted((start_s, end_s)).tolist())
