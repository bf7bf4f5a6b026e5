"""Bundle adjustment of rotations, focal length and distortion, with the angles as a prior.

Brown and Lowe 2007, section 4, by iteratively reweighted Gauss-Newton. Each view has four
parameters (a rotation vector in world axes, and the logarithm of its zoom) and the lens has two
(the logarithm of its focal length, and its distortion). `_Layout` gives their indices.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.geometry.angles import robot_angles, robot_rotation
from headcue.panorama.lens import Cameras, Lens
from headcue.panorama.registration.correspondences import Correspondences

MAX_STEPS = 12
CONVERGED_PX = 0.02
OUTLIER_SIGMAS = 2.5
"""The scale of the Cauchy loss. Lower ignores more of what moved, and converges more slowly."""
WRONG_ANGLES_SIGMAS = 4.0
"""The scale of the Cauchy loss on the prior."""
MIN_MODEL_ERROR_PX = 0.05
"""A floor on the error of a correspondence, however sharp its patch."""
MIN_PRIOR_DEG = 0.1
"""A floor on the estimated error of the given angles."""
ZOOM_SIGMA = 0.2
"""The prior on the log zoom of a view that starts at a zoom other than 1. The others stay at 1."""
_FIXED = 1e-7


class LensSigma(NamedTuple):
    log_focal: float
    distortion: float


class _Layout(NamedTuple):
    """Indices into the vector of parameters."""

    rotations: Array
    """(n, 3)."""
    log_zooms: Array
    log_focal: int
    distortion: int
    size: int

    @classmethod
    def of(cls, view_count: int) -> "_Layout":
        views = np.arange(4 * view_count).reshape(-1, 4)
        return cls(views[:, :3], views[:, 3], views.size, views.size + 1, views.size + 2)


class Prior(NamedTuple):
    cameras: Cameras
    sigma_deg: Array
    """(n, 3) or (3,): the uncertainty of the rotations in tilt, pan and roll."""
    lens_sigma: LensSigma


class Adjustment(NamedTuple):
    cameras: Cameras
    inliers: Array
    """For each correspondence, whether it is consistent with the result."""
    model_error_px: float
    """The typical reprojection error beyond the measurement noise: mostly parallax."""
    lens_sigma: LensSigma
    prior_sigma_deg: Array
    """(3,) the standard deviation of the given angles, as estimated from the result."""


def adjust(
    cameras: Cameras, correspondences: Correspondences, prior: Prior, model_error_px: float
) -> Adjustment:
    """`model_error_px` is the start's expected error. The loss's scale is annealed from it."""
    count = len(cameras.rotations)
    order = np.argsort(correspondences.source * count + correspondences.target, kind="stable")
    correspondences = correspondences.where(order)
    layout = _Layout.of(count)
    unknowns = _unknowns_of(correspondences, layout)
    joint_axes = np.array([robot_rotation(robot_angles(r)[0], 0) for r in prior.cameras.rotations])
    prior_rad = np.radians(np.broadcast_to(prior.sigma_deg, (count, 3)))
    rotation_rows = layout.rotations
    scalars = np.append(layout.log_zooms, [layout.log_focal, layout.distortion])
    scalar_sigma = np.append(
        np.where(prior.cameras.zooms == 1, _FIXED, ZOOM_SIGMA), prior.lens_sigma
    )
    for _ in range(MAX_STEPS):
        error_px, jacobian = _linearise(cameras, correspondences)
        measured_px = _model_error_px(error_px, correspondences)
        model_error_px = max(measured_px, model_error_px / 3)
        sigma_px = np.hypot(correspondences.sigma_px, model_error_px)
        squared_error = ((error_px / sigma_px) ** 2).sum(axis=1) / OUTLIER_SIGMAS**2
        weight = 1 / (sigma_px * np.sqrt(1 + squared_error)[:, None])
        rows = np.dstack([jacobian, error_px]) * weight[..., None]
        hessian, gradient = _normal_equations(rows, unknowns, layout.size)

        off_rad = rotation_vectors_between(cameras.rotations, prior.cameras.rotations)
        off_rad = np.einsum("nij,ni->nj", joint_axes, off_rad)
        prior_inflation = 1 + ((off_rad / prior_rad / WRONG_ANGLES_SIGMAS) ** 2).sum(
            axis=1, keepdims=True
        )
        weighted_axes = joint_axes / (prior_rad**2 * prior_inflation)[:, None]
        hessian[rotation_rows[:, :, None], rotation_rows[:, None]] += (
            weighted_axes @ joint_axes.swapaxes(1, 2)
        )
        gradient[rotation_rows] += np.einsum("nij,nj->ni", weighted_axes, off_rad)
        hessian[scalars, scalars] += 1 / scalar_sigma**2
        gradient[scalars] += (_scalars(cameras) - _scalars(prior.cameras)) / scalar_sigma**2

        step = -np.linalg.solve(hessian, gradient)
        step /= max(1.0, np.abs(step).max() / 0.2)  # the linearisation holds only for small steps
        cameras = Cameras(
            rotated(cameras.rotations, step[rotation_rows]),
            cameras.lens.changed(float(step[layout.log_focal]), float(step[layout.distortion])),
            np.where(cameras.zooms == 1, 1, cameras.zooms * np.exp(step[layout.log_zooms])),
        )
        moved = np.abs(np.einsum("nij,nj->ni", rows[:, :, :-1], step[unknowns])).max(initial=0)
        if moved < max(CONVERGED_PX / model_error_px, 0.2) and model_error_px <= measured_px:
            break

    covariance = np.linalg.inv(hessian)
    blocks = covariance[rotation_rows[:, :, None], rotation_rows[:, None]]
    variance = np.einsum("nij,nik,nkj->nj", joint_axes, blocks, joint_axes)
    # Only a view that its correspondences constrain shows how accurate its angles were.
    informative = (1 - variance / prior_rad**2).clip(0) / prior_inflation
    spread = ((off_rad**2 / prior_inflation).sum(axis=0) + prior_rad[-1] ** 2) / (
        informative.sum(axis=0) + 1
    )
    inliers = np.empty(len(order), bool)
    inliers[order] = squared_error < 2
    variances = covariance.diagonal()
    lens_sigma = LensSigma(
        math.sqrt(variances[layout.log_focal]), math.sqrt(variances[layout.distortion])
    )
    return Adjustment(
        cameras,
        inliers,
        model_error_px,
        lens_sigma,
        np.degrees(np.sqrt(spread)).clip(MIN_PRIOR_DEG),
    )


def rotation_vectors_between(rotations: Array, starts: Array) -> Array:
    """(n, 3) rotation vectors, in world axes, that take `starts` to `rotations`."""
    relative = rotations @ starts.swapaxes(1, 2)
    vectors: Array = np.array([cv2.Rodrigues(matrix)[0] for matrix in relative])
    return vectors[:, :, 0]


def rotated(rotations: Array, vectors: Array) -> Array:
    """The inverse of `rotation_vectors_between`."""
    return np.asarray(np.array([cv2.Rodrigues(vector)[0] for vector in vectors]) @ rotations)


def _scalars(cameras: Cameras) -> Array:
    lens = cameras.lens
    return np.append(np.log(cameras.zooms), [math.log(lens.camera.focal_px), lens.distortion])


def _unknowns_of(correspondences: Correspondences, layout: _Layout) -> Array:
    """(n, 10) indices of the source view's parameters, the target view's and the lens's."""
    of_view = np.column_stack([layout.rotations, layout.log_zooms])
    of_lens = np.tile([layout.log_focal, layout.distortion], (len(correspondences.source), 1))
    return np.hstack([of_view[correspondences.source], of_view[correspondences.target], of_lens])


