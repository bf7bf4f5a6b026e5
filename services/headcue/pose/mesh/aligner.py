"""Aligning a frame to a key frame: at full resolution first, and coarse to fine if that fails."""

import functools
import math
from typing import NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.face.alignment.pyramid import Level, Pyramid
from headcue.face.alignment.solver import POSE, POSITION, XY_MM, Z_MM, Template, align
from headcue.face.average import average_face
from headcue.face.fit import HeadPose
from headcue.geometry.camera import Camera
from headcue.pose.mesh.keyframe import BANDS, KeyFrame
from headcue.pose.mesh.occlusion import GOOD_COST, MIN_CLEAR_SHARE, Occlusion, find_occlusion
from headcue.pose.mesh.sample_points import DEFORMATION_SDS, sample_points
from headcue.pose.mesh.schedule import POOR_COST
from headcue.pose.mesh.translation_search import shifted_to_match

MAX_FACE_PX = 90
"""A wider face is shrunk by a whole factor. More lowers jitter, and costs CPU."""
ITERATIONS = 8
"""The most Gauss-Newton steps on a level. A well predicted face converges in two."""
ROTATION_PRECISION = 2000.0
"""Of the prior at the predicted rotation, per square radian. It counts when little is visible."""
GAIN_PRECISION = 15.0
LIGHTING_PRECISION = 1000.0
"""Of the gain, and of shading and bands. Less follows changes of light better, and takes more of
a turn for one."""


class AlignmentResult(NamedTuple):
    parameters: Array
    occlusion: Occlusion


def shrink_factor(camera: Camera, pose: HeadPose) -> int:
    width_px = average_face().width_mm * camera.focal_px / pose.position_mm[2]
    return math.ceil(float(width_px) / MAX_FACE_PX)


def pyramid_at(
    image: Array, camera: Camera, position_mm: Array, step: int, margin_mm: float = 0.0
) -> Pyramid:
    """The pyramid that holds a face at this position, however it is turned, and a margin."""
    x, y, z = position_mm.tolist()
    scale, (axis_u, axis_v) = camera.focal_px / z, camera.centre_px
    reach_px = (sample_points().radius_mm + margin_mm) * scale
    return Pyramid(image, camera, (axis_u + x * scale, axis_v + y * scale), reach_px, step)


class FrameAligner:
    def __init__(self, camera: Camera, key: KeyFrame, step: int):
        self.key, self.step, self._camera = key, step, camera
        self._precision = _prior_precision()

    def align(
        self, image: Array, predicted: Array, last: Occlusion
    ) -> tuple[AlignmentResult, Pyramid]:
        """`predicted` are the expected parameters, and `last` is the last frame's occlusion."""
        prior = np.concatenate([predicted[:POSE], self.key.parameters[POSE:]])
        pyramid = pyramid_at(image, self._camera, predicted[POSITION], self.step)
        result = self._refine(pyramid[0], predicted, prior, last)
        cost = result.occlusion.cost
        still_occluded = result.occlusion.occluded and last.occluded
        if still_occluded or not self._may_be_local_minimum(result, predicted, last):
            return result, pyramid
        if cost > POOR_COST:
            # A camera that turns, or a low frame rate, can move a face this far in a frame.
            reach_mm = average_face().width_mm / 2
            pyramid = pyramid_at(image, self._camera, predicted[POSITION], self.step, reach_mm)
            prior = shifted_to_match(pyramid[2], self.key.template(2), prior, reach_mm)
        rough = prior
        for level in (2, 1):
            template = self.key.template(level)
            rough, _, _ = align(pyramid[level], template, rough, prior, self._precision, ITERATIONS)
        second = self._refine(pyramid[0], rough, prior, last)
        return second if second.occlusion.cost < cost else result, pyramid

    def _may_be_local_minimum(
        self, result: AlignmentResult, predicted: Array, last: Occlusion
    ) -> bool:
        """The cost has jumped, or it has risen and the prediction was off by over a pixel."""
        miss_mm = math.dist(result.parameters[XY_MM].tolist(), predicted[XY_MM].tolist())
        mm_per_px = self.step * predicted[Z_MM] / self._camera.focal_px
        mispredicted = miss_mm > mm_per_px and last.cost < POOR_COST
        return result.occlusion.cost >= last.cost + (0 if mispredicted else GOOD_COST)

    def _refine(self, level: Level, start: Array, prior: Array, last: Occlusion) -> AlignmentResult:
        """Align at full resolution, leaving out the occluded cells."""
        template = whole = self.key.template(0)
        if last.occluded:
            # Find the occluder before it can drag the pose: the head has probably moved less.
            unmoved = self._solve(level, whole, start, prior, iterations=0).occlusion
            if unmoved.occluded:
                return self._solve(level, _without(whole, unmoved), start, prior)
            template = _without(whole, last)
        result = self._solve(level, template, start, prior)
        found = result.occlusion
        if found.occluded or (last.occluded and found.clear_share > MIN_CLEAR_SHARE):
            return self._solve(level, _without(whole, found), start, prior)
        return result

    def _solve(
        self,
        level: Level,
        template: Template,
        start: Array,
        prior: Array,
        iterations: int = ITERATIONS,
    ) -> AlignmentResult:
        parameters, residuals, _ = align(level, template, start, prior, self._precision, iterations)
        return AlignmentResult(parameters, find_occlusion(residuals, self.key.template(0).weights))


@functools.cache
def _prior_precision() -> Array:
    """For `align`. The position and the bias have no prior."""
    pose = [ROTATION_PRECISION] * 3 + [0.0] * 3
    gain_and_bias, shading_and_bands = [GAIN_PRECISION, 0.0], [LIGHTING_PRECISION] * (2 + BANDS)
    return np.concatenate([pose, DEFORMATION_SDS**-2, gain_and_bias, shading_and_bands])


def _without(template: Template, occlusion: Occlusion) -> Template:
    weights = template.weights.reshape(-1, len(occlusion.clear)) * occlusion.clear
    return template._replace(weights=weights.ravel())
