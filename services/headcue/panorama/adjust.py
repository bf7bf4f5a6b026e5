"""Bundle adjustment of rotations, focal length and distortion, with the angles as a prior.

Brown and Lowe 2007, section 4, by reweighted Gauss-Newton. A tie depends on five numbers only
(the turn between its views, and the lens), so the normal equations are summed pair by pair.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.geometry.angles import robot_angles, robot_rotation
from headcue.panorama.lens import Lens
from headcue.panorama.ties import Ties

MAX_STEPS = 12
SETTLED_PX = 0.02
OUTLIER_SIGMAS = 2.5
"""The scale of the Cauchy loss. Lower ignores more of what moved, and converges more slowly."""
MIN_SLACK_PX = 0.05
"""No tie is trusted beyond this, however crisp its patch."""
MIN_PRIOR_DEG = 0.1
"""Nor is any joint."""


class Prior(NamedTuple):
    rotations: Array
    """(n, 3, 3) camera to world, by the angles."""
    sigma_deg: Array
    """(n, 3) or (3,): their uncertainty in tilt, pan and roll."""
    lens: Lens
    lens_sigma: tuple[float, float]
    """Of the focal length's logarithm, and of the distortion."""


class Fit(NamedTuple):
    rotations: Array
    lens: Lens
    agrees: Array
    """For each tie, whether it is consistent with the result."""
    slack_px: float
    """What the model leaves unexplained in a typical tie: parallax, mostly."""
    variance: Array
    """Of each unknown: three for each view in radians², then the lens's two."""
    prior_sigma_deg: Array
    """(3,) how far from the result the angles turned out to be."""


def adjust(rotations: Array, lens: Lens, ties: Ties, prior: Prior, slack_px: float) -> Fit:
    """`slack_px` is how far off the start may be. It shrinks as the ties come to agree."""
    count = len(rotations)
    order = np.argsort(ties.source * count + ties.target, kind="stable")
    ties = ties.where(order)
    joints = np.array([robot_rotation(robot_angles(turn)[0], 0) for turn in prior.rotations])
    prior_rad = np.radians(np.broadcast_to(prior.sigma_deg, (count, 3)))
    views = np.arange(count)
    for _ in range(MAX_STEPS):
        error_px, jacobian = _linearise(rotations, lens, ties)
        slack_px = max(_slack_px(error_px, ties), slack_px / 3)
        sigma_px = np.hypot(ties.sigma_px, slack_px)
        misfit = ((error_px / sigma_px) ** 2).sum(axis=1) / OUTLIER_SIGMAS**2
        weight = 1 / (sigma_px * np.sqrt(1 + misfit)[:, None])
        system = _normal_equations(ties, np.dstack([jacobian, error_px]) * weight[..., None], count)
        hessian, gradient = system[:-1, :-1], system[:-1, -1]

        off_rad = np.einsum("nij,ni->nj", joints, turns_between(rotations, prior.rotations))
        doubt = 1 + ((off_rad / prior_rad) ** 2).sum(axis=1, keepdims=True) / 4**2
        pull = joints / (prior_rad**2 * doubt)[:, None]
        cells = 3 * views[:, None] + np.arange(3)
        hessian[cells[:, :, None], cells[:, None]] += pull @ joints.swapaxes(1, 2)
        gradient[:-2] += np.einsum("nij,nj->ni", pull, off_rad).ravel()
        lens_off = (
            math.log(lens.camera.focal_px / prior.lens.camera.focal_px),
            lens.distortion - prior.lens.distortion,
        )
        hessian[-2:, -2:] += np.diag(1 / np.square(prior.lens_sigma))
        gradient[-2:] += lens_off / np.square(prior.lens_sigma)

        step = -np.linalg.solve(hessian, gradient)
        step /= max(1.0, np.abs(step).max() / 0.2)  # further than this, the tangents mislead
        rotations = turned(rotations, step[:-2].reshape(-1, 3))
        lens = lens.changed(float(step[-2]), float(step[-1]))
        moved_px = np.einsum("nij,nj->ni", jacobian, _steps_of(ties, step)) * weight * slack_px
        if np.abs(moved_px).max(initial=0) < max(SETTLED_PX, slack_px / 5) and (
            slack_px <= _slack_px(error_px, ties)
        ):
            break

    covariance = np.linalg.inv(hessian)
    blocks = covariance[cells[:, :, None], cells[:, None]]
    unsure = np.einsum("nij,nik,nkj->nj", joints, blocks, joints)
    # Only a view that the pictures placed can show how good its angles were.
    telling = (1 - unsure / prior_rad**2).clip(0) / doubt
    spread = ((off_rad**2 / doubt).sum(axis=0) + prior_rad[0] ** 2) / (telling.sum(axis=0) + 1)
    agrees = np.empty(len(order), bool)
    agrees[order] = misfit < 2
    sigma_deg = np.degrees(np.sqrt(spread)).clip(MIN_PRIOR_DEG)
    return Fit(rotations, lens, agrees, slack_px, covariance.diagonal(), sigma_deg)


