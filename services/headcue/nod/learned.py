"""The default detector: small causal networks, convolutional and then recurrent."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from headcue.arrays import Array, optional_kernel
from headcue.nod.scorer import AGE_S, CONFIDENCE, HOLD, TRIGGER

RATE_HZ = 25.0
"""Enough for nods of 6 Hz. A higher rate costs time, and the training corpus has no more."""
FEATURES = 16
FEATURE_STATE = (2, 6)
TAPS = 3
MAX_LAYERS = 10
OUTPUTS = 6
"""For each kind: the trigger's logit, then the hold's, then the log of the age in seconds."""
LOGIT_RANGE = 4.0
"""How far the threshold moves between sensitivity 0 and 1."""


@dataclass(frozen=True)
class Ensemble:
    """Several members of one shape, whose outputs are averaged. All float32.

    Each matrix is (inputs + 1, outputs), with the bias in its last row.
    """

    entry: Array
    """(members, FEATURES + 1, channels)"""
    layers: Array
    """(members, layers, TAPS * channels + 1, channels). Layer i looks at every 2**i-th sample,
    oldest first, and adds its rectified outputs to its input."""
    memory: Array
    """(members, 2 * channels + 1, 4 * channels). An LSTM, whose output is added in the same way:
    from its input and its last output, to its input, forget, cell and output gates."""
    exit: Array
    """(members, channels + 1, OUTPUTS)"""
    thresholds: Array
    """(2,) the trigger logits that announce each kind at sensitivity 0.5."""
    rate_hz: float = RATE_HZ

    def __post_init__(self) -> None:
        members, depth, _, channels = self.layers.shape
        arrays = (self.entry, self.layers, self.memory, self.exit, self.thresholds)
        if channels % 4 or [array.shape for array in arrays] != [
            (members, FEATURES + 1, channels),
            (members, min(depth, MAX_LAYERS), TAPS * channels + 1, channels),
            (members, 2 * channels + 1, 4 * channels),
            (members, channels + 1, OUTPUTS),
            (2,),
        ]:
            raise ValueError("These shapes make no network")
        in_turn = (self.entry, *self.layers.swapaxes(0, 1), self.memory, self.exit)
        gain = math.prod(1 + float(abs(m).sum(1, dtype=float).max()) for m in in_turn)
        if gain > 1e30 or abs(self.thresholds).max() > 10:
            raise ValueError("These weights could overflow")

    @cached_property
    def by_layer(self) -> Array:
        """`layers`, with the layer as the first axis."""
        return np.ascontiguousarray(self.layers.swapaxes(0, 1))

    def scorer(self, sensitivity: float) -> "NetworkScorer":
        return NetworkScorer(self, sensitivity)


class NetworkScorer:
    def __init__(self, network: Ensemble, sensitivity: float) -> None:
        self._weights = (network.entry, network.by_layer, network.memory, network.exit)
        self._network = network
        self.tune(sensitivity)
        self._feature_state = np.zeros(FEATURE_STATE)
        members, depth, _, channels = network.layers.shape
        self._past = np.zeros((depth, 2 ** (depth + 1), members, channels), np.float32)
        self._recalled = np.zeros((2, members, channels), np.float32)
        self._count = 0

    def tune(self, sensitivity: float) -> None:
        shift = np.float32(LOGIT_RANGE * (0.5 - sensitivity))
        self._thresholds = self._network.thresholds + shift

    def outputs(self, steps_deg: Array) -> Array:
        """(n, OUTPUTS) as the network gives them."""
        inputs = features(steps_deg, self._feature_state)
        before, self._count = self._count, self._count + len(inputs)
        return _forward(inputs, *self._weights, self._past, self._recalled, before)

    def push(self, steps_deg: Array) -> Array:
        return scores_from(self.outputs(steps_deg), self._thresholds)


@optional_kernel()
def features(steps_deg: Array, state: Array) -> Array:
    """(n, FEATURES) from steps. Sizes are compressed, so that 2° and 40° both register."""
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


def _affine(inputs: tuple[Array, ...], matrices: Array) -> Array:
    """Each member's matrix applied to its `inputs`, joined in order.

    They are (members, n), or (1, n) if all members get the same.
    """
    joined = np.concatenate(inputs, axis=1)[:, None]
    return np.asarray((joined @ matrices[:, :-1])[:, 0] + matrices[:, -1])


def _affine_in_loops(inputs: tuple[Array, ...], matrices: Array) -> Array:
    """Rows go in fours, which spares most trips to memory: the inputs' lengths must allow that."""
    members, _, size = matrices.shape
    products = np.empty((members, size), np.float32)
    for member in range(members):
        matrix, product, row = matrices[member], products[member], 0
        for j in range(size):
            product[j] = matrix[-1, j]
        for vectors in inputs:
            vector = vectors[member % len(vectors)]
            for i in range(0, len(vector), 4):
                a, b, c, d = vector[i], vector[i + 1], vector[i + 2], vector[i + 3]
                p, q, r, s = matrix[row], matrix[row + 1], matrix[row + 2], matrix[row + 3]
                for j in range(size):
                    product[j] += a * p[j] + b * q[j] + c * r[j] + d * s[j]
                row += 4
    return products


