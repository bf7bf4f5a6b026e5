"""The online appearance model (Dornaika and Raducanu, section 5): a Gaussian for each pixel of the
shape-free patch, which forgets, and the gradients that the next alignment descends.
"""

import numpy as np

from headcue.arrays import Array, kernel
from headcue.face.alignment.pyramid import Level
from headcue.face.alignment.solver import OUTLIER_SCALE, POSE, Template, align, sample
from headcue.tracker.mesh import Surface

FIRST_SD = 0.25
"""Of each pixel before anything is known, as a share of the patch's contrast."""
SD_RANGE = (0.1, 0.6)
"""Likewise. The floor keeps a still face's model from taking the first motion for an occlusion."""
MIN_CONTRAST_LEVELS = 6.0
OUTLIER_LEARNING = 0.05
"""The share of the rate at which even outliers are learned, so that new glasses stop being one."""
MIN_FACING = 0.2
"""The cosine between the skin's normal and the camera at which a pixel stops counting."""
SHADING_STIFFNESS = 300.0
"""Of light that slopes across and down the face. Less mistakes more of a turn for it."""
_UNSHADED = np.zeros(2)


class Appearance:
    """On one pyramid level. Parameters are the alignment's: the pose, K actions, gain and bias."""

    def __init__(self, surface: Surface, normals: Array, level: Level, parameters: Array):
        """`surface` has the person's shape. With no actions in it, the model is rigid."""
        self.surface, self._normals = surface, normals
        count = normals.shape[1]
        seen = self.look(level, parameters)
        inside = seen[0][seen[0] >= 0]
        self._contrast = max(float(inside.std()) if len(inside) else 0, MIN_CONTRAST_LEVELS)
        self._looks = np.array([seen[0], *np.ones((3, count))], np.float32)
        self._slopes = surface.points_mm[:2] / np.abs(surface.points_mm[:2]).max()
        self._sds = np.full(count, FIRST_SD * self._contrast, np.float32)
        self._gradients, self._weights = np.zeros((2, count), np.float32), np.zeros_like(self._sds)
        self.learn(seen, parameters, 0.0)

    def align(
        self, level: Level, start: Array, prior: Array, stiffness: Array, iterations: int
    ) -> tuple[Array, float]:
        """The parameters that match this frame best, and the misfit, from 0 to 1."""
        points_mm, _, actions_mm = self.surface
        np.multiply(self._looks[0], self._slopes, self._looks[2:])
        template = Template(
            points_mm, actions_mm, self._looks, self._gradients, self._sds, self._weights
        )
        start, prior = np.concatenate([start, _UNSHADED]), np.concatenate([prior, _UNSHADED])
        stiffness = np.concatenate([stiffness, _UNSHADED + SHADING_STIFFNESS])
        parameters, _, misfit = align(level, template, start, prior, stiffness, iterations)
        return parameters[: -len(_UNSHADED)], misfit

    def look(self, level: Level, parameters: Array) -> Array:
        """(3, N) the shape-free patch, and its gradients in the picture."""
        points_mm = _deformed(self.surface.points_mm, self.surface.actions_mm, parameters[POSE:])
        return sample(level.image, level.intrinsics, points_mm, parameters)

    def learn(self, seen: Array, parameters: Array, rate: float) -> None:
        """Take in a patch. `rate` is the paper's forgetting factor."""
        _learn(
            seen, parameters, rate, self._contrast, self._normals,
            self._looks[0], self._sds, self._gradients, self._weights,
        )  # fmt: skip

    def carry_over(self, before: Array, after: Array, gain: float) -> None:
        """The mesh was moved on one frame, which changed its patch so. Keep what was learned."""
        mean = self._looks[0]
        known = (before[0] >= 0) & (after[0] >= 0) & (mean >= 0)
        mean[:] = np.where(known, (mean + (after[0] - before[0]) / gain).clip(0), -1)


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
    seen: Array, parameters: Array, rate: float, contrast: float, normals: Array,
    means: Array, sds: Array, gradients: Array, weights: Array,
) -> None:  # fmt: skip
    """A mean below 0 is a pixel that has not been seen."""
    gain, bias = parameters[-2], parameters[-1]
    x, y, z = parameters[9], parameters[10], parameters[11]
    to_camera = -(x * parameters[0:3] + y * parameters[3:6] + z * parameters[6:9])
    to_camera /= np.sqrt(x * x + y * y + z * z)
    for i in range(len(means)):
        if seen[0, i] < 0:
            weights[i] = 0
            continue
        facing = 0.0
        for axis in range(3):
            facing += normals[axis, i] * to_camera[axis]
        weights[i] = min(max((facing - MIN_FACING) / 0.4, 0.0), 1.0)
        grey = max((seen[0, i] - bias) / gain, 0.0)
        if means[i] < 0 or weights[i] == 0:
            means[i] = grey
        error = grey - means[i]
        fit = 1 / (1 + (error / (OUTLIER_SCALE * sds[i])) ** 2)
        own_rate = rate * max(fit, OUTLIER_LEARNING, rate)
        means[i] += own_rate * error
        variance = sds[i] ** 2 + 0.5 * own_rate * (error * error - sds[i] ** 2)
        sds[i] = min(max(np.sqrt(variance), SD_RANGE[0] * contrast), SD_RANGE[1] * contrast)
        gradients[0, i], gradients[1, i] = seen[1, i] / gain, seen[2, i] / gain
