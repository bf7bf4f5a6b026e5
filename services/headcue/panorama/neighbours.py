"""Which views to compare. Each gets a bounded number, however densely they were taken."""

import numpy as np

from headcue.panorama.lens import Cameras

SECTORS = 8
MIN_OVERLAP = 0.04
BEST_OVERLAP = 0.55
"""More overlap gives more correspondences, but a weaker constraint on the focal length and more
drift."""


def neighbours_of(index: int, cameras: Cameras) -> list[int]:
    """The nearest view, and the most useful one in each direction. The most overlap is first."""
    rotations, lens = cameras.rotations, cameras.lens
    relative = rotations[index].T @ rotations
    near = np.flatnonzero(relative[:, 2, 2] > np.cos(2 * lens.half_diagonal_rad))
    near = near[near != index]
    projected = lens.project(lens.rays(lens.grid(10)) @ relative[near])
    overlap = (lens.margin_px(projected) > 0).mean(axis=1)
    near, overlap = near[overlap >= MIN_OVERLAP], overlap[overlap >= MIN_OVERLAP]
    if not len(near):
        return []
    bearing = np.arctan2(relative[near, 1, 2], relative[near, 0, 2])
    sector = np.round(bearing / (2 * np.pi) * SECTORS) % SECTORS
    ranked = np.argsort(np.abs(overlap - BEST_OVERLAP), kind="stable")
    chosen = np.union1d(ranked[np.unique(sector[ranked], return_index=True)[1]], [overlap.argmax()])
    return [int(view) for view in near[chosen[np.argsort(-overlap[chosen], kind="stable")]]]


def neighbouring_pairs(cameras: Cameras) -> list[tuple[int, int]]:
    return sorted(
        {
            (min(index, other), max(index, other))
            for index in range(len(cameras.rotations))
            for other in neighbours_of(index, cameras)
        }
    )
