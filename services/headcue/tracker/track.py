"""Following one face from frame to frame (Dornaika and Raducanu, section 5).

An appearance model that learns from its own output drifts. Unlike the paper's, this one is
corrected at intervals by the learned refiner, which depends only on the trained texture model.
"""

import math

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.face.alignment.correction import PendingCorrection
from headcue.face.alignment.pyramid import Level, Pyramid
from headcue.face.alignment.solver import (
    POSE,
    POSITION,
    ROTATION,
    Z_MM,
    extrapolate,
    to_parameters,
    to_pose,
)
from headcue.face.fit import HeadPose
from headcue.face.networks.detector import Box
from headcue.face.resize import Resize
from headcue.geometry.angles import angle_between_deg
from headcue.geometry.camera import Camera
from headcue.tracker.appearance import BIAS, GAIN, Appearance
from headcue.tracker.initializer import BOX_MM, Initializer, MeshFit
from headcue.tracker.mesh import ACTION_UNITS, Mesh, Surface, oval_mm

ACTIONS = slice(POSE, POSE + len(ACTION_UNITS))
FINEST_PX_PER_MM = 0.42
"""The lowest resolution of the finest pyramid level. More is steadier and slower."""
REACH_MM = 125.0
"""Of the pyramid, around the face's centre."""
LEVELS = ((0, 4.2, 5), (1, 8.0, 4), (2, 11.0, 4))
"""Pyramid level, the patch's pitch in millimetres, and iterations. Only the finest has actions."""
FORGETTING_S = 1.5
"""The appearance model's time constant. Longer drifts less, and adapts to light more slowly."""
FORGETTING_DEG = 5.0
"""Rotation changes the appearance too: this much of it counts as one time constant."""
REFINE_S, REFINE_DEG = 0.25, 3.0
"""The refiner runs after this long, or after this much rotation."""
GAIN_S, GAIN_DEG = 4.0, 9.0
"""Its gain rises to 1 - 1/e over this time or rotation. Less lets its noise into the pose."""
RELEASE_DEG_S, RELEASE_SHARE = 0.7, 0.5
"""A correction is published no faster than this, plus this share of the head's own turn."""
MAX_PENDING_DEG = 5.0
"""More than this is published at once."""
LOST_COST = 0.6
LOST_CONFIDENCE = 0.3
LOST_FRAMES, LOST_S = 3, 1.5
"""The face is lost after this many frames with both a low confidence and a high alignment cost, or
after this long with a low confidence alone. That bridges poses outside the refiner's training."""
DIVERGED_DEG = 7.0
"""Disagreement with the refiner beyond this raises its gain, which reaches 1 at twice this."""
STEADY_CONFIDENCE, MAX_STEPS = 0.6, 3
"""The refiner is repeated while its confidence is below this, up to this many steps."""
MAX_SWING_DEG = 85.0
_PRIOR_PRECISION = np.array(
    [*[0.08**-2] * 3, 20.0**-2, 20.0**-2, 12.0**-2, *[0.03**-2] * 6, 0.1**-2, 0.01]
)
"""1 / variance of each parameter's change in a frame."""
RELAX_S = 1.0
"""The time constant with which the prior pulls the facial actions to zero."""
_RIGID = np.r_[:POSE, GAIN, BIAS]
_RIGID_PRIOR_PRECISION = np.delete(_PRIOR_PRECISION, np.s_[6:GAIN]) * (4, 4, 4, 1, 1, 4, 1, 1)


class Patches:
    """Where the appearance model's pixels lie on a mesh, for each pyramid level."""

    def __init__(self, mesh: Mesh):
        self._surfaces, self.normals = [], []
        for level, pitch_mm, _ in LEVELS:
            frontal_mm = oval_mm(56, 68, pitch_mm) - (0, 4)
            steps = np.array([(0, 0), (5, 0), (-5, 0), (0, 5), (0, -5)])
            around = mesh.surface((frontal_mm + steps[:, None]).reshape(-1, 2))
            _, right, left, below, above = np.split(around.points_mm[2], 5)
            normals = np.array(
                [right - left, below - above, np.full(len(frontal_mm), -10)], np.float32
            )
            self.normals.append(normals / np.linalg.norm(normals, axis=0))
            points, shapes, actions = (part[..., : len(frontal_mm)].copy() for part in around)
            self._surfaces.append(Surface(points, shapes, actions[:0] if level else actions))

    def shaped(self, shape: Array) -> list[Surface]:
        amounts = shape.astype(np.float32)
        return [
            s._replace(points_mm=s.points_mm + np.einsum("k,kdn->dn", amounts, s.shapes_mm))
            for s in self._surfaces
        ]


