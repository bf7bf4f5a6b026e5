"""Making up for a camera that moved as well as turned, as one in the hand always does.

No rotation fits such photos. Each gets a zoom of its own, since moving forward enlarges what is
near, and then a stiff mesh that takes up what is left between it and its neighbours.
"""

from collections.abc import Sequence

import numpy as np

from headcue.arrays import Array
from headcue.panorama.guided import tie_all
from headcue.panorama.lens import Cameras
from headcue.panorama.view import View

KNOTS = 7
"""Each way. More follow the scene's depth more closely, and bend straight lines more."""
SEARCH_SIGMAS_DEG = (2.0, 1.0)
"""One round for each. Overlaps are matched anew in every round."""
MISS = (0.06, 0.02, 0.008)
"""The Cauchy loss's scale in half diagonals, step by step."""
STIFFNESS = 1.0
"""What a bend in the mesh costs, beside a tie that misses by as much."""
ANCHORING = 0.1
"""The same, for moving a knot at all."""


def fit_meshes(views: Sequence[View], cameras: Cameras) -> Cameras:
    from scipy import sparse  # a quarter of a second, which a robot's sweep need not pay
    from scipy.sparse.linalg import spsolve

    count, unit_px = len(views), cameras.lens.half_diagonal_px
    first, second = (np.diff(np.eye(KNOTS), order, axis=0) for order in (1, 2))
    same = np.eye(KNOTS)
    bends = np.vstack([np.kron(second, same), np.kron(same, second), np.kron(first, first)])
    stiff = STIFFNESS**2 * bends.T @ bends + ANCHORING**2 * np.eye(KNOTS**2)
    stiffness = sparse.kron(sparse.eye(count), np.kron(stiff, np.eye(2)), format="csr")

    meshes = np.zeros((count, KNOTS, KNOTS, 2))
    rigid = cameras
    for sigma_deg in SEARCH_SIGMAS_DEG:
        ties = tie_all(views, cameras, sigma_deg)
        landed = np.empty((len(ties.source), 3, 2))
        around = ties.source_px[:, None] + np.array([[0, 0], [1, 0], [0, 1]])
        for source, target in set(zip(ties.source.tolist(), ties.target.tolist(), strict=True)):
            some = (ties.source == source) & (ties.target == target)
            turn = rigid.rotations[source].T @ rigid.rotations[target]
            rays = rigid.lens_of(source).rays(around[some])
            landed[some] = rigid.lens_of(target).project(rays @ turn)
        cos, sin = np.cos(ties.axis_rad), np.sin(ties.axis_rad)
        axes = np.stack([cos, sin, -sin, cos], axis=1).reshape(-1, 2, 2)
        error = np.einsum("nij,nj->ni", axes, landed[:, 0] - ties.target_px).ravel() / unit_px
        stretch = (landed[:, 1:] - landed[:, :1]).swapaxes(1, 2)
        by_source, by_target = (
            sparse.csr_array(_entries(owners, pixels, effect, rigid), (len(error), meshes.size))
            for owners, pixels, effect in (
                (ties.source, ties.source_px, axes @ stretch),
                (ties.target, ties.target_px, axes),
            )
        )
        design = by_source - by_target
        trust = 1 / (1 + (ties.sigma_px.ravel() / 4) ** 2)
        for scale in MISS:
            miss = (design @ meshes.ravel() + error) / scale
            weighted = design.T @ sparse.diags(trust / (1 + miss**2))
            meshes.flat[:] = spsolve((weighted @ design + stiffness).tocsc(), -weighted @ error)
        cameras = rigid._replace(meshes=meshes.copy())
    return cameras


def _entries(
    views: Array, pixels: Array, effect: Array, cameras: Cameras
) -> tuple[Array, tuple[Array, Array]]:
    """How each tie's two errors depend on the four knots around one of its ends."""
    place = cameras.lens.on_mesh(pixels, KNOTS).clip(0, KNOTS - 1.001)
    corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) + place.astype(int)[:, None]
    shares = (1 - np.abs(corners - place[:, None])).prod(axis=2)
    knots = (views[:, None] * KNOTS + corners[..., 1]) * KNOTS + corners[..., 0]
    values, rows, columns = np.broadcast_arrays(
        effect[:, :, None] * shares[:, None, :, None],
        np.arange(2 * len(views)).reshape(-1, 2, 1, 1),
        2 * knots[:, None, :, None] + np.arange(2),
    )
    return values.ravel(), (rows.ravel(), columns.ravel())
