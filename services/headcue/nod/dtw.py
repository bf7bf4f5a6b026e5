"""Online subsequence dynamic time warping against prototypes (Wall et al. 2017, III-C to G)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from headcue.arrays import Array, kernel
from headcue.nod.scorer import AGE_S, CONFIDENCE, HOLD, TRIGGER
from headcue.nod.velocity import KINDS, SLOPE_TAPS, slopes

RATE_HZ = 30.0
MAX_RUN = 2
"""Steps that a warping path may take in one direction (III-E)."""
MAX_LENGTH = 120
"""Samples in a prototype."""
MIN_SWING_DEG = 1.0
"""Smaller smoothed motion never matches. Lower finds subtler nods, and jitter."""
MIN_SWING_JITTERS = 3.5
"""The same floor in standard deviations of the pose's own jitter, if that is higher."""
RETURN_SHARE = 0.25
"""The head must also have moved back by this share of its swing, or a look would match."""
MAX_LOUDNESS = 1.3
"""Motion more than this many times as fast as a prototype is scaled down before it is compared.
Higher is nearer the paper, whose prototypes from conversation miss large, deliberate nods."""
ACROSS_SHARE = 0.3
"""The floor is at least this share of the recent swing about the other axis."""
JITTER_SAMPLES = 60
"""The memory of that estimate. Shorter follows changes of light, and is less steady."""
SUSTAIN_SAMPLES = 45
"""How long motion may prolong a gesture after its last match. Longer merges neighbours."""
SUSTAIN_SHARE = 0.2
"""Motion prolongs it while above this share of its top speed. Higher splits fading nods."""


@dataclass(frozen=True)
class Prototype:
    axis: int
    slopes_deg: Array
    """(length,) the derivative of one labelled gesture."""
    thresholds: Array
    """The highest cost that matches, at sensitivities spread evenly from 0 to 1."""

    def __post_init__(self) -> None:
        for row in (self.slopes_deg, self.thresholds):
            if row.ndim != 1 or not 2 <= len(row) <= MAX_LENGTH or not 0 < abs(row).max() < 360:
                raise ValueError("These numbers are no prototype")
        if self.axis not in range(len(KINDS)) or self.thresholds.min() <= 0:
            raise ValueError("These numbers are no prototype")

    def threshold(self, sensitivity: float) -> float:
        levels = np.linspace(0, 1, len(self.thresholds))
        return float(np.interp(sensitivity, levels, self.thresholds))


@dataclass(frozen=True)
class DtwModel:
    prototypes: Sequence[Prototype]
    rate_hz: float = RATE_HZ

    def scorer(self, sensitivity: float) -> "DtwScorer":
        return DtwScorer(self.prototypes, sensitivity)


class Matcher:
    """One column of the accumulated cost matrix for one prototype, and the latest slopes."""

    def __init__(self, prototype_deg: Array, threshold: float) -> None:
        self.threshold = threshold
        self._prototype_deg = prototype_deg
        self._costs = np.full(len(prototype_deg), np.inf)
        self._paths = np.zeros((2, len(prototype_deg)), np.int64)
        self._window_deg = np.zeros(len(prototype_deg))

    def push(self, slopes_deg: Array, floors_deg: Array) -> tuple[Array, Array]:
        """The normalised cost of the best match that ends at each sample, and its length."""
        return _match(
            slopes_deg, floors_deg, self._prototype_deg, self.threshold,
            self._costs, self._paths, self._window_deg,
        )  # fmt: skip


class Axis:
    """The motion about one axis, prepared for matching."""

    def __init__(self, index: int) -> None:
        self._index = index
        self._recent_deg = np.zeros(SLOPE_TAPS)
        self._floor_state = np.zeros(6)
        self._sustained = np.array([np.inf, 0.0])

    def push(self, steps_deg: Array) -> tuple[Array, Array]:
        """The slope at each of (n, 2) samples, and the smallest swing that counts there."""
        along_deg, across_deg = (steps_deg[:, i].copy() for i in (self._index, 1 - self._index))
        floors_deg = _floors(along_deg, across_deg, self._floor_state)
        return slopes(along_deg, self._recent_deg), floors_deg

    def holds(self, triggers: Array, slopes_deg: Array) -> Array:
        """The paper reports each cycle. This joins them into one gesture."""
        return _sustain(triggers, slopes_deg, self._sustained)


class DtwScorer:
    def __init__(self, prototypes: Sequence[Prototype], sensitivity: float) -> None:
        self._axes = [Axis(index) for index in range(len(KINDS))]
        self._prototypes = [[p for p in prototypes if p.axis == a] for a in range(len(KINDS))]
        self._matchers = [
            [Matcher(p.slopes_deg, p.threshold(sensitivity)) for p in own]
            for own in self._prototypes
        ]

    def tune(self, sensitivity: float) -> None:
        for matcher, prototype in zip(
            chain(*self._matchers), chain(*self._prototypes), strict=True
        ):
            matcher.threshold = prototype.threshold(sensitivity)

    def push(self, steps_deg: Array) -> Array:
        scores = np.zeros((len(steps_deg), len(KINDS), 4))
        for index, (axis, matchers) in enumerate(zip(self._axes, self._matchers, strict=True)):
            slopes_deg, floors_deg = axis.push(steps_deg)
            for matcher in matchers:
                _keep_best(*matcher.push(slopes_deg, floors_deg), matcher.threshold, scores, index)
            scores[:, index, HOLD] = axis.holds(scores[:, index, TRIGGER].copy(), slopes_deg)
        return scores


