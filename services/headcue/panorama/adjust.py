"""Bundle adjustment of rotations, focal length and distortion, with the angles as a prior.

Brown and Lowe 2007, section 4, by reweighted Gauss-Newton. The unknowns are four for each view
(a turn about the world's axes, and the logarithm of its zoom) and two for the lens (the logarithm
of its focal length, and its distortion).
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.geometry.angles import robot_angles, robot_rotation
from headcue.panorama.lens import Cameras, Lens
from headcue.panorama.ties import Ties

MAX_STEPS = 12
SETTLED_PX = 0.02
OUTLIER_SIGMAS = 2.5
"""The scale of the Cauchy loss. Lower ignores more of what moved, and converges more slowly."""
WRONG_ANGLES_SIGMAS = 4.0
"""The same, for the prior."""
MIN_SLACK_PX = 0.05
"""No tie is trusted beyond this, however crisp its patch."""
MIN_PRIOR_DEG = 0.1
"""Nor is any joint."""
ZOOM_SIGMA = 0.2
"""For a view that starts at a zoom other than 1. The rest keep theirs."""
_FIXED = 1e-7


class Prior(NamedTuple):
    cameras: Cameras
    sigma_deg: Array
    """(n, 3) or (3,): the uncertainty of the rotations in tilt, pan and roll."""
    lens_sigma: tuple[float, float]


class Fit(NamedTuple):
    cameras: Cameras
    agrees: Array
    """For each tie, whether it is consistent with the result."""
    slack_px: float
    """What the model leaves unexplained in a typical tie: parallax, mostly."""
    lens_sigma: tuple[float, float]
    prior_sigma_deg: Array
    """(3,) how far from the result the angles turned out to be."""


def adjust(cameras: Cameras, ties: Ties, prior: Prior, slack_px: float) -> Fit:
    """`slack_px` is how far off the start may be. It shrinks as the ties come to agree."""
    count = len(cameras.rotations)
    order = np.argsort(ties.source * count + ties.target, kind="stable")
    ties = ties.where(order)
    unknowns = _unknowns_of(ties, count)
    joints = np.array([robot_rotation(robot_angles(r)[0], 0) for r in prior.cameras.rotations])
    prior_rad = np.radians(np.broadcast_to(prior.sigma_deg, (count, 3)))
    turns = 4 * np.arange(count)[:, None] + np.arange(3)
    scalars = np.append(turns[:, 0] + 3, [4 * count, 4 * count + 1])
    scalar_sigma = np.append(
        np.where(prior.cameras.zooms == 1, _FIXED, ZOOM_SIGMA), prior.lens_sigma
    )
    for _ in range(MAX_STEPS):
        error_px, jacobian = _linearise(cameras, ties)
        needed_px = _slack_px(error_px, ties)
        slack_px = max(needed_px, slack_px / 3)
        sigma_px = np.hypot(ties.sigma_px, slack_px)
        misfit = ((error_px / sigma_px) ** 2).sum(axis=1) / OUTLIER_SIGMAS**2
        weight = 1 / (sigma_px * np.sqrt(1 + misfit)[:, None])
        rows = np.dstack([jacobian, error_px]) * weight[..., None]
        hessian, gradient = _normal_equations(rows, unknowns, 4 * count + 2)

        off_rad = turns_between(cameras.rotations, prior.cameras.rotations)
        off_rad = np.einsum("nij,ni->nj", joints, off_rad)
        doubt = 1 + ((off_rad / prior_rad / WRONG_ANGLES_SIGMAS) ** 2).sum(axis=1, keepdims=True)
        pull = joints / (prior_rad**2 * doubt)[:, None]
        hessian[turns[:, :, None], turns[:, None]] += pull @ joints.swapaxes(1, 2)
        gradient[turns] += np.einsum("nij,nj->ni", pull, off_rad)
        hessian[scalars, scalars] += 1 / scalar_sigma**2
        gradient[scalars] += (_scalars(cameras) - _scalars(prior.cameras)) / scalar_sigma**2

        step = -np.linalg.solve(hessian, gradient)
        step /= max(1.0, np.abs(step).max() / 0.2)  # further than this, the tangents mislead
        cameras = Cameras(
            turned(cameras.rotations, step[turns]),
            cameras.lens.changed(float(step[-2]), float(step[-1])),
            np.where(cameras.zooms == 1, 1, cameras.zooms * np.exp(step[scalars[:-2]])),
        )
        moved = np.abs(np.einsum("nij,nj->ni", rows[:, :, :-1], step[unknowns])).max(initial=0)
        if moved < max(SETTLED_PX / slack_px, 0.2) and slack_px <= needed_px:
            break

    covariance = np.linalg.inv(hessian)
    blocks = covariance[turns[:, :, None], turns[:, None]]
    unsure = np.einsum("nij,nik,nkj->nj", joints, blocks, joints)
    # Only a view that the pictures placed can show how good its angles were.
    telling = (1 - unsure / prior_rad**2).clip(0) / doubt
    spread = ((off_rad**2 / doubt).sum(axis=0) + prior_rad[-1] ** 2) / (telling.sum(axis=0) + 1)
    agrees = np.empty(len(order), bool)
    agrees[order] = misfit < 2
    lens_sigma = math.sqrt(covariance[-2, -2]), math.sqrt(covariance[-1, -1])
    return Fit(
        cameras, agrees, slack_px, lens_sigma, np.degrees(np.sqrt(spread)).clip(MIN_PRIOR_DEG)
    )


def turns_between(rotations: Array, starts: Array) -> Array:
    """(n, 3) rotation vectors, in world axes, that take `starts` to `rotations`."""
    turns = rotations @ starts.swapaxes(1, 2)
    vectors: Array = np.array([cv2.Rodrigues(turn)[0] for turn in turns])
    return vectors[:, :, 0]


def turned(rotations: Array, turns: Array) -> Array:
    """The inverse of `turns_between`."""
    return np.asarray(np.array([cv2.Rodrigues(turn)[0] for turn in turns]) @ rotations)


def _scalars(cameras: Cameras) -> Array:
    lens = cameras.lens
    return np.append(np.log(cameras.zooms), [math.log(lens.camera.focal_px), lens.distortion])


def _unknowns_of(ties: Ties, count: int) -> Array:
    """(n, 10): the numbers of the source's unknowns, the target's and the lens's."""
    owners = np.stack([ties.source, ties.target, np.full_like(ties.source, count)], axis=1)
    return np.asarray(4 * owners[:, :, None] + np.arange(4)).reshape(-1, 12)[:, :10]


