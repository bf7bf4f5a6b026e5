"""The default detector: a small causal convolutional network, run a sample at a time."""

import math
from dataclasses import dataclass

import numpy as np

from headcue.arrays import Array, kernel
from headcue.nod.scorer import AGE_S, CONFIDENCE, HOLD, TRIGGER

RATE_HZ = 25.0
"""Enough for nods of 6 Hz. A higher rate costs time, and the training corpus has no more."""
FEATURES = 16
FEATURE_STATE = (2, 6)
TAPS = 3
OUTPUTS = 6
"""For each kind: the trigger's logit, then the hold's, then the log of the age in seconds."""
LOGIT_RANGE = 4.0
"""How far the threshold moves between sensitivity 0 and 1."""


@dataclass(frozen=True)
class Network:
    """All float32. Each matrix is (outputs, inputs + 1), with the bias in its last column."""

    entry: Array
    """(channels, FEATURES + 1)"""
    layers: Array
    """(layers, 2 * channels, TAPS * channels + 1). Layer i looks at every 2**i-th sample, oldest
    first, and adds the first half of its outputs, gated by the second, to its input."""
    exit: Array
    """(OUTPUTS, channels + 1)"""
    thresholds: Array
    """(2,) the trigger logits that announce each kind at sensitivity 0.5."""
    rate_hz: float = RATE_HZ

    def __post_init__(self) -> None:
        channels, depth = len(self.entry), len(self.layers)
        shapes = [array.shape for array in (self.entry, self.layers, self.exit, self.thresholds)]
        layers = (min(depth, 10), 2 * channels, TAPS * channels + 1)
        if shapes != [(channels, FEATURES + 1), layers, (OUTPUTS, channels + 1), (2,)]:
            raise ValueError(f"These shapes make no network: {shapes}")
        gains = [
            1 + abs(m).sum(1, dtype=float).max() for m in (self.entry, *self.layers, self.exit)
        ]
        if math.prod(gains) > 1e30 or abs(self.thresholds).max() > 10:
            raise ValueError("These weights could overflow")

    def scorer(self, sensitivity: float) -> "NetworkScorer":
        return NetworkScorer(self, self.thresholds + np.float32(LOGIT_RANGE * (0.5 - sensitivity)))


class NetworkScorer:
    def __init__(self, network: Network, thresholds: Array) -> None:
        self._weights = (network.entry, network.layers, network.exit)
        self._thresholds = thresholds
        self._feature_state = np.zeros(FEATURE_STATE)
        depth, channels = len(network.layers), len(network.entry)
        self._past = np.zeros((depth, 2 ** (depth + 1), channels), np.float32)
        self._count = 0

    def outputs(self, steps_deg: Array) -> Array:
        """(n, OUTPUTS) as the network gives them."""
        inputs = features(steps_deg, self._feature_state)
        self._count += len(inputs)
        return _forward(inputs, *self._weights, self._past, self._count - len(inputs))

    def push(self, steps_deg: Array) -> Array:
        return scores_from(self.outputs(steps_deg), self._thresholds)


@kernel
def features(steps_deg: Array, state: Array) -> Array:
    """(n, FEATURES) from (n, 2) turns. Sizes are compressed, so that 2° and 40° both register."""
    result = np.empty((len(steps_deg), 2, FEATURES // 2), np.float32)
    for axis in range(2):
        quick, middling, slow, recent, usual, count = state[axis]
        for sample in range(len(steps_deg)):
            step = steps_deg[sample, axis]
            # How far the head is from where it was about 0.08, 0.2 and 0.8 s ago.
            quick, middling, slow = 0.5 * quick + step, 0.8 * middling + step, 0.95 * slow + step
            # How lively it has been for 0.4 s and for 2 s.
            count = min(count + 1, 50)
            recent += (abs(quick) - recent) / 10
            usual += (abs(quick) - usual) / count
            out = result[sample, axis]
            out[0] = 0.7 * math.asinh(2 * step)
            out[1] = 0.8 * math.asinh(quick)
            out[2] = 0.8 * math.asinh(middling / 2)
            out[3] = 0.8 * math.asinh(slow / 4)
            out[4] = 0.7 * math.log(recent + 0.1)
            out[5] = 0.7 * math.log(usual + 0.1)
            out[6] = abs(out[0]) - 0.4
            out[7] = 0.4 * quick / (recent + 0.3)
        state[axis] = quick, middling, slow, recent, usual, count
    return result.reshape(-1, FEATURES)


@kernel
def _multiply(matrix: Array, vector: Array, product: Array) -> None:
    for row in range(len(matrix)):
        total = np.float32(0)
        for column in range(len(vector)):
            total += matrix[row, column] * vector[column]
        product[row] = total + matrix[row, -1]


@kernel
def _forward(
    inputs: Array, entry: Array, layers: Array, exit_: Array, past: Array, count: int
) -> Array:
    """`past` is a ring of each layer's inputs, and `count` the samples that came before."""
    channels, ring = len(entry), past.shape[1]
    outputs = np.empty((len(inputs), OUTPUTS), np.float32)
    state, taps = np.empty(channels, np.float32), np.empty(TAPS * channels, np.float32)
    both = np.empty(2 * channels, np.float32)
    for sample in range(len(inputs)):
        now = count + sample
        _multiply(entry, inputs[sample], state)
        for layer in range(len(layers)):
            for channel in range(channels):
                past[layer, now % ring, channel] = state[channel]
            for tap in range(TAPS):
                then = (now - ((TAPS - 1 - tap) << layer)) % ring
                for channel in range(channels):
                    taps[tap * channels + channel] = past[layer, then, channel]
            _multiply(layers[layer], taps, both)
            for channel in range(channels):
                state[channel] += both[channel] / (1 + np.exp(-both[channels + channel]))
        _multiply(exit_, state, outputs[sample])
    return outputs


@kernel
def scores_from(outputs: Array, thresholds: Array) -> Array:
    """The trigger is the network's probability over that of the threshold."""
    scores = np.empty((len(outputs), 2, 4))
    for axis in range(2):
        needed = 1 / (1 + math.exp(-thresholds[axis]))
        for sample in range(len(outputs)):
            probability = 1 / (1 + math.exp(-outputs[sample, axis]))
            scores[sample, axis, TRIGGER] = probability / needed
            scores[sample, axis, HOLD] = 1 / (1 + math.exp(-outputs[sample, 2 + axis]))
            scores[sample, axis, AGE_S] = math.exp(min(outputs[sample, 4 + axis], 10))
            scores[sample, axis, CONFIDENCE] = probability
    return scores
