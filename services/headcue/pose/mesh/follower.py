"""Aligning one frame to a key frame, with as little work as the motion allows."""

import math
from typing import NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.face.alignment.pyramid import Level, Pyramid
from headcue.face.alignment.solver import POSE, Template, align
from headcue.face.average import average_face
from headcue.face.fit import HeadPose
from headcue.geometry.camera import Camera
from headcue.pose.mesh.cover import MIN_CLEAR_SHARE, Cover, judge_cover
from headcue.pose.mesh.keyframe import BANDS, KeyFrame
from headcue.pose.mesh.shift import SEARCH_MM, shifted_to_match
from headcue.pose.mesh.sites import SPREADS

MAX_FACE_PX = 90
"""A wider face is shrunk by a whole factor. More lowers jitter, and costs its square in time."""
REACH_MM = 98.0
"""Of the pyramid, from the face's centre."""
CLOSE_MISFIT = 0.22
CLOSE_ITERATIONS = 12
ITERATIONS = 4
"""At most; a face that is where it was expected needs two. Only after a fit as close as the first
figure is the next worth more care: otherwise the model's own error is the larger."""
WORSE_MISFIT = 0.12
"""A fit this much worse than the last frame's may be a false one, so the coarse levels check it."""
JOLT_MM = 2.0
JOLT_MISFIT = 0.015
"""The same, for a closely fitted face that is this far from where it was expected."""
SEARCH_MISFIT = 0.4
"""A fit as bad as this may be far off, so a search comes first."""
TURN_STIFFNESS = 2000.0
"""Towards the expected rotation, per square radian. It counts only when little is visible."""
DEFORMATION_STIFFNESS = 150.0
"""In 1 / `SPREADS` squared. Neighbouring points err together, so far more than 1 is right."""
GAIN_STIFFNESS = 15.0
SHADING_STIFFNESS = 300.0
BAND_STIFFNESS = 1000.0
"""Less follows changes of light better, and mistakes more of a turn for one."""


class Fit(NamedTuple):
    parameters: Array
    cover: Cover


def shrink_factor(camera: Camera, pose: HeadPose) -> int:
    width_px = average_face().width_mm * camera.focal_px / pose.position_mm[2]
    return math.ceil(float(width_px) / MAX_FACE_PX)


def pyramid_at(
    image: Array, camera: Camera, position_mm: Array, step: int, reach_mm: float = REACH_MM
) -> Pyramid:
    x, y, z = position_mm.tolist()
    scale, (axis_u, axis_v) = camera.focal_px / z, camera.centre_px
    return Pyramid(image, camera, (axis_u + x * scale, axis_v + y * scale), reach_mm * scale, step)


class Follower:
    def __init__(self, camera: Camera, key: KeyFrame, step: int):
        self.key, self.step, self._camera = key, step, camera
        self._fine = _stiffness(DEFORMATION_STIFFNESS)
        self._coarse = _stiffness(100 * DEFORMATION_STIFFNESS)

    def fit(self, image: Array, expected: Array, last: Cover) -> tuple[Fit, Pyramid]:
        prior = np.concatenate([expected[:POSE], self.key.parameters[POSE:]])
        position_mm = expected[9:POSE]
        pyramid = pyramid_at(image, self._camera, position_mm, self.step)
        fit = self._refine(pyramid[0], expected, prior, last)
        misfit = fit.cover.misfit
        jolted = math.dist(fit.parameters[9:11].tolist(), position_mm[:2].tolist()) > JOLT_MM
        allowed = last.misfit + (JOLT_MISFIT if jolted and _was_close(last) else WORSE_MISFIT)
        if misfit < allowed or (fit.cover.covered and last.covered):
            return fit, pyramid
        if misfit > SEARCH_MISFIT:
            pyramid = pyramid_at(image, self._camera, position_mm, self.step, REACH_MM + SEARCH_MM)
            prior = shifted_to_match(pyramid[2], self.key.template(2), prior)
        rough = prior
        for level in (2, 1):
            template = self.key.template(level)
            rough = align(pyramid[level], template, rough, prior, self._coarse, ITERATIONS)[0]
        second = self._refine(pyramid[0], rough, prior, last)
        return second if second.cover.misfit < misfit - 0.01 else fit, pyramid

    def _refine(self, level: Level, start: Array, prior: Array, last: Cover) -> Fit:
        template = whole = self.key.template(0)
        most = CLOSE_ITERATIONS if _was_close(last) else ITERATIONS
        if last.covered:
            # Find where the cover is now before it can pull: the head is probably where it was.
            unmoved = self._aligned(level, whole, start, prior, iterations=0).cover
            if unmoved.covered:
                return self._aligned(level, _without(whole, unmoved), start, prior, most)
            template = _without(whole, last)
        fit = self._aligned(level, template, start, prior, most)
        if fit.cover.covered or (last.covered and fit.cover.clear_share > MIN_CLEAR_SHARE):
            return self._aligned(level, _without(whole, fit.cover), start, prior, most)
        return fit

    def _aligned(
        self,
        level: Level,
        template: Template,
        start: Array,
        prior: Array,
        iterations: int,
    ) -> Fit:
        parameters, residuals, _ = align(level, template, start, prior, self._fine, iterations)
        return Fit(parameters, judge_cover(residuals, self.key.template(0).weights))


def _was_close(cover: Cover) -> bool:
    return cover.own_misfit < CLOSE_MISFIT


def _stiffness(deformation: float) -> Array:
    lighting = [GAIN_STIFFNESS, 0.001] + [SHADING_STIFFNESS] * 2 + [BAND_STIFFNESS] * BANDS
    return np.concatenate([[TURN_STIFFNESS] * 3, [0.01] * 3, deformation / SPREADS**2, lighting])


def _without(template: Template, cover: Cover) -> Template:
    weights = template.weights.reshape(-1, len(cover.clear)) * cover.clear
    return template._replace(weights=weights.ravel())