def _linearise(cameras: Cameras, ties: Ties) -> tuple[Array, Array]:
    """Errors (n, 2) along each tie's axes, and their derivatives (n, 2, 10) by its unknowns."""
    rotations, lens, zooms, _ = cameras
    to_target = rotations[ties.target].swapaxes(1, 2)
    between = to_target @ rotations[ties.source]
    centre = np.array(lens.camera.centre_px)
    source_px = (ties.source_px - centre) / zooms[ties.source, None]

    def land(lens: Lens, zoom: float = 1) -> tuple[Array, Array]:
        rays = np.einsum("nij,nj->ni", between, lens.rays(source_px / zoom + centre))
        return rays, lens.project(rays)

    rays, landed = land(lens)
    nudge = 1e-5
    nudged = [lens.project(rays + nudge * np.cross(to_target[:, :, k], rays)) for k in range(3)]
    nudged += [land(lens, 1 + nudge)[1], land(lens.changed(nudge, 0))[1]]
    nudged += [land(lens.changed(0, nudge))[1]]
    *turn, zoom, focal, distortion = ((each - landed) / nudge for each in nudged)
    outwards = landed - centre
    error = outwards - (ties.target_px - centre) / zooms[ties.target, None]
    columns = [*turn, zoom, *(-each for each in turn), outwards, focal, distortion, error]
    x, y = np.array(columns).transpose(2, 0, 1) * zooms[ties.target]
    cos, sin = np.cos(ties.axis_rad), np.sin(ties.axis_rad)
    along_axes = np.array([cos * x + sin * y, cos * y - sin * x]).transpose(2, 0, 1)
    return along_axes[:, :, -1], along_axes[:, :, :-1]


def _slack_px(error_px: Array, ties: Ties) -> float:
    excess = np.abs(error_px[:, 0]) * 1.48 - ties.sigma_px[:, 0] / 2
    return max(float(np.median(excess)) if len(excess) else 0, MIN_SLACK_PX)


def _normal_equations(rows: Array, unknowns: Array, size: int) -> tuple[Array, Array]:
    """JᵀJ and Jᵀe, summed pair by pair from the (n, 2, 11) rows [J e] of ties sorted by pair."""
    hessian, gradient = np.zeros((size, size)), np.zeros(size)
    starts = np.flatnonzero(np.diff(unknowns, axis=0, prepend=-1).any(axis=1))
    if len(starts):
        pairs = np.split(rows.reshape(-1, 11), 2 * starts[1:])
        blocks, cells = np.array([pair.T @ pair for pair in pairs]), unknowns[starts]
        np.add.at(hessian, (cells[:, :, None], cells[:, None]), blocks[:, :-1, :-1])
        np.add.at(gradient, cells, blocks[:, :-1, -1])
    return hessian, gradient
