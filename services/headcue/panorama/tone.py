"""Applying a gain to a photo without harming its highlights."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.panorama.canvas import Grid
from headcue.panorama.layer import Layer

LOWEST_KNEE = 110
"""Below this level a gain is applied as it is."""
DIM, BRIGHT, BURNT = 150, 225, 250
"""Levels of a pixel's darkest colour. A glow reaches none that is dim, and all that are bright."""
GLOW_SIGMA_PX = 3.0
"""In the thumbnail. How gradually a bright surface goes over into its burnt-out part."""

_LEVELS = np.arange(256.0)[:, None, None]


class Tone(NamedTuple):
    curve: Array
    """A look-up table for the three colours."""
    glow: Array | None
    """At the thumbnail's size: levels to add where the photo is burnt out."""

    def apply(self, image: Array) -> Array:
        toned = cv2.LUT(image, self.curve)
        if self.glow is None:
            return toned
        ramp = ((_LEVELS.ravel() - DIM) / (BRIGHT - DIM)).clip(0, 1) * 255
        reach = cv2.LUT(_darkest_colour(image), ramp.astype(np.uint8))
        glow = cv2.multiply(cv2.resize(self.glow, reach.shape[::-1]), reach, scale=1 / 255)
        return cv2.add(toned, cv2.cvtColor(glow, cv2.COLOR_GRAY2BGR))


def tones_for(
    thumbnails: Sequence[Array], layers: Sequence[Layer], gains: Array, grid: Grid
) -> list[Tone]:
    """Darkening would turn a burnt-out window grey, so it gets what other photos show there."""
    brightest = np.zeros((grid.rows, grid.columns), np.float32)
    witnesses = np.zeros(brightest.shape, np.int16)
    darkest = [_darkest_colour(layer.colour) * (layer.depth > 0) for layer in layers]
    for layer, level, gain in zip(layers, darkest, gains, strict=True):
        cells = grid.cells(layer.box)
        brightest[cells] = np.maximum(brightest[cells], level * gain.mean())
        witnesses[cells] += layer.depth > 0

    tones = []
    for thumbnail, layer, level, gain in zip(thumbnails, layers, darkest, gains, strict=True):
        cells = grid.cells(layer.box)
        elsewhere = brightest[cells][(level >= BURNT) & (witnesses[cells] > 1)]
        missing = min(np.median(elsewhere), 255) - 255 * gain.mean() if len(elsewhere) else 0
        glow = cv2.convertScaleAbs(missing * _burnt_share(thumbnail)) if missing > 2 else None
        tones.append(Tone(_curve(gain, white=float(np.percentile(thumbnail, 99.8))), glow))
    return tones


def _curve(gain: Array, white: float) -> Array:
    """The gain, bent off near the top if it would take the photo's `white` past 255."""
    knee = (2 * 255 - gain * white).clip(LOWEST_KNEE, 254)
    start = knee / gain
    run = np.maximum(white - start, 1)
    slope, along = gain * run / (255 - knee), ((_LEVELS - start) / run).clip(0, 1)
    bent = knee + (255 - knee) * along * slope / (1 + (slope - 1) * along)
    bends = (start < _LEVELS) & (gain * white > 255)
    return np.asarray(cv2.convertScaleAbs(np.where(bends, bent, _LEVELS * gain)))


def _burnt_share(thumbnail: Array) -> Array:
    """Of the bright pixels nearby: 1 right up to a window's frame, and gradual on a wall."""
    level = _darkest_colour(thumbnail)
    burnt, bright = (
        cv2.GaussianBlur((level >= least).astype(np.float32), (0, 0), GLOW_SIGMA_PX)
        for least in (BURNT, BRIGHT)
    )
    return np.asarray(burnt / (bright + 0.01))


def _darkest_colour(image: Array) -> Array:
    return functools.reduce(cv2.min, cv2.split(image))
