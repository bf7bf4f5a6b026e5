"""Coarse matching of two views by masked normalised cross-correlation (NCC).

Both band-passed thumbnails are warped onto the image plane midway between them, and correlated at
every shift. Whole overlaps are compared, so one edge or a faint stain is enough. The given angles
are a Gaussian prior on the shift, which keeps a repeating pattern from matching a period away.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.geometry.camera import Camera
from headcue.panorama.images import sample, within
from headcue.panorama.lens import Cameras
from headcue.panorama.registration.correspondences import Correspondences, principal_axes
from headcue.panorama.registration.features import ImageFeatures

PLANE_PX = 84
MAX_SHIFT_PX = 24
"""Added to `PLANE_PX`, this gives a size for which the FFT is fast."""
PIXELS_PER_SAMPLE = 14.0
"""Pixels per independent sample. Fewer would accept chance correlations."""
MIN_OVERLAP_PX = 120
MIN_EVIDENCE = 3.0
"""The log odds of a match below which a pair gets no correspondence."""
SATURATION = 12.0
"""The log likelihood saturates above this, so that the prior decides between two good peaks."""
MIN_SIGMA_PX = 0.4
"""The least uncertainty of a shift, in thumbnail pixels."""

_KNOT_PX = 6  # the lens is evaluated this far apart on the plane, and interpolated
_KNOT_STEPS = (np.arange(PLANE_PX // _KNOT_PX + 2) - 0.5) * _KNOT_PX - 0.5
_KNOTS = np.dstack(np.meshgrid(_KNOT_STEPS, _KNOT_STEPS))


class Alignment(NamedTuple):
    evidence: float
    """Log odds that the two views show the same thing."""
    ncc: float
    """The normalised cross-correlation at the best shift."""
    rotation: Array
    """Of the first view, if the second stays where it is."""
    correspondence: Correspondences


class _Warped(NamedTuple):
    """The three terms of a masked correlation, as images or as their spectra."""

    image: Array
    mask: Array
    squared: Array


class _Plane(NamedTuple):
    """Two thumbnails, warped onto the plane between them."""

    camera: Camera
    to_views: tuple[Array, Array]
    first: _Warped
    second: _Warped


def align_pair(
    views: Sequence[ImageFeatures], cameras: Cameras, pair: tuple[int, int], sigma_deg: float
) -> Alignment | None:
    """`sigma_deg` is how far the rotation between the two views may be from the truth."""
    on_plane = _warp_pair(views, cameras, pair)
    if on_plane is None:
        return None
    plane, to_views, a, b = on_plane
    sigma_px = max(math.radians(sigma_deg) * plane.focal_px, 0.5)
    reach = min(math.ceil(4 * sigma_px), MAX_SHIFT_PX)
    ncc, overlap = _correlate(a, b, reach)

    shifts = np.mgrid[-reach : reach + 1, -reach : reach + 1][::-1].reshape(2, -1)
    prior = np.exp(-(shifts**2).sum(axis=0) / (2 * sigma_px**2))
    fit = -0.5 * overlap / PIXELS_PER_SAMPLE * np.log1p(-(ncc.clip(0, 0.97) ** 2))
    fit = SATURATION * np.log1p(fit / SATURATION) * (overlap >= MIN_OVERLAP_PX)
    log_odds = fit.ravel() + np.log(prior / prior.sum())
    best = int(log_odds.argmax())
    weights = np.exp(log_odds - log_odds[best])
    evidence = float(log_odds[best] + np.log(weights.sum()))
    x, y = shifts[:, best]
    rows, columns = np.nonzero(a.mask * np.roll(b.mask, (-y, -x), axis=(0, 1)))
    if evidence < MIN_EVIDENCE or not len(rows):
        return None

    offsets = shifts - shifts[:, best, None]
    peak = weights * (np.abs(offsets).max(axis=0) <= 1)
    shift = shifts @ peak / peak.sum()
    # A ridge or a second peak widens the covariance in its direction.
    spread = (offsets * weights) @ offsets.T / weights.sum() + MIN_SIGMA_PX**2 * np.eye(2)
    middle = np.array([columns.mean(), rows.mean()])
    start, *ends = plane.rays(middle + np.vstack([[0, 0], shift, shift + np.eye(2)]))
    source_px = cameras.lens_of(pair[0]).project(to_views[0] @ start)
    target_px = cameras.lens_of(pair[1]).project(np.array(ends) @ to_views[1].T)
    stretch = target_px[1:] - target_px[0]
    (xx, xy), (_, yy) = stretch.T @ spread @ stretch
    axis_rad, variances = principal_axes(xx, xy, yy)
    cells = *pair, source_px, target_px[0], axis_rad, np.sqrt(variances)
    relative = to_views[1] @ _shortest_rotation(start, ends[0]) @ to_views[0].T
    return Alignment(
        evidence,
        float(ncc.flat[best]),
        cameras.rotations[pair[1]] @ relative,
        Correspondences(*(np.array([cell]) for cell in cells)),
    )


def overlap_ncc(
    views: Sequence[ImageFeatures], cameras: Cameras, pair: tuple[int, int]
) -> tuple[float, float]:
    """The NCC of two views under `cameras`, and the energy of the texture in their overlap.

    The second is the sum of the squared band-passed image, for whichever view has less.
    """
    on_plane = _warp_pair(views, cameras, pair)
    if on_plane is None:
        return 0, 0
    a, b = on_plane.first, on_plane.second
    energies = float(np.vdot(a.squared, b.mask)), float(np.vdot(a.mask, b.squared))
    return float(np.vdot(a.image, b.image)) / math.sqrt(math.prod(energies) + 1), min(energies)


def _warp_pair(
    views: Sequence[ImageFeatures], cameras: Cameras, pair: tuple[int, int]
) -> _Plane | None:
    first, second = (cameras.rotations[index] for index in pair)
    if first[:, 2] @ second[:, 2] < -0.3:
        return None
    middle = _shortest_rotation(first[:, 2], first[:, 2] + second[:, 2]) @ first
    to_views = first.T @ middle, second.T @ middle
    height, width = views[pair[0]].band_pass.shape
    small = [cameras.lens_of(index).resized(width, height) for index in pair]
    plane = Camera(PLANE_PX, PLANE_PX, min(lens.camera.focal_px for lens in small))
    rays = plane.rays(_KNOTS)
    a, b = (
        _warp(views[index].band_pass, lens.project(rays @ relative.T))
        for index, lens, relative in zip(pair, small, to_views, strict=True)
    )
    return _Plane(plane, to_views, a, b)


def _shortest_rotation(start: Array, end: Array) -> Array:
    (a, b, c), (x, y, z) = start.tolist(), end.tolist()
    axis = b * z - c * y, c * x - a * z, a * y - b * x
    sine = math.hypot(*axis) + 1e-12
    return cv2.Rodrigues(np.multiply(axis, math.atan2(sine, start @ end) / sine))[0]


def _warp(band_pass: Array, knots_px: Array) -> _Warped:
    """Warp a thumbnail onto the plane, with padding for the largest shift."""
    inverse_map = cv2.resize(knots_px.astype(np.float32), None, fx=_KNOT_PX, fy=_KNOT_PX)
    x, y = cv2.split(inverse_map[_KNOT_PX:-_KNOT_PX, _KNOT_PX:-_KNOT_PX])
    image, mask = np.zeros((2, PLANE_PX + MAX_SHIFT_PX, PLANE_PX + MAX_SHIFT_PX), np.float32)
    # The band-pass filter leaves an artefact in the outermost pixels.
    mask[:PLANE_PX, :PLANE_PX] = within(band_pass, x, y, 0.5) > 0
    image[:PLANE_PX, :PLANE_PX] = sample(band_pass, x, y) * mask[:PLANE_PX, :PLANE_PX]
    return _Warped(image, mask, image**2)


def _correlate(a: _Warped, b: _Warped, reach: int) -> tuple[Array, Array]:
    """NCC and overlap in pixels for each shift of `b` (Padfield 2012, for zero means)."""
    dft_a, dft_b = (_Warped(*(cv2.dft(term) for term in terms)) for terms in (a, b))
    near = np.arange(-reach, reach + 1)

    def summed(of_a: Array, of_b: Array) -> Array:
        product = cv2.mulSpectrums(of_b, of_a, 0, conjB=True)
        sums = cv2.idft(product, flags=cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT)
        return np.take(sums[near], near, axis=1)

    overlap = summed(dft_a.mask, dft_b.mask).clip(0)
    blank = 0.02 * overlap + 1  # keeps two featureless images from correlating
    energy = (summed(dft_a.squared, dft_b.mask) + blank) * (
        summed(dft_a.mask, dft_b.squared) + blank
    )
    return summed(dft_a.image, dft_b.image) / np.sqrt(energy), overlap