@kernel
def _match(
    slopes_deg: Array,
    floors_deg: Array,
    prototype_deg: Array,
    threshold: float,
    costs: Array,
    paths: Array,
    window_deg: Array,
) -> tuple[Array, Array]:
    """Equation 2, a column at a time, with the slope limit, normalisation and reset.

    `paths` holds each cell's length in samples, and its latest run of steps: positive along the
    input, negative along the prototype. Costs are also divided by the prototype's length, so that
    they compare between prototypes, and are infinite where the swing is under its floor.
    """
    size = len(prototype_deg)
    result, result_lengths = np.full(len(slopes_deg), np.inf), np.zeros(len(slopes_deg), np.int64)
    lengths, runs = paths[0], paths[1]
    loudest_deg = MAX_LOUDNESS * np.sqrt(np.mean(prototype_deg**2))
    for sample in range(len(slopes_deg)):
        for i in range(size - 1):
            window_deg[i] = window_deg[i + 1]
        window_deg[-1] = slopes_deg[sample]
        mean_deg, rms_deg, eligible = _survey(window_deg, floors_deg[sample])
        gain = min(1.0, loudest_deg / max(rms_deg, 1e-9))
        slope = gain * slopes_deg[sample]
        diagonal, diagonal_length = costs[0], lengths[0]
        costs[0], lengths[0], runs[0] = abs(slope - prototype_deg[0]), 1, 0
        for i in range(1, size):
            best, length, run = diagonal, diagonal_length + 1, 0
            diagonal, diagonal_length = costs[i], lengths[i]
            if costs[i] < best and runs[i] < MAX_RUN:
                best, length, run = costs[i], lengths[i] + 1, max(runs[i], 0) + 1
            if costs[i - 1] < best and runs[i - 1] > -MAX_RUN:
                best, length, run = costs[i - 1], lengths[i - 1], min(runs[i - 1], 0) - 1
            costs[i], lengths[i], runs[i] = best + abs(slope - prototype_deg[i]), length, run
        if eligible:
            result[sample] = costs[-1] / (size * gain * np.sqrt(rms_deg**2 - mean_deg**2))
            result_lengths[sample] = lengths[-1]
            if result[sample] <= threshold:
                costs[:] = np.inf
    return result, result_lengths


@kernel
def _survey(window_deg: Array, floor_deg: float) -> tuple[float, float, bool]:
    """The mean and RMS of the slopes, and whether the head went there and back, and still moves."""
    angle = squares = low = high = rise = fall = latest = 0.0
    for slope in window_deg:
        angle += slope
        squares += slope**2
        low, high = min(low, angle), max(high, angle)
        rise, fall = max(rise, angle - low), max(fall, high - angle)
        latest = max(0.8 * latest, abs(slope))
    swing, rms = max(rise, fall), np.sqrt(squares / len(window_deg))
    eligible = swing >= floor_deg and min(rise, fall) >= RETURN_SHARE * swing and latest > rms / 2
    return angle / len(window_deg), rms, eligible


@kernel
def _floors(steps_deg: Array, across_deg: Array, state: Array) -> Array:
    """`state` is the last two steps, the jitter, how many samples it stems from, how far the head
    has lately turned about the other axis, and the fading peak of that."""
    last_deg, before_last_deg, jitter_deg, samples, turned_deg, peak_deg = state
    floors_deg = np.empty(len(steps_deg))
    for sample in range(len(steps_deg)):
        # White noise of unit SD has a mean absolute third difference of 3.57.
        noise_deg = abs(steps_deg[sample] - 2 * last_deg + before_last_deg) / 3.57
        last_deg, before_last_deg = steps_deg[sample], last_deg
        samples = min(samples + 1, JITTER_SAMPLES)
        jitter_deg += (noise_deg - jitter_deg) / samples
        turned_deg = 0.9 * turned_deg + across_deg[sample]
        peak_deg = max(0.95 * peak_deg, abs(turned_deg))
        floors_deg[sample] = max(
            MIN_SWING_DEG, MIN_SWING_JITTERS * jitter_deg, ACROSS_SHARE * peak_deg
        )
    state[:] = last_deg, before_last_deg, jitter_deg, samples, turned_deg, peak_deg
    return floors_deg


@kernel
def _keep_best(costs: Array, lengths: Array, threshold: float, scores: Array, axis: int) -> None:
    for sample in range(len(costs)):
        trigger = threshold / max(costs[sample], 1e-6)
        if trigger > scores[sample, axis, TRIGGER]:
            scores[sample, axis, TRIGGER] = trigger
            scores[sample, axis, AGE_S] = (lengths[sample] + SLOPE_TAPS // 2) / RATE_HZ
            scores[sample, axis, CONFIDENCE] = trigger / (1 + trigger)


@kernel
def _sustain(triggers: Array, slopes_deg: Array, state: Array) -> Array:
    """`state` is the samples since the last match, and the top speed, which fades."""
    since_match, top_speed = state
    holds = np.zeros(len(triggers))
    for sample in range(len(triggers)):
        speed = abs(slopes_deg[sample])
        since_match = 0 if triggers[sample] >= 1 else since_match + 1
        top_speed = max(top_speed * (1 - 1 / SUSTAIN_SAMPLES), speed)
        if since_match == 0 or (
            since_match < SUSTAIN_SAMPLES and speed > SUSTAIN_SHARE * top_speed
        ):
            holds[sample] = 1
    state[:] = since_match, top_speed
    return holds