_tanh, _copy = np.tanh, np.copyto


def _copy_in_loops(target: Array, source: Array) -> None:
    """Numba takes seconds to compile an assignment to a slice."""
    for i in range(len(target)):
        for j in range(target.shape[1]):
            target[i, j] = source[i, j]


def _tanh_in_loops(values: Array) -> Array:
    """Lambert's continued fraction, within 1e-4. Unlike numba's tanh, it runs on whole vectors."""
    result = np.empty(values.shape, np.float32)
    for i in range(len(values)):
        for j in range(values.shape[1]):
            x = min(max(values[i, j], np.float32(-4.97)), np.float32(4.97))
            y = x * x
            above = np.float32(135135) + y * (np.float32(17325) + y * (np.float32(378) + y))
            below = np.float32(135135) + y * (
                np.float32(62370) + y * (np.float32(3150) + y * np.float32(28))
            )
            result[i, j] = x * above / below
    return result


@optional_kernel(_affine=_affine_in_loops, _tanh=_tanh_in_loops, _copy=_copy_in_loops)
def _forward(
    inputs: Array,
    entry: Array,
    layers: Array,
    memory: Array,
    exit_: Array,
    past: Array,
    recalled: Array,
    count: int,
) -> Array:
    """All members at once. `past` is a ring of each layer's inputs, `recalled` each LSTM's cell and
    last output, and `count` the samples that came before."""
    depth, ring, members, size = past.shape
    outputs = np.zeros((len(inputs), OUTPUTS), np.float32)
    cell, output = recalled[0], recalled[1]
    zero, half = np.float32(0), np.float32(0.5)
    for sample in range(len(inputs)):
        now = count + sample
        state = _affine((inputs[sample : sample + 1],), entry)
        for layer in range(depth):
            kept, step = past[layer], 1 << layer
            _copy(kept[now % ring], state)
            taps = kept[(now - 2 * step) % ring], kept[(now - step) % ring], state
            state = state + np.maximum(_affine(taps, layers[layer]), zero)
        sums = _affine((state, output), memory)
        gates = half + half * _tanh(half * sums)  # the sigmoid
        news = _tanh(sums[:, 2 * size : 3 * size])
        cell = gates[:, size : 2 * size] * cell + gates[:, :size] * news
        output = gates[:, 3 * size :] * _tanh(cell)
        own = _affine((state + output,), exit_)
        for member in range(members):
            for i in range(OUTPUTS):
                outputs[sample, i] += own[member, i] / members
    _copy(recalled[0], cell)
    _copy(recalled[1], output)
    return outputs


@optional_kernel()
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
