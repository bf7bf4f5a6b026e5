"""Pose and shape from one snapshot and a face box (Dornaika and Raducanu, section 4).

Differential evolution searches the likelihood in each sector of pose. The sectors' winners are then
polished, and those that agree are averaged. No landmark is used: of the box, only its centre, size
and nearest quarter turn.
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
from headcue.tracker.polish import STEP_UNITS, Polisher
from headcue.tracker.texture import TextureModel
from headcue.tracker.view import PX_PER_MM, SHAPE, SHIFT, SIDE_PX, SWING, TWIST, View, warp

BOX_MM = 150.0
"""The side of a detector's box on an average face."""
BOX_DEPTH_MM = 36.0
"""A box is centred on a point this far behind mid-face."""
REACH = np.array([0.85, 1.05, 0.8, 22, 22, 0.22, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5])
"""The search's bounds to either side of a frontal face on the box, as a state."""
PRIOR_COST = 25.0
"""Of each number at its bound, in the units of `likelihood.surprise`."""
AGREEMENT = 1.0
"""In `STEP_UNITS`: polished states further than this from the surest are another answer."""
SURE_MISS, HOPELESS_MISS = 0.18, 0.52
"""The polish's expected misses at which the confidence is 1 and 0."""


class Effort(NamedTuple):
    members: int
    """In each sector."""
    generations: int
    polished: int
    """How many of the sectors' winners are polished."""
    steps: int
    """Of the polish, in each of two rounds."""


THOROUGH = Effort(members=32, generations=24, polished=15, steps=4)
QUICK = Effort(members=12, generations=8, polished=8, steps=3)
"""For video, where the tracker goes on correcting it."""
GLANCE = Effort(members=6, generations=4, polished=4, steps=3)
"""Enough for most faces that look at the camera."""


class Fit(NamedTuple):
    pose: HeadPose
    shape: Array
    confidence: float


class Initializer:
    def __init__(self, model: TextureModel):
        self._subspaces = model.subspaces
        self._surface = model.mesh.surface(likelihood.PLACES_MM)
        self._polisher = Polisher(model.mesh, model.layers)

    def fit(self, image: Array, camera: Camera, box: Box, effort: Effort = THOROUGH) -> Fit:
        """The same picture and box always give the same fit. With no steps, nothing is polished."""
        rng, px_per_mm = np.random.default_rng(0), box.size_px / BOX_MM
        step = max(1, int(px_per_mm / PX_PER_MM / 1.3))
        level = Pyramid(image, camera, box[:2], SIDE_PX / PX_PER_MM * px_per_mm * 0.8, step)[0]
        upright = quarter_turns(box) * math.pi / 2
        place_mm = camera.rays(np.array(box[:2])) * camera.focal_px / px_per_mm
        view = View(level, place_mm, np.array([math.cos(upright), math.sin(upright), 0]))
        members = self._search(view, effort, rng)
        if not effort.steps:
            return Fit(view.to_pose(members[0]), members[0, SHAPE], 0.0)
        fit = self._polish(view, members[: effort.polished], effort.steps)
        # Again in a view that is centred on the face, from starts all around the answer.
        view = View(level, fit.pose.position_mm, fit.pose.rotation[:, 0])
        scatter = rng.normal(0, 0.5 * STEP_UNITS, (effort.polished // 2, len(STEP_UNITS)))
        starts = view.to_state(fit.pose, fit.shape) + np.concatenate([scatter, -scatter])
        return self._polish(view, starts, effort.steps)

    def refine(self, level: Level, pose: HeadPose, shape: Array, mirrored: bool) -> Fit:
        """One step of the polish from a pose that is nearly right."""
        view = View(level, pose.position_mm, pose.rotation[:, 0])
        states, misses = self._polisher.step(view.image, view.to_state(pose, shape)[None], mirrored)
        return Fit(view.to_pose(states[0]), states[0, SHAPE], _confidence(misses[0]))

    def _search(self, view: View, effort: Effort, rng: Generator) -> Array:
        """(S, 12) each sector's likeliest state, the likeliest first."""
        flat, (points_mm, shapes_mm, _) = likelihood.without_lighting(view.image), self._surface
        sectors = np.arange(len(likelihood.SECTORS)).repeat(effort.members)

        def cost(members: Array) -> Array:
            states = _on_box(members.reshape(len(sectors), -1))
            patches = likelihood.standardize(warp(flat, points_mm, shapes_mm, states))
            surprise = likelihood.surprise(patches, sectors, *self._subspaces)
            prior = members**2 @ (PRIOR_COST / REACH**2)
            return np.asarray(surprise.reshape(prior.shape) + prior)

        lower, upper = (np.tile(end, (len(likelihood.SECTORS), 1)) for end in (-REACH, REACH))
        lower[:, SWING], upper[:, SWING] = likelihood.SECTORS.transpose(2, 0, 1)
        winners, costs = evolve(cost, lower, upper, effort.members, effort.generations, rng)
        return _on_box(winners[costs.argsort()])

    def _polish(self, view: View, states: Array, steps: int) -> Fit:
        halves = [states[::2], states[1::2]]
        for step in range(steps):
            results = [
                self._polisher.step(view.image, half, mirrored=(step + side) % 2 == 1)
                for side, half in enumerate(halves)
            ]
            halves = [better for better, _ in results]
        states, misses = (np.concatenate(part) for part in zip(*results, strict=True))
        apart = np.abs((states - states[misses.argmin()]) / STEP_UNITS)[:, :6].mean(1)
        weights = (apart < AGREEMENT) / misses**4
        state = np.average(states, 0, weights)
        confidence = _confidence(misses @ weights / weights.sum())
        return Fit(view.to_pose(state), state[SHAPE], confidence)


def _on_box(members: Array) -> Array:
    """(P, 12) states, from members whose shift is counted from where the box puts mid-face."""
    ahead = -np.sin(members[:, 1]) + 1j * np.sin(members[:, 0])
    offset_mm = BOX_DEPTH_MM * ahead * np.exp(1j * members[:, TWIST])
    states = members.copy()
    states[:, SHIFT] += np.column_stack([offset_mm.real, offset_mm.imag])
    return states


def _confidence(miss: float) -> float:
    return min(1.0, max(0.0, float(HOPELESS_MISS - miss) / (HOPELESS_MISS - SURE_MISS)))
