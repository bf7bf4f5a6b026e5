"""The local polish: a learned step from a shape-free patch towards the state that fits it.

It is supervised descent (Xiong and De la Torre 2013) on the patch's oriented gradients, with a
small perceptron in place of the linear map. It also says how far it expects to miss.
"""

from collections.abc import Sequence

import numpy as np

from headcue.arrays import Array, kernel
from headcue.tracker.mesh import Mesh, grid_mm
from headcue.tracker.view import MIRROR_SIGNS, SCALE, SHAPE, STATE_SIZE, SWING, TWIST, warp

CELL_PX = 4
CELL_COLUMNS, CELL_ROWS, DIRECTIONS = 11, 12, 8
COLUMNS, ROWS = (CELL_COLUMNS + 1) * CELL_PX + 2, (CELL_ROWS + 1) * CELL_PX + 2
PLACES_MM = grid_mm(COLUMNS, ROWS, 3.2)
INPUT_SIZE = CELL_COLUMNS * CELL_ROWS * DIRECTIONS + 8
"""The gradients, then the swing and the shape that they were taken at."""
STEP_UNITS = np.array([0.17, 0.17, 0.1, 4, 4, 0.06, 0.4, 0.4, 0.4, 0.4, 0.4, 0.4])
"""What an output of 1 means for each number of the state. Training weighs errors by these."""
FLAT_SHARE = 0.25
"""Of the patch's mean gradient: a cell with less is not amplified to full strength."""
MAX_SWING_RAD = 1.3


class Describer:
    def __init__(self, mesh: Mesh):
        self._surface = mesh.surface(PLACES_MM)

    def __call__(self, image: Array, states: Array) -> Array:
        """(P, INPUT_SIZE) for a view's image and (P, 12) states."""
        patches = warp(image, self._surface.points_mm, self._surface.shapes_mm, states)
        inputs = np.empty((len(states), INPUT_SIZE), np.float32)
        _pool_gradients(patches, inputs)
        inputs[:, -8:-6], inputs[:, -6:] = 3 * states[:, SWING], 2 * states[:, SHAPE]
        return inputs


class Polisher:
    def __init__(self, mesh: Mesh, layers: Sequence[Array]):
        """Each layer is (inputs + 1, outputs), with the bias last."""
        self._describe = Describer(mesh)
        self._layers = [layer.astype(np.float32) for layer in layers]

    def step(self, image: Array, states: Array, mirrored: bool = False) -> tuple[Array, Array]:
        """Better states, and (P,) the expected miss of each in `STEP_UNITS`.

        With `mirrored` it works on the mirror image, where it makes other mistakes.
        """
        if mirrored:
            better, misses = self.step(image[:, ::-1].copy(), states * MIRROR_SIGNS)
            return better * MIRROR_SIGNS, misses
        values = self._describe(image, states)
        for layer in self._layers[:-1]:
            values = np.maximum(values @ layer[:-1] + layer[-1], 0)
        values = values @ self._layers[-1][:-1] + self._layers[-1][-1]
        better = states + from_patch_axes(values[:, :STATE_SIZE] * STEP_UNITS, states)
        better[:, SWING] = better[:, SWING].clip(-MAX_SWING_RAD, MAX_SWING_RAD)
        better[:, SCALE:] = better[:, SCALE:].clip(-1, 1)
        return better, np.exp(values[:, STATE_SIZE].clip(-5, 5))


def from_patch_axes(steps: Array, states: Array, power: int = 1) -> Array:
    """A patch shows neither twist nor scale, so its shifts are turned by them. -1 undoes it."""
    turn = np.exp(power * (states[:, SCALE] + 1j * states[:, TWIST]))
    shift = (steps[:, 3] + 1j * steps[:, 4]) * turn
    turned = steps.copy()
    turned[:, 3], turned[:, 4] = shift.real, shift.imag
    return turned


@kernel
def _pool_gradients(patches: Array, inputs: Array) -> None:
    """Each cell sums the gradients near each direction under a tent, and is normalised."""
    width, span = COLUMNS - 2, 2 * CELL_PX
    tent = np.empty(span, np.float32)
    for k in range(span):
        tent[k] = (min(k, span - 1 - k) + 0.5) / CELL_PX**2
    votes = np.empty((DIRECTIONS, width), np.float32)
    bands = np.empty((CELL_ROWS, DIRECTIONS * width), np.float32)
    cells = np.empty((CELL_ROWS * CELL_COLUMNS, DIRECTIONS), np.float32)
    energies, flat_votes = np.empty(len(cells), np.float32), votes.ravel()
    zero, diagonal = np.float32(0), np.float32(0.5**0.5)
    for member in range(len(patches)):
        patch = patches[member]
        bands[:] = 0
        for y in range(ROWS - 2):
            above, row = patch[y * COLUMNS + 1 :], patch[(y + 1) * COLUMNS :]
            after, below = row[2:], row[COLUMNS + 1 :]
            for direction in range(DIRECTIONS):
                angle, vote = 2 * np.pi * direction / DIRECTIONS, votes[direction]
                c, s = np.float32(np.cos(angle)), np.float32(np.sin(angle))
                for x in range(width):
                    across, down = after[x] - row[x], below[x] - above[x]
                    length = np.sqrt(across * across + down * down)
                    vote[x] = max(c * across + s * down - diagonal * length, zero)
            for index in range(max(y // CELL_PX - 1, 0), min(y // CELL_PX + 1, CELL_ROWS)):
                band, share = bands[index], tent[y - index * CELL_PX]
                for x in range(len(band)):
                    band[x] += share * flat_votes[x]
        for index in range(len(cells)):
            band, energy = bands[index // CELL_COLUMNS, index % CELL_COLUMNS * CELL_PX :], zero
            for direction in range(DIRECTIONS):
                total = zero
                for k in range(span):
                    total += tent[k] * band[np.uint32(direction * width + k)]
                cells[index, direction] = total
                energy += total
            energies[index] = energy
        floor = np.float32(FLAT_SHARE * energies.mean() + 0.1)
        for index in range(len(cells)):
            gain = np.float32(4) / (energies[index] + floor)
            for direction in range(DIRECTIONS):
                strength = np.sqrt(cells[index, direction] * gain)
                inputs[member, index * DIRECTIONS + direction] = strength - np.float32(0.5)
