"""Change detection: where an image has changed in a way that could be a new face."""

import math
from typing import NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.face.networks.detector import Box

SAMPLES_ACROSS = 64
"""Of the thumbnail. The smallest face that can be found spans four samples."""
CHANGE_FACTOR = 1.25
"""A sample has changed if a channel differs by this times the root of the image's highest level.
Like shot noise, that falls in the dark: from 20 levels at full brightness to 7 at an eighth."""


class Thumbnail(NamedTuple):
    samples: Array
    stride: int
    tracked: list[Box]


def make_thumbnail(image: Array, tracked: list[Box]) -> Thumbnail:
    stride = max(1, max(image.shape[:2]) // SAMPLES_ACROSS)
    return Thumbnail(image[::stride, ::stride].astype(np.int16), stride, tracked)


def changed_region(then: Thumbnail, now: Thumbnail) -> Box | None:
    """A square around every change that lies outside the tracked heads."""
    samples, stride = now.samples, now.stride
    differs = np.abs(samples - then.samples) > CHANGE_FACTOR * math.sqrt(samples.max())
    changed = differs[..., 0] | differs[..., 1] | differs[..., 2]  # quicker than any()

    def span(centre_px: float, reach_px: float) -> slice:
        first, last = (round(at / stride) for at in (centre_px - reach_px, centre_px + reach_px))
        return slice(max(first, 0), max(last + 1, 0))

    for box in (*then.tracked, *now.tracked):
        changed[span(box.v_px, box.size_px), span(box.u_px, box.size_px)] = False
    # Only blocks of 2 x 2 changed samples count: a swaying outline or noise makes none.
    pairs = changed[1:] & changed[:-1]
    rows, columns = np.nonzero(pairs[:, 1:] & pairs[:, :-1])
    if not len(rows):
        return None
    u_px, v_px = (stride * float(at.min() + at.max() + 1) / 2 for at in (columns, rows))
    return Box(u_px, v_px, stride * float(max(np.ptp(rows), np.ptp(columns)) + 2))
