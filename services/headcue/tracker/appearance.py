"""The online appearance model (Dornaika and Raducanu, section 5).

Each pixel of the shape-free patch has a Gaussian with exponential forgetting, and the image
gradient that the next frame's alignment uses.
"""

import numpy as np

from headcue.arrays import Array, kernel
from headcue.face.alignment.pyramid import Level
from headcue.face.alignment.solver import (
    OUTLIER_SCALE,
    POSE,
    POSITION,
    ROTATION,
    Template,
    align,
    sample,
)
from headcue.tracker.mesh import Surface

GAIN, BIAS = -2, -1
"""Where the lighting is in the parameters."""
GREY, GRADIENT_U, GRADIENT_V = range(3)
"""The rows of a sampled patch."""
FIRST_SD = 0.25
"""Each pixel's initial SD, as a share of the patch's contrast."""
SD_RANGE = (0.1, 0.6)
"""Its limits. Without the floor, a still face's first motion would count as an occlusion."""
MIN_CONTRAST_LEVELS = 6.0
OUTLIER_LEARNING = 0.05
"""Outliers are learned at this share of the rate, so that new glasses join the model."""
MIN_FACING = 0.2
"""The cosine between the skin's normal and the camera at which a pixel stops counting."""
SHADING_PRECISION = 300.0
"""The prior precision of linear shading across the face. Lower mistakes rotation for shading."""
_UNSHADED = np.zeros(2)


class Appearance:
    """On one pyramid level. Parameters are the alignment's: the pose, K actions, gain and bias."""

    def __init__(self, surface: Surface, normals: Array, level: Level, parameters: Array):
        """`surface` has the person's shape. With no actions in it, the model is rigid."""
        self.surface, self._normals = surface, normals
        count = normals.shape[1]
        patch = self.sample_patch(level, parameters)
        inside = patch[GREY][patch[GREY] >= 0]
        self._contrast = max(float(inside.std()) if len(inside) else 0, MIN_CONTRAST_LEVELS)
        self._basis = np.array([patch[GREY], *np.ones((3, count))], np.float32)
        """The appearance basis: the mean, a constant, and the mean times two linear ramps."""
        self._means, self._shading = self._basis[0], self._basis[2:]
        self._ramps = surface.points_mm[:2] / np.abs(surface.points_mm[:2]).max()
        self._sds = np.full(count, FIRST_SD * self._contrast, np.float32)
        self._gradients, self._weights = np.zeros((2, count), np.float32), np.zeros_like(self._sds)
        self.learn(patch, parameters, 0.0)

    def align(
        self, level: Level, start: Array, prior: Array, precision: Array, iterations: int
    ) -> tuple[Array, float]:
        """The parameters that match this frame best, and the robust cost, from 0 to 1."""
        points_mm, _, actions_mm = self.surface
        np.multiply(self._means, self._ramps, self._shading)
        template = Template(
            points_mm, actions_mm, self._basis, self._gradients, self._sds, self._weights
        )
        start, prior = np.concatenate([start, _UNSHADED]), np.concatenate([prior, _UNSHADED])
        precision = np.concatenate([precision, _UNSHADED + SHADING_PRECISION])
        parameters, _, cost = align(level, template, start, prior, precision, iterations)
        return parameters[: -len(_UNSHADED)], cost

    def sample_patch(self, level: Level, parameters: Array) -> Array:
        """(3, N) the shape-free patch, and its gradients in the picture."""
        points_mm = _deformed(self.surface.points_mm, self.surface.actions_mm, parameters[POSE:])
        return sample(level.image, level.intrinsics, points_mm, parameters)

    def learn(self, patch: Array, parameters: Array, rate: float) -> None:
        """Update the model with a patch. `rate` is the paper's forgetting factor."""
        _learn(
            patch, parameters, rate, self._contrast, self._normals,
            self._means, self._sds, self._gradients, self._weights,
        )  # fmt: skip

    def carry_over(self, before: Array, after: Array, gain: float) -> None:
        """Shift the means by the change in the patch that a correction of the mesh caused."""
        mean = self._means
        known = (before[GREY] >= 0) & (after[GREY] >= 0) & (mean >= 0)
        mean[:] = np.where(known, (mean + (after[GREY] - before[GREY]) / gain).clip(0), -1)


@kernel
def _deformed(points_mm: Array, units_mm: Array, amounts: Array) -> Array:
    moved = points_mm.copy()
    flat = moved.ravel()
    for unit in range(len(units_mm)):
        amount, moves = np.float32(amounts[unit]), units_mm[unit].ravel()
        for i in range(len(flat)):
            flat[i] += amount * moves[i]
    return moved


@kernel
def _learn(
    patch: Array, parameters: Array, rate: float, contrast: float, normals: Array,
    means: Array, sds: Array, gradients: Array, weights: Array,
) -> None:  # fmt: skip
    """A mean below 0 is a pixel that has not been seen."""
    gain, bias = parameters[GAIN], parameters[BIAS]
    x, y, z = parameters[POSITION]
    rotation = parameters[ROTATION].reshape(3, 3)
    to_camera = -(x * rotation[0] + y * rotation[1] + z * rotation[2])
    to_camera /= np.sqrt(x * x + y * y + z * z)
    for i in range(len(means)):
        if patch[GREY, i] < 0:
            weights[i] = 0
            continue
        facing = 0.0
        for axis in range(3):
            facing += normals[axis, i] * to_camera[axis]
        weights[i] = min(max((facing - MIN_FACING) / 0.4, 0.0), 1.0)
        grey = max((patch[GREY, i] - bias) / gain, 0.0)
        if means[i] < 0 or weights[i] == 0:
            means[i] = grey
        error = grey - means[i]
        inlier = 1 / (1 + (error / (OUTLIER_SCALE * sds[i])) ** 2)
        own_rate = rate * max(inlier, OUTLIER_LEARNING, rate)
        means[i] += own_rate * error
        variance = sds[i] ** 2 + 0.5 * own_rate * (error * error - sds[i] ** 2)
        sds[i] = min(max(np.sqrt(variance), SD_RANGE[0] * contrast), SD_RANGE[1] * contrast)
        gradients[0, i], gradients[1, i] = patch[GRADIENT_U, i] / gain, patch[GRADIENT_V, i] / gain
