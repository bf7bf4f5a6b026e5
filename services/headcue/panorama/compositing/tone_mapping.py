"""Tone mapping: applying a gain to a photo while preserving its highlights."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.panorama.compositing.grid import Grid
from headcue.panorama.compositing.warping import WarpedImage

LOWEST_KNEE = 110
"""Below this level a gain is applied as it is."""
DIM, BRIGHT, SATURATED = 150, 225, 250
"""Levels of a pixel's darkest channel. The highlight fill ramps up from the first to the second."""
FILL_SIGMA_PX = 3.0
"""In the thumbnail. The width of the transition from a bright surface to its saturated part."""

_LEVELS = np.arange(256.0)[:, None, None]


class ToneMap(NamedTuple):
    curve: Array
    """A look-up table for the three colours."""
    highlight_fill: Array | None
    """At the thumbnail's size: levels to add where the photo is saturated."""

    def apply(self, image: Array) -> Array:
        mapped = cv2.LUT(image, self.curve)
        if self.highlight_fill is None:
            return mapped
        ramp = ((_LEVELS.ravel() - DIM) / (BRIGHT - DIM)).clip(0, 1) * 255
        reach = cv2.LUT(_darkest_colour(image), ramp.astype(np.uint8))
        highlight_fill = cv2.multiply(
            cv2.resize(self.highlight_fill, reach.shape[::-1]), reach, scale=1 / 255
        )
        return cv2.add(mapped, cv2.cvtColor(highlight_fill, cv2.COLOR_GRAY2BGR))


def tone_maps_for(
    thumbnails: Sequence[Array], warped_images: Sequence[WarpedImage], gains: Array, grid: Grid
) -> list[ToneMap]:
    """Darkening would turn a saturated window grey, so it is filled to the level in other
    photos."""
    brightest = np.zeros((grid.rows, grid.columns), np.float32)
    view_counts = np.zeros(brightest.shape, np.int16)
    darkest = [_darkest_colour(warped.colour) * (warped.centrality > 0) for warped in warped_images]
    for warped, level, gain in zip(warped_images, darkest, gains, strict=True):
        cells = grid.cells(warped.box)
        brightest[cells] = np.maximum(brightest[cells], level * gain.mean())
        view_counts[cells] += warped.centrality > 0

    tone_maps = []
    for thumbnail, warped, level, gain in zip(
        thumbnails, warped_images, darkest, gains, strict=True
    ):
        cells = grid.cells(warped.box)
        elsewhere = brightest[cells][(level >= SATURATED) & (view_counts[cells] > 1)]
        missing = min(np.median(elsewhere), 255) - 255 * gain.mean() if len(elsewhere) else 0
        highlight_fill = (
            cv2.convertScaleAbs(missing * _saturated_share(thumbnail)) if missing > 2 else None
        )
        tone_maps.append(
            ToneMap(_curve(gain, white=float(np.percentile(thumbnail, 99.8))), highlight_fill)
        )
    return tone_maps


def _curve(gain: Array, white: float) -> Array:
    """The gain, with a soft shoulder if it would take the photo's `white` past 255."""
    knee = (2 * 255 - gain * white).clip(LOWEST_KNEE, 254)
    start = knee / gain
    run = np.maximum(white - start, 1)
    slope, along = gain * run / (255 - knee), ((_LEVELS - start) / run).clip(0, 1)
    bent = knee + (255 - knee) * along * slope / (1 + (slope - 1) * along)
    bends = (start < _LEVELS) & (gain * white > 255)
    return np.asarray(cv2.convertScaleAbs(np.where(bends, bent, _LEVELS * gain)))


def _saturated_share(thumbnail: Array) -> Array:
    """The saturated share of the bright pixels nearby: 1 up to a window's frame, gradual on a
    wall."""
    level = _darkest_colour(thumbnail)
    saturated, bright = (
        cv2.GaussianBlur((level >= least).astype(np.float32), (0, 0), FILL_SIGMA_PX)
        for least in (SATURATED, BRIGHT)
    )
    return np.asarray(saturated / (bright + 0.01))


def _darkest_colour(image: Array) -> Array:
    return functools.reduce(cv2.min, cv2.split(image))
