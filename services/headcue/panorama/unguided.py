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
from headcue.panorama.adjust import Fit, Prior, adjust
from headcue.panorama.features import Match
from headcue.panorama.guided import LENS_SIGMA, refine
from headcue.panorama.lens import Cameras, Lens
from headcue.panorama.search import search
from headcue.panorama.ties import Ties, join
from headcue.panorama.view import View

MAX_MISFIT = 0.02
"""How far a match may be from a pure turn, as a share of the half diagonal."""
SURE_MATCHES = 40
"""With fewer than this, the overlap as a whole has to look alike too."""
MIN_LIKENESS = 0.45
MAX_LOOP_GAP_DEG, SURE_LOOP_GAP_DEG = 25, 60
"""What a chain around the circle can be off by. A link that is further off is a false one. The
second is for one with `SURE_MATCHES`: parallax can leave the focal length a sixth out."""
TIES_PER_LINK = 25
FEATURE_SIGMA_PX = 1.0
FREE_SIGMA_DEG = 60.0
FREE_FOCAL_SIGMA = 0.5
"""With no angles, these two only keep the equations solvable."""
MIN_ZOOM = 0.05
"""A smaller change of scale between two photos is put down to parallax or distortion."""


class Link(NamedTuple):
    match: Match
    turn: Array
    """From the first view's axes to the second's."""
    zoom: float
    """How much larger the second shows things."""
    strength: float


class Pose(NamedTuple):
    rotation: Array
    zoom: float = 1.0


def focal_from(matches: Sequence[Match], guess: Lens) -> Lens:
    """The lens under which the matches are most nearly pure turns."""
    strongest = sorted(matches, key=lambda match: -len(match.first_px))[:30]

    def cost(log_focal: float) -> float:
        lens = guess.changed(log_focal, 0)
        misfit = sum(math.log(_turn(match, lens)[2] + 0.002) for match in strongest)
        return misfit + 0.05 * abs(log_focal)

    rough = min(np.arange(-1.2, 2.5, 0.2).tolist(), key=cost)
    return guess.changed(min((rough + np.arange(-4, 5) * 0.04).tolist(), key=cost), 0)


def verify(views: Sequence[View], matches: Sequence[Match], lens: Lens) -> list[Link]:
    """The matches that a turn of the camera explains, the strongest first."""
    links = []
    for match in matches:
        turn, zoom, misfit = _turn(match, lens)
        if misfit > 2 * MAX_MISFIT:
            continue
        both = Cameras(np.array([turn, np.eye(3)]), lens, np.array([1, zoom]))
        found = search([views[index] for index in match.pair], both, (0, 1), 0.5)
        likeness = found.likeness if found else 0
        count = len(match.first_px)
        if likeness >= MIN_LIKENESS or (count >= SURE_MATCHES and misfit <= MAX_MISFIT):
            links.append(Link(match, turn, zoom, math.sqrt(count) * (likeness + 0.1) ** 2))
    return sorted(links, key=lambda link: -link.strength)


def groups_of(links: Sequence[Link]) -> list[dict[int, Pose]]:
    """The sets of views that hang together, the largest first. The usual zoom in each is 1."""
    groups: list[dict[int, Pose]] = []
    for link in links:
        if not any(link.match.pair[0] in group for group in groups):
            poses = _grow(link.match.pair[0], links)
            usual = sorted(pose.zoom for pose in poses.values())[len(poses) // 2]
            groups.append({n: Pose(p.rotation, _plain(p.zoom / usual)) for n, p in poses.items()})
    return sorted(groups, key=len, reverse=True)


def fit_group(
    views: Sequence[View], links: Sequence[Link], group: Mapping[int, Pose], lens: Lens
) -> Fit:
    """The group's cameras, in its order, with loops closed. Their common frame is arbitrary."""
    rotations, zooms = map(np.array, zip(*group.values(), strict=True))
    start = Cameras(rotations, lens, zooms)
    prior = Prior(start, np.full(3, FREE_SIGMA_DEG), (FREE_FOCAL_SIGMA, LENS_SIGMA[1]))
    numbers = {view: number for number, view in enumerate(group)}
    links = [link for link in links if link.match.pair[0] in group]
    ties = _ties_of(links, numbers, start, MAX_LOOP_GAP_DEG)
    fit = adjust(start, ties, prior, slack_px=lens.half_diagonal_px / 2)
    # Only now is the lens known well enough to tell whether the ends of a circle meet.
    links = [link._replace(turn=_turn(link.match, fit.cameras.lens)[0]) for link in links]
    more = _ties_of(links, numbers, fit.cameras, SURE_LOOP_GAP_DEG)
    if len(more.source) > len(ties.source):
        ties, fit = more, adjust(fit.cameras, more, prior, slack_px=2 * lens.half_diagonal_px)
    members = [views[index] for index in group]
    return refine(members, fit.cameras, ties.where(fit.agrees), prior)[0]


def _grow(seed: int, links: Sequence[Link]) -> dict[int, Pose]:
    """Add every view that the links reach, each by the strongest link to those before it."""
    poses = {seed: Pose(np.eye(3))}
    while True:
        for (pair, _, _), turn, zoom, _ in links:
            first, second = pair
            if first in poses and second not in poses:
                poses[second] = Pose(poses[first].rotation @ turn.T, poses[first].zoom * zoom)
                break
            if second in poses and first not in poses:
                poses[first] = Pose(poses[second].rotation @ turn, poses[second].zoom / zoom)
                break
        else:
            return poses


def _ties_of(
    links: Sequence[Link], numbers: Mapping[int, int], cameras: Cameras, sure_gap_deg: float
) -> Ties:
    """From the links that agree with the cameras, among which each view has one of `numbers`."""
    parts = []
    for ((first, second), first_px, second_px), turn, _, _ in links:
        start, end = cameras.rotations[[numbers[first], numbers[second]]]
        sure = len(first_px) >= SURE_MATCHES
        if angle_between_deg(end @ turn, start) < (sure_gap_deg if sure else MAX_LOOP_GAP_DEG):
            some = slice(None, None, math.ceil(len(first_px) / TIES_PER_LINK))
            count = len(first_px[some])
            ends = np.full(count, numbers[first]), np.full(count, numbers[second])
            sigma_px = np.full((count, 2), FEATURE_SIGMA_PX)
            parts.append(Ties(*ends, first_px[some], second_px[some], np.zeros(count), sigma_px))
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


def _turn(match: Match, lens: Lens) -> tuple[Array, float, float]:
    """The turn and the zoom that fit best, and the median error in half diagonals."""
    first, second = (_directions(lens, px) for px in (match.first_px, match.second_px))
    spreads = [math.sqrt(rays.var(axis=0).sum()) + 1e-9 for rays in (first, second)]
    zoom = _plain(min(max(spreads[1] / spreads[0], 0.5), 2))
    zoomed = lens.changed(math.log(zoom), 0)
    turn = nearest_rotation(_directions(zoomed, match.second_px).T @ first)
    error_px = np.linalg.norm(zoomed.project(first @ turn.T) - match.second_px, axis=1)
    return turn, zoom, float(np.median(error_px)) / lens.half_diagonal_px


def _directions(lens: Lens, pixels: Array) -> Array:
    rays = lens.rays(pixels)
    return np.asarray(rays / np.linalg.norm(rays, axis=1, keepdims=True))


def _plain(zoom: float) -> float:
    return zoom if abs(math.log(zoom)) > MIN_ZOOM else 1.0
