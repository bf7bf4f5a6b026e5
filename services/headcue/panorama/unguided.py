"""Registration from the pictures alone: the focal length, the order, and which way is up."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.geometry.angles import (
    angle_between_deg,
    nearest_rotation,
    robot_angles,
    robot_rotation,
)
from headcue.panorama.features import Match
from headcue.panorama.lens import Lens
from headcue.panorama.search import search
from headcue.panorama.ties import Ties, join
from headcue.panorama.view import View

MAX_MISFIT = 0.02
"""How far a match may be from a pure turn, as a share of the half diagonal."""
SURE_MATCHES = 40
"""With fewer than this, the overlap as a whole has to look alike too."""
MIN_LIKENESS = 0.45
MAX_LOOP_GAP_DEG = 25
"""What a chain around the circle can be off by. A link that is further off is a false one."""
TIES_PER_LINK = 25
FEATURE_SIGMA_PX = 1.0


class Link(NamedTuple):
    match: Match
    turn: Array
    """From the first view's axes to the second's."""
    strength: float


def focal_from(matches: Sequence[Match], guess: Lens) -> Lens:
    """The lens under which the matches are most nearly pure turns."""
    strongest = sorted(matches, key=lambda match: -len(match.first_px))[:30]

    def cost(log_focal: float) -> float:
        lens = guess.changed(log_focal, 0)
        misfit = sum(math.log(_turn(match, lens)[1] + 0.002) for match in strongest)
        return misfit + 0.05 * abs(log_focal)

    rough = min(np.arange(-1.2, 2.5, 0.2).tolist(), key=cost)
    return guess.changed(min((rough + np.arange(-4, 5) * 0.04).tolist(), key=cost), 0)


def verify(views: Sequence[View], matches: Sequence[Match], lens: Lens) -> list[Link]:
    """The matches that a turn of the camera explains, the strongest first."""
    links = []
    for match in matches:
        turn, misfit = _turn(match, lens)
        if misfit > 2 * MAX_MISFIT:
            continue
        both = [views[index] for index in match.pair]
        likeness = search(both, np.array([turn, np.eye(3)]), lens, (0, 1), 0.5).likeness
        count = len(match.first_px)
        if likeness >= MIN_LIKENESS or (count >= SURE_MATCHES and misfit <= MAX_MISFIT):
            links.append(Link(match, turn, math.sqrt(count) * (likeness + 0.1) ** 2))
    return sorted(links, key=lambda link: -link.strength)


def grow(placed: Mapping[int, Array], links: Sequence[Link]) -> dict[int, Array]:
    """Add every view that the links reach, each by the strongest link to those before it."""
    rotations = dict(placed)
    while True:
        for link in links:
            first, second = link.match.pair
            if first in rotations and second not in rotations:
                rotations[second] = rotations[first] @ link.turn.T
                break
            if second in rotations and first not in rotations:
                rotations[first] = rotations[second] @ link.turn
                break
        else:
            return rotations


def largest_group(links: Sequence[Link]) -> dict[int, Array]:
    groups: list[dict[int, Array]] = []
    for link in links:
        if not any(link.match.pair[0] in group for group in groups):
            groups.append(grow({link.match.pair[0]: np.eye(3)}, links))
    return max(groups, key=len, default={})


def ties_of(links: Sequence[Link], rotations: Mapping[int, Array]) -> Ties:
    """From the links that agree with the rotations. Views are numbered in the mapping's order."""
    numbers = {view: number for number, view in enumerate(rotations)}
    parts = []
    for (pair, first_px, second_px), turn, _ in links:
        first, second = pair
        if first in numbers and second in numbers:
            gap_deg = angle_between_deg(rotations[second] @ turn, rotations[first])
            if gap_deg < MAX_LOOP_GAP_DEG:
                some = slice(None, None, math.ceil(len(first_px) / TIES_PER_LINK))
                count = len(first_px[some])
                ends = np.full(count, numbers[first]), np.full(count, numbers[second])
                sigma_px = np.full((count, 2), FEATURE_SIGMA_PX)
                parts.append(
                    Ties(*ends, first_px[some], second_px[some], np.zeros(count), sigma_px)
                )
    return join(parts)


def straighten(rotations: Array) -> Array:
    """Turn the world so that the horizon is level and pan 0 is in the middle.

    People rarely twist a camera, so its x axes lie in the horizontal plane (Brown and Lowe 2007,
    section 5). Where the views span too little to show that plane, the mean view is level.
    """
    across, down = rotations[:, :, 0], rotations[:, :, 1].mean(axis=0)
    down /= np.linalg.norm(down) + 1e-12
    scatter = across.T @ across / len(across) + 0.002 * (np.eye(3) - np.outer(down, down))
    vertical = np.linalg.eigh(scatter)[1][:, 0]
    vertical *= 1 if vertical @ down > 0 else -1
    right = across[np.abs(across @ vertical).argmin()]
    level = nearest_rotation(np.array([right, 1e3 * vertical, np.cross(right, vertical)]))
    rotations = level @ rotations
    pans = np.sort([robot_angles(rotation)[0] for rotation in rotations])
    gaps = np.diff(pans, append=pans[0] + 360)
    middle_deg = pans[gaps.argmax()] + gaps.max() / 2 - 180
    return np.asarray(robot_rotation(-middle_deg, 0) @ rotations)


def _turn(match: Match, lens: Lens) -> tuple[Array, float]:
    """The turn that fits best, and the median error as a share of the half diagonal."""
    first, second = (
        rays / np.linalg.norm(rays, axis=1, keepdims=True)
        for rays in (lens.rays(match.first_px), lens.rays(match.second_px))
    )
    turn = nearest_rotation(second.T @ first)
    error_px = np.linalg.norm(lens.project(first @ turn.T) - match.second_px, axis=1)
    return turn, float(np.median(error_px)) / lens.half_diagonal_px