def turns_between(rotations: Array, starts: Array) -> Array:
    """(n, 3) rotation vectors, in world axes, that take `starts` to `rotations`."""
    turns = rotations @ starts.swapaxes(1, 2)
    return np.array([cv2.Rodrigues(turn)[0].ravel() for turn in turns]).reshape(-1, 3)


def turned(rotations: Array, turns: Array) -> Array:
    """The inverse of `turns_between`."""
    return np.asarray(np.array([cv2.Rodrigues(turn)[0] for turn in turns]) @ rotations)


def _linearise(rotations: Array, lens: Lens, ties: Ties) -> tuple[Array, Array]:
    """Errors (n, 2) along each tie's axes, and their derivatives (n, 2, 5).

    Those are by a turn of the source about the world's axes, the log focal length and the
    distortion. A turn of the target has the opposite effect to one of the source.
    """
    to_target = rotations[ties.target].swapaxes(1, 2)
    between = to_target @ rotations[ties.source]

    def land(lens: Lens) -> tuple[Array, Array]:
        rays = np.einsum("nij,nj->ni", between, lens.rays(ties.source_px))
        return rays, lens.project(rays)

    rays, landed = land(lens)
    nudge = 1e-5
    columns = [lens.project(rays + nudge * np.cross(to_target[:, :, k], rays)) for k in range(3)]
    columns += [land(lens.changed(nudge, 0))[1], land(lens.changed(0, nudge))[1]]
    x, y = np.dstack([*((c - landed) / nudge for c in columns), landed - ties.target_px]).swapaxes(
        0, 1
    )
    cos, sin = np.cos(ties.axis_rad)[:, None], np.sin(ties.axis_rad)[:, None]
    along_axes = np.stack([cos * x + sin * y, cos * y - sin * x], axis=1)
    return along_axes[:, :, 5], along_axes[:, :, :5]


def _slack_px(error_px: Array, ties: Ties) -> float:
    excess = np.abs(error_px[:, 0]) * 1.48 - ties.sigma_px[:, 0] / 2
    return max(float(np.median(excess)) if len(excess) else 0, MIN_SLACK_PX)


def _steps_of(ties: Ties, step: Array) -> Array:
    turns = step[:-2].reshape(-1, 3)
    lens = np.broadcast_to(step[-2:], (len(ties.source), 2))
    return np.hstack([turns[ties.source] - turns[ties.target], lens])


def _normal_equations(ties: Ties, rows: Array, count: int) -> Array:
    """[J e]ᵀ[J e] over all unknowns, from (n, 2, 6) weighted rows of ties sorted by pair."""
    size = 3 * count + 3
    system = np.zeros((size, size))
    starts = np.flatnonzero(np.diff(ties.source * count + ties.target, prepend=-1))
    if len(starts):
        pairs = (part.reshape(-1, 6) for part in np.split(rows, starts[1:]))
        spread, signs = np.array([0, 1, 2, 0, 1, 2, 3, 4, 5]), np.repeat([1, -1, 1], 3)
        blocks = np.array([part.T @ part for part in pairs])[:, spread[:, None], spread]
        owners = np.stack([ties.source[starts], ties.target[starts], np.full_like(starts, count)])
        cells = (3 * owners.T[:, :, None] + np.arange(3)).reshape(-1, 9)
        np.add.at(system, (cells[:, :, None], cells[:, None]), blocks * np.outer(signs, signs))
    return system
