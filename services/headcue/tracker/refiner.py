"""The learned refiner: regresses a state update from a shape-free patch.

It is supervised descent (Xiong and De la Torre 2013), with a small convolutional network in place
of the linear map. It also predicts its own remaining error.
"""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from headcue.arrays import Array, kernel
from headcue.tracker.face_crop import (
    MIRROR_SIGNS,
    SCALE,
    SHAPE,
    SHIFT_X,
    SHIFT_Y,
    STATE_SIZE,
    SWING,
    TWIST,
    warp,
)
from headcue.tracker.mesh import Mesh, grid_mm

COLUMNS, ROWS = 48, 54
PATCH_POINTS_MM = grid_mm(COLUMNS, ROWS, 3.3)
CONVOLUTIONS = ((6, 3, 32), (3, 2, 64), (3, 1, 64))
"""Each one's window, stride and outputs. There is no padding."""
DENSE = (192, 128, STATE_SIZE + 1)
"""The outputs of the layers that follow. The last gives a step and the log expected error."""
LOG_ERROR = STATE_SIZE
"""Its position among those outputs."""
CONTEXT = 8
"""Extra inputs of the first dense layer: the swing and shape at which the patch was sampled."""
STEP_UNITS = np.array([0.17, 0.17, 0.1, 4, 4, 0.06, 0.4, 0.4, 0.4, 0.4, 0.4, 0.4])
"""What an output of 1 means for each number of the state. Training weighs errors by these."""
DARK_LEVELS = 12.0
"""Added to the grey before its logarithm is taken. Less amplifies the noise in shadows."""
MAX_SWING_RAD = 1.3


def _windows() -> list[Array]:
    """For each convolution, (positions, window x window) indices into its flattened input."""
    windows, shape = [], (ROWS, COLUMNS)
    for side, stride, _ in CONVOLUTIONS:
        indices = np.arange(np.prod(shape)).reshape(shape)
        patches = sliding_window_view(indices, (side, side))[::stride, ::stride]
        windows.append(patches.reshape(-1, side * side))
        shape = patches.shape[:2]
    return windows


_WINDOWS = _windows()
_WIDTHS = [1, *(outputs for _, _, outputs in CONVOLUTIONS)]
LAYER_INPUTS = (
    *(window.shape[1] * width for window, width in zip(_WINDOWS, _WIDTHS, strict=False)),
    len(_WINDOWS[-1]) * _WIDTHS[-1] + CONTEXT,
    *DENSE[:-1],
)
LAYER_OUTPUTS = (*_WIDTHS[1:], *DENSE)


class PatchSampler:
    def __init__(self, mesh: Mesh):
        self._surface = mesh.surface(PATCH_POINTS_MM)

    def __call__(self, image: Array, states: Array) -> Array:
        """(P, ROWS x COLUMNS) the network's patches, for a crop's image and (P, 12) states."""
        patches = warp(image, self._surface.points_mm, self._surface.shapes_mm, states)
        return _to_unit_contrast(np.log(patches + np.float32(DARK_LEVELS)))


def context_of(states: Array) -> Array:
    return np.concatenate([3 * states[:, SWING], 2 * states[:, SHAPE]], 1, dtype=np.float32)


class Refiner:
    def __init__(self, mesh: Mesh, layers: Sequence[Array]):
        """Each layer is (inputs + 1, outputs), with the bias last. Channels vary fastest."""
        self._sample_patches = PatchSampler(mesh)
        self._layers = [layer.astype(np.float32) for layer in layers]

    def step(self, image: Array, states: Array, mirrored: bool = False) -> tuple[Array, Array]:
        """Better states, and (P,) the expected error of each in `STEP_UNITS`.

        With `mirrored` it works on the mirror image, which decorrelates its errors.
        """
        if mirrored:
            better, errors = self.step(image[:, ::-1].copy(), states * MIRROR_SIGNS)
            return better * MIRROR_SIGNS, errors
        values = self.outputs(self._sample_patches(image, states), context_of(states))
        better = states + from_patch_axes(values[:, :STATE_SIZE] * STEP_UNITS, states)
        better[:, SWING] = better[:, SWING].clip(-MAX_SWING_RAD, MAX_SWING_RAD)
        better[:, SCALE:] = better[:, SCALE:].clip(-1, 1)
        return better, np.exp(values[:, LOG_ERROR].clip(-5, 5))

    def outputs(self, patches: Array, context: Array) -> Array:
        """(P, 13) from the network."""
        values, count, (*hidden, last) = patches, len(patches), self._layers
        for index, layer in enumerate(hidden):
            if index < len(_WINDOWS):
                values = values.reshape(count, -1, _WIDTHS[index]).take(_WINDOWS[index], 1)
            elif index == len(_WINDOWS):
                values = np.concatenate([values.reshape(count, -1), context], 1)
            values = _rectified(values.reshape(-1, len(layer) - 1) @ layer[:-1], layer[-1])
        return np.asarray(values @ last[:-1] + last[-1])


def from_patch_axes(steps: Array, states: Array, power: int = 1) -> Array:
    """Rotate and scale the steps' shifts from patch to crop axes. A `power` of -1 inverts it."""
    turn = np.exp(power * (states[:, SCALE] + 1j * states[:, TWIST]))
    shift = (steps[:, SHIFT_X] + 1j * steps[:, SHIFT_Y]) * turn
    turned = steps.copy()
    turned[:, SHIFT_X], turned[:, SHIFT_Y] = shift.real, shift.imag
    return turned


@kernel
def _rectified(values: Array, biases: Array) -> Array:
    for row in range(len(values)):
        for i in range(len(biases)):
            values[row, i] = max(values[row, i] + biases[i], np.float32(0))
    return values


@kernel
def _to_unit_contrast(patches: Array) -> Array:
    """In place. Contrast comes from the mean square root of the gradients, a robust measure."""
    for member in range(len(patches)):
        patch, total, roots = patches[member], np.float32(0), np.float32(0)
        below = patch[COLUMNS:]
        for i in range(len(patch)):
            total += patch[i]
        for i in range(len(below)):
            roots += np.sqrt(abs(below[i] - patch[i]))
        mean = np.float32(total / len(patch))
        gain = np.float32(1 / (4 * (roots / len(below)) ** 2 + 0.02))
        for i in range(len(patch)):
            patch[i] = (patch[i] - mean) * gain
    return patches
