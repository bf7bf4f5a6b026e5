"""Pose and shape from one snapshot and a face box (Dornaika and Raducanu, section 4).

Differential evolution maximises the likelihood in each sector of pose. The learned refiner improves
the sectors' best states, and those that agree are averaged. No landmark is used: only the box's
centre, size and nearest quarter turn.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from headcue.arrays import Array
from headcue.face.alignment.pyramid import Level, Pyramid
from headcue.face.fit import HeadPose
from headcue.face.networks.detector import Box
from headcue.face.networks.rotated_search import quarter_turns
from headcue.geometry.camera import Camera
from headcue.tracker import likelihood
from headcue.tracker.evolution import evolve
from headcue.tracker.face_crop import (
    PX_PER_MM,
    RIGID,
    SHAPE,
    SHIFT,
    SIDE_PX,
    SWING,
    SWING_X,
    SWING_Y,
    TWIST,
    FaceCrop,
    warp,
)
from headcue.tracker.refiner import STEP_UNITS, Refiner
from headcue.tracker.texture import TextureModel

BOX_MM = 150.0
"""The side of a detector's box on an average face."""
BOX_DEPTH_MM = 36.0
"""A box is centred on a point this far behind mid-face."""
BOUNDS = np.array([0.85, 1.05, 0.8, 22, 22, 0.22, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5])
"""The search's bounds to either side of a frontal face on the box, as a state."""
PRIOR_COST = 25.0
"""The Gaussian prior's cost for one parameter at its bound, in units of -2 log p."""
AGREEMENT = 1.0
"""In `STEP_UNITS`: refined states further than this from the best are left out of the mean."""
CONFIDENT_ERROR, FAILED_ERROR = 0.18, 0.52
"""The refiner's expected errors at which the confidence is 1 and 0."""


class Budget(NamedTuple):
    members: int
    """In each sector."""
    generations: int
    refined: int
    """How many of the sectors' best states are refined."""
    steps: int
    """Of the refiner, in each of two rounds."""


THOROUGH = Budget(members=32, generations=24, refined=15, steps=4)
QUICK = Budget(members=12, generations=8, refined=8, steps=3)
"""For video, where the tracker goes on correcting it."""
MINIMAL = Budget(members=6, generations=4, refined=4, steps=3)
"""Enough for most faces that look at the camera."""


class MeshFit(NamedTuple):
    pose: HeadPose
    shape: Array
    confidence: float


class Initializer:
    def __init__(self, model: TextureModel):
        self._subspaces = model.subspaces
        self._surface = model.mesh.surface(likelihood.PATCH_POINTS_MM)
        self._refiner = Refiner(model.mesh, model.layers)

    def fit(self, image: Array, camera: Camera, box: Box, budget: Budget = THOROUGH) -> MeshFit:
        """Deterministic. With no steps in the budget, it is differential evolution alone."""
        rng, px_per_mm = np.random.default_rng(0), box.size_px / BOX_MM
        step = max(1, int(px_per_mm / PX_PER_MM / 1.3))
        level = Pyramid(
            image, camera, (box.u_px, box.v_px), SIDE_PX / PX_PER_MM * px_per_mm * 0.8, step
        )[0]
        upright = quarter_turns(box) * math.pi / 2
        position_mm = camera.rays(np.array((box.u_px, box.v_px))) * camera.focal_px / px_per_mm
        crop = FaceCrop(level, position_mm, np.array([math.cos(upright), math.sin(upright), 0]))
        members = self._search(crop, budget, rng)
        if not budget.steps:
            return MeshFit(crop.to_pose(members[0]), members[0, SHAPE], 0.0)
        fit = self._refine_all(crop, members[: budget.refined], budget.steps)
        # Again in a crop that is centred on the face, from random starts around the estimate.
        crop = FaceCrop(level, fit.pose.position_mm, fit.pose.rotation[:, 0])
        scatter = rng.normal(0, 0.5 * STEP_UNITS, (budget.refined // 2, len(STEP_UNITS)))
        starts = crop.to_state(fit.pose, fit.shape) + np.concatenate([scatter, -scatter])
        return self._refine_all(crop, starts, budget.steps)

    def refine(self, level: Level, pose: HeadPose, shape: Array, mirrored: bool) -> MeshFit:
        """One step of the refiner from a pose that is nearly right."""
        crop = FaceCrop(level, pose.position_mm, pose.rotation[:, 0])
        states, errors = self._refiner.step(crop.image, crop.to_state(pose, shape)[None], mirrored)
        return MeshFit(crop.to_pose(states[0]), states[0, SHAPE], _confidence(errors[0]))

    def _search(self, crop: FaceCrop, budget: Budget, rng: Generator) -> Array:
        """(S, 12) each sector's likeliest state, the likeliest first."""
        normalised, (points_mm, shapes_mm, _) = (
            likelihood.without_lighting(crop.image),
            self._surface,
        )
        sectors = np.arange(len(likelihood.SECTORS)).repeat(budget.members)

        def cost(members: Array) -> Array:
            states = _on_box(members.reshape(len(sectors), -1))
            patches = likelihood.standardize(warp(normalised, points_mm, shapes_mm, states))
            negative_log_likelihood = likelihood.negative_log_likelihood(
                patches, sectors, *self._subspaces
            )
            prior = members**2 @ (PRIOR_COST / BOUNDS**2)
            return np.asarray(negative_log_likelihood.reshape(prior.shape) + prior)

        lower, upper = (np.tile(end, (len(likelihood.SECTORS), 1)) for end in (-BOUNDS, BOUNDS))
        lower[:, SWING], upper[:, SWING] = likelihood.SECTORS.transpose(2, 0, 1)
        best, costs = evolve(cost, lower, upper, budget.members, budget.generations, rng)
        return _on_box(best[costs.argsort()])

    def _refine_all(self, crop: FaceCrop, states: Array, steps: int) -> MeshFit:
        halves = [states[::2], states[1::2]]
        for step in range(steps):
            results = [
                self._refiner.step(crop.image, half, mirrored=(step + side) % 2 == 1)
                for side, half in enumerate(halves)
            ]
            halves = [better for better, _ in results]
        states, errors = (np.concatenate(part) for part in zip(*results, strict=True))
        apart = np.abs((states - states[errors.argmin()]) / STEP_UNITS)[:, RIGID].mean(1)
        weights = (apart < AGREEMENT) / errors**4
        state = np.average(states, 0, weights)
        confidence = _confidence(errors @ weights / weights.sum())
        return MeshFit(crop.to_pose(state), state[SHAPE], confidence)


def _on_box(members: Array) -> Array:
    """(P, 12) states, from members whose shift is relative to the box's face centre."""
    ahead = -np.sin(members[:, SWING_Y]) + 1j * np.sin(members[:, SWING_X])
    offset_mm = BOX_DEPTH_MM * ahead * np.exp(1j * members[:, TWIST])
    states = members.copy()
    states[:, SHIFT] += np.column_stack([offset_mm.real, offset_mm.imag])
    return states


def _confidence(error: float) -> float:
    return min(1.0, max(0.0, float(FAILED_ERROR - error) / (FAILED_ERROR - CONFIDENT_ERROR)))
