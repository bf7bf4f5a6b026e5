"""Aligning one frame to a key frame, with as little work as the motion allows."""

import math
from typing import NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.face.alignment.pyramid import Level, Pyramid
from headcue.face.alignment.solver import POSE, POSITION, XY_MM, Template, align
from headcue.face.average import average_face
from headcue.face.fit import HeadPose
from headcue.geometry.camera import Camera
from headcue.pose.mesh.keyframe import BANDS, KeyFrame
from headcue.pose.mesh.occlusion import MIN_CLEAR_SHARE, Occlusion, find_occlusion
from headcue.pose.mesh.sample_points import DEFORMATION_SDS
from headcue.pose.mesh.translation_search import SEARCH_MM, shifted_to_match

MAX_FACE_PX = 90
"""A wider face is shrunk by a whole factor. More lowers jitter, and costs its square in time."""
REACH_MM = 98.0
"""Of the pyramid, from the face's centre."""
CLOSE_COST = 0.22
CLOSE_ITERATIONS = 12
ITERATIONS = 4
"""At most; a face that is where it was expected needs two. Only after a fit as close as the first
figure is the next worth more care: otherwise the model's own error is the larger."""
WORSE_COST = 0.12
"""A fit this much worse than the last frame's may be a false one, so the coarse levels check it."""
JOLT_MM = 2.0
JOLT_COST = 0.015
"""The same, for a closely fitted face that is this far from where it was expected."""
SEARCH_COST = 0.4
"""A fit as bad as this may be far off, so a search comes first."""
ROTATION_PRECISION = 2000.0
"""Towards the expected rotation, per square radian. It counts only when little is visible."""
DEFORMATION_PRECISION = 150.0
"""In 1 / `DEFORMATION_SDS` squared. Far above 1, since neighbouring residuals are correlated."""
GAIN_PRECISION = 15.0
SHADING_PRECISION = 300.0
BAND_PRECISION = 1000.0
"""Less follows changes of light better, and mistakes more of a turn for one."""


class AlignmentResult(NamedTuple):
    parameters: Array
    occlusion: Occlusion


def shrink_factor(camera: Camera, pose: HeadPose) -> int:
    width_px = average_face().width_mm * camera.focal_px / pose.position_mm[2]
    return math.ceil(float(width_px) / MAX_FACE_PX)


def pyramid_at(
    image: Array, camera: Camera, position_mm: Array, step: int, reach_mm: float = REACH_MM
) -> Pyramid:
    x, y, z = position_mm.tolist()
    scale, (axis_u, axis_v) = camera.focal_px / z, camera.centre_px
    return Pyramid(image, camera, (axis_u + x * scale, axis_v + y * scale), reach_mm * scale, step)


class FrameAligner:
    def __init__(self, camera: Camera, key: KeyFrame, step: int):
        self.key, self.step, self._camera = key, step, camera
        self._fine = _prior_precision(DEFORMATION_PRECISION)
        self._coarse = _prior_precision(100 * DEFORMATION_PRECISION)

    def fit(
        self, image: Array, expected: Array, last: Occlusion
    ) -> tuple[AlignmentResult, Pyramid]:
        prior = np.concatenate([expected[:POSE], self.key.parameters[POSE:]])
        position_mm = expected[POSITION]
        pyramid = pyramid_at(image, self._camera, position_mm, self.step)
        fit = self._refine(pyramid[0], expected, prior, last)
        cost = fit.occlusion.cost
        jolted = math.dist(fit.parameters[XY_MM].tolist(), position_mm[:2].tolist()) > JOLT_MM
        allowed = last.cost + (JOLT_COST if jolted and _was_close(last) else WORSE_COST)
        if cost < allowed or (fit.occlusion.occluded and last.occluded):
            return fit, pyramid
        if cost > SEARCH_COST:
            pyramid = pyramid_at(image, self._camera, position_mm, self.step, REACH_MM + SEARCH_MM)
            prior = shifted_to_match(pyramid[2], self.key.template(2), prior)
        rough = prior
        for level in (2, 1):
            template = self.key.template(level)
            rough = align(pyramid[level], template, rough, prior, self._coarse, ITERATIONS)[0]
        second = self._refine(pyramid[0], rough, prior, last)
        return second if second.occlusion.cost < cost - 0.01 else fit, pyramid

    def _refine(self, level: Level, start: Array, prior: Array, last: Occlusion) -> AlignmentResult:
        template = whole = self.key.template(0)
        most = CLOSE_ITERATIONS if _was_close(last) else ITERATIONS
        if last.occluded:
            # Find where the cover is now before it can pull: the head is probably where it was.
            unmoved = self._aligned(level, whole, start, prior, iterations=0).occlusion
            if unmoved.occluded:
                return self._aligned(level, _without(whole, unmoved), start, prior, most)
            template = _without(whole, last)
        fit = self._aligned(level, template, start, prior, most)
        if fit.occlusion.occluded or (
            last.occluded and fit.occlusion.clear_share > MIN_CLEAR_SHARE
        ):
            return self._aligned(level, _without(whole, fit.occlusion), start, prior, most)
        return fit

    def _aligned(
        self,
        level: Level,
        template: Template,
        start: Array,
        prior: Array,
        iterations: int,
    ) -> AlignmentResult:
        parameters, residuals, _ = align(level, template, start, prior, self._fine, iterations)
        return AlignmentResult(parameters, find_occlusion(residuals, self.key.template(0).weights))


def _was_close(occlusion: Occlusion) -> bool:
    return occlusion.visible_cost < CLOSE_COST


def _prior_precision(deformation: float) -> Array:
    lighting = [GAIN_PRECISION, 0.001] + [SHADING_PRECISION] * 2 + [BAND_PRECISION] * BANDS
    return np.concatenate(
        [[ROTATION_PRECISION] * 3, [0.01] * 3, deformation / DEFORMATION_SDS**2, lighting]
    )


def _without(template: Template, occlusion: Occlusion) -> Template:
    weights = template.weights.reshape(-1, len(occlusion.clear)) * occlusion.clear
    return template._replace(weights=weights.ravel())