class AppearanceTrack:
    def __init__(
        self, patches: Patches, initializer: Initializer,
        fit: MeshFit, image: Array, camera: Camera, time_s: float,
    ):  # fmt: skip
        self._patches, self._initializer, self._camera = patches, initializer, camera
        self.shape, self.confidence, self.time_s = fit.shape, fit.confidence, time_s
        self._now = self._before = to_parameters(fit.pose, np.array([0.0] * 6 + [1, 0]))
        self._step, self._elapsed_s = 0, math.inf
        self._refined_s, self._turned_deg, self._refinements, self._failures = time_s, 0.0, 0, 0
        self._confident_s = time_s
        self._pending = PendingCorrection(MAX_PENDING_DEG)
        self._models = self._new_models(image)

    @property
    def pose(self) -> HeadPose:
        rotation, position_mm = to_pose(self._now)
        return HeadPose(self._pending.published(rotation), position_mm)

    @property
    def actions(self) -> Array:
        return self._now[ACTIONS]

    @property
    def box(self) -> Box:
        u_px, v_px = self._camera.project(self._now[POSITION]).tolist()
        size_px = BOX_MM * self._camera.focal_px / self._now[Z_MM]
        right_x, right_y, _ = to_pose(self._now).rotation[:, 0]
        return Box(u_px, v_px, float(size_px), math.atan2(right_y, right_x))

    def follow(self, image: Array, time_s: float) -> bool:
        """Move on to the next frame. False if the face is lost."""
        elapsed_s, last = time_s - self.time_s, self._now
        found = extrapolate(self._before, last, 0.7 * min(elapsed_s / self._elapsed_s, 2.0))
        found[ACTIONS] *= math.exp(-elapsed_s / RELAX_S)
        pyramid = self._pyramid(image, found)
        prior = found.copy()
        for level, _, iterations in LEVELS[::-1]:
            own, precision = (_RIGID, _RIGID_PRIOR_PRECISION) if level else (..., _PRIOR_PRECISION)
            found[own], cost = self._models[level].align(
                pyramid[level], found[own], prior[own], precision, iterations
            )
        if not self._is_plausible(found):
            return False
        found[ACTIONS] = found[ACTIONS].clip(-1, 1)
        turn_deg = angle_between_deg(found[ROTATION], last[ROTATION])
        self._before, self._now, self._elapsed_s = last, found, elapsed_s
        rate = 1 - math.exp(-elapsed_s / FORGETTING_S - turn_deg / FORGETTING_DEG)
        sampled = self._sample_patches(pyramid)
        self._turned_deg += max(0.0, turn_deg - 0.15)  # less is jitter
        due = time_s - self._refined_s >= REFINE_S or self._turned_deg >= REFINE_DEG
        if due or self._failures or cost > LOST_COST:
            sampled = self._correct_drift(pyramid, sampled, time_s, cost)
            if self.confidence < LOST_CONFIDENCE and turn_deg > DIVERGED_DEG:
                # A jump that the refiner does not confirm, as when the exposure changes at once.
                self._before, self._now = last, np.concatenate([last[:GAIN], found[GAIN:]])
                sampled, self._failures = self._sample_patches(pyramid), max(self._failures, 1)
        for model, patch in zip(self._models, sampled, strict=True):
            model.learn(patch, self._now, rate)
        self._pending.release(RELEASE_DEG_S * elapsed_s + RELEASE_SHARE * turn_deg)
        lost = self._failures >= LOST_FRAMES or time_s - self._confident_s > LOST_S
        if lost or not self._is_plausible(self._now):
            return False
        self.time_s = time_s
        return True

    def resize(self, image: Array, resize: Resize) -> None:
        """Learn the appearance anew from `image`, which is the last frame at another size."""
        self._camera, self._step, self._before = resize.after, 0, self._now
        self._now[POSITION], self._now[GAIN:] = resize.position(self._now[POSITION]), (1, 0)
        self._models = self._new_models(image)

    def _new_models(self, image: Array) -> list[Appearance]:
        pyramid, normals = self._pyramid(image, self._now), self._patches.normals
        return [
            Appearance(surface, normals[n], pyramid[n], self._now[_RIGID if n else ...])
            for n, surface in enumerate(self._patches.shaped(self.shape))
        ]

    def _correct_drift(
        self, pyramid: Pyramid, sampled: list[Array], time_s: float, cost: float
    ) -> list[Array]:
        """Move the mesh part of the way to the refiner's pose, and return the new patches."""
        pose, fit = to_pose(self._now), self._refine(pyramid[0])
        self.confidence, confident = fit.confidence, fit.confidence >= LOST_CONFIDENCE
        if confident:
            self._confident_s = time_s
        self._failures = (
            self._failures + 1 if not confident and (self._failures or cost > LOST_COST) else 0
        )
        age = (time_s - self._refined_s) / GAIN_S + self._turned_deg / GAIN_DEG
        divergence = angle_between_deg(pose.rotation, fit.pose.rotation) / DIVERGED_DEG - 1
        share = min(
            1, max(1 - math.exp(-age), 1 / (self._refinements + 2), divergence, cost > LOST_COST)
        )
        share *= fit.confidence
        self._refined_s, self._turned_deg = time_s, 0.0
        turn = share * cv2.Rodrigues(pose.rotation.T @ fit.pose.rotation)[0].ravel()
        shift_mm = share * (fit.pose.position_mm - pose.position_mm)
        correction = cv2.Rodrigues(turn)[0]
        for parameters in (self._now, self._before):
            parameters[ROTATION] = (parameters[ROTATION].reshape(3, 3) @ correction).ravel()
            parameters[POSITION] += shift_mm
        self._pending.add(turn)
        self.shape = self.shape + fit.confidence / (self._refinements + 2) * (
            fit.shape - self.shape
        )
        for model, surface in zip(self._models, self._patches.shaped(self.shape), strict=True):
            model.surface = surface
        moved = self._sample_patches(pyramid)
        for model, before, after in zip(self._models, sampled, moved, strict=True):
            model.carry_over(before, after, self._now[GAIN])
        return moved

    def _refine(self, level: Level) -> MeshFit:
        """One step of the refiner, or a few if it moves far or has low confidence."""
        fit = MeshFit(to_pose(self._now), self.shape, 0.0)
        for _ in range(MAX_STEPS):
            start, self._refinements = fit.pose, self._refinements + 1
            fit = self._initializer.refine(level, start, self.shape, self._refinements % 2 == 0)
            moved_deg = angle_between_deg(start.rotation, fit.pose.rotation)
            if moved_deg < DIVERGED_DEG and fit.confidence > STEADY_CONFIDENCE:
                break
        return fit

    def _sample_patches(self, pyramid: Pyramid) -> list[Array]:
        return [model.sample_patch(pyramid[n], self._now) for n, model in enumerate(self._models)]

    def _pyramid(self, image: Array, parameters: Array) -> Pyramid:
        px_per_mm = self._camera.focal_px / parameters[Z_MM]
        fitting = px_per_mm / FINEST_PX_PER_MM
        if not 0.9 * self._step < fitting < 1.1 * (self._step + 1) or not self._step:
            self._step = max(1, int(fitting))
        u_px, v_px = self._camera.project(parameters[POSITION]).tolist()
        return Pyramid(image, self._camera, (u_px, v_px), REACH_MM * px_per_mm, self._step)

    def _is_plausible(self, parameters: Array) -> bool:
        rotation, position_mm = to_pose(parameters)
        if not (position_mm[2] > 50 and 0.2 < parameters[GAIN] < 5):
            return False
        u_px, v_px = self._camera.project(position_mm).tolist()
        facing = rotation[:, 2] @ position_mm / math.hypot(*position_mm)
        inside = 0 <= u_px < self._camera.width and 0 <= v_px < self._camera.height
        return inside and bool(facing > math.cos(math.radians(MAX_SWING_DEG)))
