"""Finding the shift between two views, among those that their angles allow.

Both thumbnails are laid on the plane between them and correlated at every shift. Whole overlaps
are compared, so one edge or a faint stain is enough, and a repeating pattern cannot pull a view
further than its angles permit.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.geometry.camera import Camera
from headcue.panorama.lens import Cameras
from headcue.panorama.ties import Ties, principal_axes
from headcue.panorama.view import View, sample, within

PLANE_PX = 84
MAX_SHIFT_PX = 24
"""With the plane, this makes a size that the Fourier transform likes."""
PIXELS_PER_SAMPLE = 14.0
"""Neighbouring pixels are not independent. Fewer here would trust chance likenesses."""
MIN_OVERLAP_PX = 120
MIN_EVIDENCE = 3.0
"""Log odds that the views show the same thing, below which they get no tie."""
TEMPER = 12.0
"""Log odds above this grow only slowly, so that the angles decide between two good likenesses."""
FLOOR_PX = 0.4
"""The least uncertainty of a shift, in thumbnail pixels."""

_KNOT_PX = 6  # the lens is evaluated this far apart on the plane, and interpolated
_KNOT_STEPS = (np.arange(PLANE_PX // _KNOT_PX + 2) - 0.5) * _KNOT_PX - 0.5
_KNOTS = np.dstack(np.meshgrid(_KNOT_STEPS, _KNOT_STEPS))


class Found(NamedTuple):
    evidence: float
    """Log odds that the two views show the same thing."""
    likeness: float
    """Their correlation at the best shift."""
    rotation: Array
    """Of the first view, if the second stays where it is."""
    tie: Ties


class _Plane(NamedTuple):
    """Two thumbnails, laid on the plane between them."""

    camera: Camera
    to_views: tuple[Array, Array]
    first: Array
    second: Array


def search(
    views: Sequence[View], cameras: Cameras, pair: tuple[int, int], sigma_deg: float
) -> Found | None:
    """`sigma_deg` is how far the rotation between the two views may be from the truth."""
    laid = _lay_pair(views, cameras, pair)
    if laid is None:
        return None
    plane, to_views, a, b = laid
    sigma_px = max(math.radians(sigma_deg) * plane.focal_px, 0.5)
    reach = min(math.ceil(4 * sigma_px), MAX_SHIFT_PX)
    likeness, overlap = _correlate(a, b, reach)

    shifts = np.mgrid[-reach : reach + 1, -reach : reach + 1][::-1].reshape(2, -1)
    prior = np.exp(-(shifts**2).sum(axis=0) / (2 * sigma_px**2))
    fit = -0.5 * overlap / PIXELS_PER_SAMPLE * np.log1p(-(likeness.clip(0, 0.97) ** 2))
    fit = TEMPER * np.log1p(fit / TEMPER) * (overlap >= MIN_OVERLAP_PX)
    log_odds = fit.ravel() + np.log(prior / prior.sum())
    best = int(log_odds.argmax())
    weights = np.exp(log_odds - log_odds[best])
    evidence = float(log_odds[best] + np.log(weights.sum()))
    x, y = shifts[:, best]
    rows, columns = np.nonzero(a[1] * np.roll(b[1], (-y, -x), axis=(0, 1)))
    if evidence < MIN_EVIDENCE or not len(rows):
        return None

    offsets = shifts - shifts[:, best, None]
    peak = weights * (np.abs(offsets).max(axis=0) <= 1)
    shift = shifts @ peak / peak.sum()
    # A ridge or a rival peak shows as uncertainty in its direction.
    spread = (offsets * weights) @ offsets.T / weights.sum() + FLOOR_PX**2 * np.eye(2)
    middle = np.array([columns.mean(), rows.mean()])
    start, *ends = plane.rays(middle + np.vstack([[0, 0], shift, shift + np.eye(2)]))
    source_px = cameras.lens_of(pair[0]).project(to_views[0] @ start)
    target_px = cameras.lens_of(pair[1]).project(np.array(ends) @ to_views[1].T)
    stretch = target_px[1:] - target_px[0]
    (xx, xy), (_, yy) = stretch.T @ spread @ stretch
    axis_rad, variances = principal_axes(xx, xy, yy)
    cells = *pair, source_px, target_px[0], axis_rad, np.sqrt(variances)
    turn = to_views[1] @ _shortest_turn(start, ends[0]) @ to_views[0].T
    return Found(
        evidence,
        float(likeness.flat[best]),
        cameras.rotations[pair[1]] @ turn,
        Ties(*(np.array([cell]) for cell in cells)),
    )


def agreement(
    views: Sequence[View], cameras: Cameras, pair: tuple[int, int]
) -> tuple[float, float]:
    """The correlation of two views as they stand, and how much detail is at stake in it.

    The second is the sum, over their overlap, of the fainter view's `detail` squared.
    """
    laid = _lay_pair(views, cameras, pair)
    if laid is None:
        return 0, 0
    a, b = laid.first, laid.second
    energies = float(np.vdot(a[2], b[1])), float(np.vdot(a[1], b[2]))
    return float(np.vdot(a[0], b[0])) / math.sqrt(math.prod(energies) + 1), min(energies)


def _lay_pair(views: Sequence[View], cameras: Cameras, pair: tuple[int, int]) -> _Plane | None:
    first, second = (cameras.rotations[index] for index in pair)
    if first[:, 2] @ second[:, 2] < -0.3:
        return None
    middle = _shortest_turn(first[:, 2], first[:, 2] + second[:, 2]) @ first
    to_views = first.T @ middle, second.T @ middle
    height, width = views[pair[0]].detail.shape
    small = [cameras.lens_of(index).resized(width, height) for index in pair]
    plane = Camera(PLANE_PX, PLANE_PX, min(lens.camera.focal_px for lens in small))
    rays = plane.rays(_KNOTS)
    a, b = (
        _lay(views[index].detail, lens.project(rays @ turn.T))
        for index, lens, turn in zip(pair, small, to_views, strict=True)
    )
    return _Plane(plane, to_views, a, b)


def _shortest_turn(start: Array, end: Array) -> Array:
    (a, b, c), (x, y, z) = start.tolist(), end.tolist()
    axis = b * z - c * y, c * x - a * z, a * y - b * x
    sine = math.hypot(*axis) + 1e-12
    return cv2.Rodrigues(np.multiply(axis, math.atan2(sine, start @ end) / sine))[0]


def _lay(detail: Array, knots_px: Array) -> Array:
    """(3, side, side): the picture, its mask and its square, padded for the largest shift."""
    landing = cv2.resize(knots_px.astype(np.float32), None, fx=_KNOT_PX, fy=_KNOT_PX)
    x, y = cv2.split(landing[_KNOT_PX:-_KNOT_PX, _KNOT_PX:-_KNOT_PX])
    padded = np.zeros((3, PLANE_PX + MAX_SHIFT_PX, PLANE_PX + MAX_SHIFT_PX), np.float32)
    # The outermost pixels' detail is an artefact of the border.
    padded[1, :PLANE_PX, :PLANE_PX] = within(detail, x, y, 0.5) > 0
    padded[0, :PLANE_PX, :PLANE_PX] = sample(detail, x, y) * padded[1, :PLANE_PX, :PLANE_PX]
    padded[2] = padded[0] ** 2
    return padded


def _correlate(a: Array, b: Array, reach: int) -> tuple[Array, Array]:
    """Correlation and overlap in pixels for each shift of `b` (Padfield 2012, for zero means)."""
    spectra_a, spectra_b = ([cv2.dft(plane) for plane in laid] for laid in (a, b))
    near = np.arange(-reach, reach + 1)

    def summed(of_a: int, of_b: int) -> Array:
        product = cv2.mulSpectrums(spectra_b[of_b], spectra_a[of_a], 0, conjB=True)
        sums = cv2.idft(product, flags=cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT)
        return np.take(sums[near], near, axis=1)

    overlap = summed(1, 1).clip(0)
    blank = 0.02 * overlap + 1  # keeps two featureless pictures from being alike
    energy = (summed(2, 1) + blank) * (summed(1, 2) + blank)
    return summed(0, 0) / np.sqrt(energy), overlap
