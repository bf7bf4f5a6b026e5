"""Mesh warps that compensate for parallax, which a hand-held camera always has.

No pure rotation fits such photos. Bundle adjustment gives each its own zoom, since moving forward
enlarges what is near. A regularised mesh per photo then absorbs the remaining error.
"""

from collections.abc import Sequence

import numpy as np

from headcue.arrays import Array
from headcue.panorama.lens import Cameras
from headcue.panorama.registration.block_solver import product, solve_least_squares
from headcue.panorama.registration.features import ImageFeatures
from headcue.panorama.registration.guided import match_neighbours

KNOTS = 7
"""Mesh vertices per side. More follow the scene's depth more closely, and bend straight lines
more."""
SEARCH_SIGMAS_DEG = (2.0, 1.0)
"""One round for each. Overlaps are matched anew in every round."""
LOSS_SCALES = (0.06, 0.02, 0.008)
"""The Cauchy loss's scale in half diagonals, step by step."""
SMOOTHNESS_WEIGHT = 1.0
"""The weight of the mesh's second differences, relative to the reprojection error."""
DISPLACEMENT_WEIGHT = 0.1
"""The weight of a vertex's displacement."""


def fit_meshes(views: Sequence[ImageFeatures], cameras: Cameras) -> Cameras:
    count, unit_px = len(views), cameras.lens.half_diagonal_px
    first, second = (np.diff(np.eye(KNOTS), order, axis=0) for order in (1, 2))
    same = np.eye(KNOTS)
    bends = np.vstack([np.kron(second, same), np.kron(same, second), np.kron(first, first)])
    per_mesh = SMOOTHNESS_WEIGHT**2 * bends.T @ bends + DISPLACEMENT_WEIGHT**2 * np.eye(KNOTS**2)
    regulariser = np.kron(per_mesh, np.eye(2))

    meshes = np.zeros((count, KNOTS, KNOTS, 2))
    rigid = cameras
    for sigma_deg in SEARCH_SIGMAS_DEG:
        correspondences = match_neighbours(views, cameras, sigma_deg)
        projected = np.empty((len(correspondences.source), 3, 2))
        around = correspondences.source_px[:, None] + np.array([[0, 0], [1, 0], [0, 1]])
        for source, target in set(
            zip(correspondences.source.tolist(), correspondences.target.tolist(), strict=True)
        ):
            some = (correspondences.source == source) & (correspondences.target == target)
            relative = rigid.rotations[source].T @ rigid.rotations[target]
            rays = rigid.lens_of(source).rays(around[some])
            projected[some] = rigid.lens_of(target).project(rays @ relative)
        cos, sin = np.cos(correspondences.axis_rad), np.sin(correspondences.axis_rad)
        axes = np.stack([cos, sin, -sin, cos], axis=1).reshape(-1, 2, 2)
        error = (
            np.einsum("nij,nj->ni", axes, projected[:, 0] - correspondences.target_px).ravel()
            / unit_px
        )
        stretch = (projected[:, 1:] - projected[:, :1]).swapaxes(1, 2)
        by_source = _entries(
            correspondences.source, correspondences.source_px, axes @ stretch, rigid
        )
        by_target = _entries(correspondences.target, correspondences.target_px, -axes, rigid)
        values, columns = (np.stack(both, 1) for both in zip(by_source, by_target, strict=True))
        weights = 1 / (1 + (correspondences.sigma_px.ravel() / 4) ** 2)
        for scale in LOSS_SCALES:
            residual = (product(values, columns, meshes) + error) / scale
            root = np.sqrt(weights / (1 + residual**2))
            solve_least_squares(
                values * root[:, None, None],
                columns,
                -error * root,
                regulariser,
                meshes.reshape(count, -1),
            )
        cameras = rigid._replace(meshes=meshes.copy())
    return cameras


def _entries(views: Array, pixels: Array, effect: Array, cameras: Cameras) -> tuple[Array, Array]:
    """The sparse Jacobian of each correspondence's error by the four vertices around one of its
    points: the values of each row, and their columns."""
    place = cameras.lens.on_mesh(pixels, KNOTS).clip(0, KNOTS - 1.001)
    corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) + place.astype(int)[:, None]
    shares = (1 - np.abs(corners - place[:, None])).prod(axis=2)
    knots = (views[:, None] * KNOTS + corners[..., 1]) * KNOTS + corners[..., 0]
    values, columns = np.broadcast_arrays(
        effect[:, :, None] * shares[:, None, :, None],
        2 * knots[:, None, :, None] + np.arange(2),
    )
    return values.reshape(-1, 8), columns.reshape(-1, 8)
