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
from headcue.panorama.lens import Lens
from headcue.panorama.ties import NO_TIES, Ties, principal_axes
from headcue.panorama.view import View

PLANE_PX = 84
MAX_SHIFT_PX = 24
"""With the plane, this makes a size that the Fourier transform likes."""
PIXELS_PER_SAMPLE = 14.0
"""Neighbouring pixels are not independent. Fewer here would trust chance likenesses."""
MIN_OVERLAP_PX = 120
MIN_EVIDENCE = 3.0
"""Log odds that the views show the same thing, below which they get no tie."""
FLOOR_PX = 0.4
"""The least uncertainty of a shift, in thumbnail pixels."""


class Found(NamedTuple):
    evidence: float = 0.0
    """Log odds that the two views show the same thing, or 0 if that is not likely."""
    likeness: float = 0.0
    """Their correlation at the best shift."""
    tie: Ties = NO_TIES


def search(
    views: Sequence[View], rotations: Array, lens: Lens, pair: tuple[int, int], sigma_deg: float
) -> Found:
    """`sigma_deg` is how far the rotation between the two views may be from the truth."""
    first, second = pair
    height, width = views[first].detail.shape
    small = lens.resized(width, height).camera
    plane = Camera(PLANE_PX, PLANE_PX, small.focal_px)
    to_cameras = _from_plane(rotations[first], rotations[second])
    if to_cameras is None:
        return Found()
    a, b = (
        _lay(views[index].detail, _matrix(small) @ turn @ np.linalg.inv(_matrix(plane)))
        for index, turn in zip(pair, to_cameras, strict=True)
    )
    sigma_px = max(math.radians(sigma_deg) * plane.focal_px, 0.5)
    reach = min(math.ceil(4 * sigma_px), MAX_SHIFT_PX)
    likeness, overlap = _correlate(a, b, reach)

    shifts = np.mgrid[-reach : reach + 1, -reach : reach + 1][::-1].reshape(2, -1)
    prior = np.exp(-(shifts**2).sum(axis=0) / (2 * sigma_px**2))
    fit = -0.5 * overlap / PIXELS_PER_SAMPLE * np.log1p(-(likeness.clip(0, 0.97) ** 2))
    log_odds = np.where(overlap >= MIN_OVERLAP_PX, fit, 0).ravel() + np.log(prior / prior.sum())
    best = int(log_odds.argmax())
    weights = np.exp(log_odds - log_odds[best])
    evidence = float(log_odds[best] + np.log(weights.sum()))
    if evidence < MIN_EVIDENCE:
        return Found()

    # Tempered, so that a ridge or a rival peak shows as uncertainty in its direction.
    weights = weights ** min(1.0, 12 / evidence)
    weights /= weights.sum()
    shift = shifts @ weights
    spread = ((shifts - shift[:, None]) * weights) @ (shifts - shift[:, None]).T
    spread += FLOOR_PX**2 * np.eye(2)
    x, y = shifts[:, best]
    rows, columns = np.nonzero(a[1] * np.roll(b[1], (-y, -x), axis=(0, 1)))
    if not len(rows):
        return Found()
    middle = np.array([columns.mean(), rows.mean()])
    source_px = lens.camera.project(to_cameras[0] @ plane.rays(middle))
    around = middle + shift + np.array([[0, 0], [1, 0], [0, 1]])
    target_px = lens.camera.project(plane.rays(around) @ to_cameras[1].T)
    stretch = target_px[1:] - target_px[0]
    (xx, xy), (_, yy) = stretch.T @ spread @ stretch
    axis_rad, variances = principal_axes(xx, xy, yy)
    cells = first, second, source_px, target_px[0], axis_rad, np.sqrt(variances)
    return Found(evidence, float(likeness.flat[best]), Ties(*(np.array([c]) for c in cells)))


def _from_plane(first: Array, second: Array) -> tuple[Array, Array] | None:
    """The rotations from the plane between two views to each, unless they face apart."""
    if first[:, 2] @ second[:, 2] < -0.3:
        return None
    half_turn = np.cross(first[:, 2], second[:, 2])
    sine = np.linalg.norm(half_turn) + 1e-12
    half_turn *= math.atan2(sine, first[:, 2] @ second[:, 2]) / 2 / sine
    plane = cv2.Rodrigues(half_turn)[0] @ first
    return first.T @ plane, second.T @ plane


def _matrix(camera: Camera) -> Array:
    x, y = camera.centre_px
    return np.array([[camera.focal_px, 0, x], [0, camera.focal_px, y], [0, 0, 1]])


def _lay(detail: Array, plane_to_view: Array) -> Array:
    """(3, side, side): the picture, its mask and its square, padded for the largest shift."""
    laid = cv2.warpPerspective(
        cv2.merge([detail, np.ones_like(detail), detail * detail]),
        plane_to_view,
        (PLANE_PX, PLANE_PX),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
    )
    padded = np.zeros((3, PLANE_PX + MAX_SHIFT_PX, PLANE_PX + MAX_SHIFT_PX), np.float32)
    padded[:, :PLANE_PX, :PLANE_PX] = laid.transpose(2, 0, 1)
    return padded


def _correlate(a: Array, b: Array, reach: int) -> tuple[Array, Array]:
    """Correlation and overlap in pixels for each shift of `b` (Padfield 2012, for zero means)."""
    spectra_a, spectra_b = ([cv2.dft(plane) for plane in laid] for laid in (a, b))
    near = np.arange(-reach, reach + 1)

    def summed(of_a: int, of_b: int) -> Array:
        product = cv2.mulSpectrums(spectra_b[of_b], spectra_a[of_a], 0, conjB=True)
        return cv2.idft(product, flags=cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT)[near][:, near]

    overlap = summed(1, 1).clip(0)
    blank = 0.02 * overlap + 1  # keeps two featureless pictures from being alike
    energy = (summed(2, 1) + blank) * (summed(1, 2) + blank)
    return summed(0, 0) / np.sqrt(energy), overlap