def _linearise(cameras: Cameras, correspondences: Correspondences) -> tuple[Array, Array]:
    """Errors (n, 2) along each correspondence's principal axes, and their Jacobian (n, 2, 10)."""
    rotations, lens, zooms = cameras.rotations, cameras.lens, cameras.zooms
    to_target = rotations[correspondences.target].swapaxes(1, 2)
    between = to_target @ rotations[correspondences.source]
    centre = np.array(lens.camera.centre_px)
    source_px = (correspondences.source_px - centre) / zooms[correspondences.source, None]

    def reproject(lens: Lens, zoom: float = 1) -> tuple[Array, Array]:
        rays = np.einsum("nij,nj->ni", between, lens.rays(source_px / zoom + centre))
        return rays, lens.project(rays)

    rays, projected = reproject(lens)
    delta = 1e-5
    perturbed = [lens.project(rays + delta * np.cross(to_target[:, :, k], rays)) for k in range(3)]
    perturbed += [reproject(lens, 1 + delta)[1], reproject(lens.changed(delta, 0))[1]]
    perturbed += [reproject(lens.changed(0, delta))[1]]
    *by_axis, zoom, focal, distortion = ((each - projected) / delta for each in perturbed)
    outwards = projected - centre
    error = outwards - (correspondences.target_px - centre) / zooms[correspondences.target, None]
    columns = [*by_axis, zoom, *(-each for each in by_axis), outwards, focal, distortion, error]
    x, y = np.array(columns).transpose(2, 0, 1) * zooms[correspondences.target]
    cos, sin = np.cos(correspondences.axis_rad), np.sin(correspondences.axis_rad)
    along_axes = np.array([cos * x + sin * y, cos * y - sin * x]).transpose(2, 0, 1)
    return along_axes[:, :, -1], along_axes[:, :, :-1]


def _model_error_px(error_px: Array, correspondences: Correspondences) -> float:
    excess = np.abs(error_px[:, 0]) * 1.48 - correspondences.sigma_px[:, 0] / 2
    return max(float(np.median(excess)) if len(excess) else 0, MIN_MODEL_ERROR_PX)


def _normal_equations(rows: Array, unknowns: Array, size: int) -> tuple[Array, Array]:
    """JᵀJ and Jᵀe, from the (n, 2, 11) rows [J e] of correspondences sorted by pair of views."""
    hessian, gradient = np.zeros((size, size)), np.zeros(size)
    starts = np.flatnonzero(np.diff(unknowns, axis=0, prepend=-1).any(axis=1))
    if len(starts):
        pairs = np.split(rows.reshape(-1, 11), 2 * starts[1:])
        blocks, cells = np.array([pair.T @ pair for pair in pairs]), unknowns[starts]
        np.add.at(hessian, (cells[:, :, None], cells[:, None]), blocks[:, :-1, :-1])
        np.add.at(gradient, cells, blocks[:, :-1, -1])
    return hessian, gradient
