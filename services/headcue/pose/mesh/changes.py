"""Where a picture has changed in a way that could be a new face."""

from typing import NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.face.networks.detector import Box

SAMPLES_ACROSS = 64
CHANGE_LEVELS = 20
DARK_CHANGE_SHARE = 0.12
"""A sample has changed if a colour differs this much: in the dark, this share of the lightest."""
MIN_BLOCKS = 2
"""Of 2 x 2 changed samples. A face of 40 px in VGA makes six, and a swaying outline none."""
HEAD_REACH = 0.8
BODY_REACH = 1.7
"""In face sizes, to each side. On a followed person's body, only what looks like skin counts."""
SKIN_HUE = 0.06
"""How far a colour's shares of red, green and blue may be from the followed face's."""
BORDER_SAMPLES = 4


class Thumbnail(NamedTuple):
    samples: Array
    stride: int
    followed: list[Box]


def make_thumbnail(image: Array, followed: list[Box]) -> Thumbnail:
    stride = max(1, max(image.shape[:2]) // SAMPLES_ACROSS)
    return Thumbnail(image[::stride, ::stride].astype(np.int16), stride, followed)


def changed_region(then: Thumbnail, now: Thumbnail) -> Box | None:
    """A square around every change that the followed people do not explain."""
    samples, stride = now.samples, now.stride
    threshold = min(CHANGE_LEVELS, max(6, DARK_CHANGE_SHARE * samples.max()))
    differs = np.abs(samples - then.samples) > threshold
    changed = differs[..., 0] | differs[..., 1] | differs[..., 2]

    def span(centre_px: float, before_px: float, after_px: float) -> slice:
        first, last = (round(at / stride) for at in (centre_px - before_px, centre_px + after_px))
        return slice(max(first, 0), max(last + 1, 0))

    for u, v, size, _, _ in (*then.followed, *now.followed):
        head = HEAD_REACH * size
        changed[span(v, head, head), span(u, head, head)] = False
    for u, v, size, _, _ in now.followed:
        skin = samples[span(v, size / 5, size / 5), span(u, size / 5, size / 5)].sum((0, 1))
        body = (span(v, 0, stride * len(samples)), span(u, BODY_REACH * size, BODY_REACH * size))
        changed[body] &= np.abs(_hue(samples[body]) - _hue(skin)).sum(-1) < 2 * SKIN_HUE
    pairs = changed[1:] & changed[:-1]
    rows, columns = np.nonzero(pairs[:, 1:] & pairs[:, :-1])
    if len(rows) < MIN_BLOCKS:
        return None
    u_px, v_px = (stride * float(at.min() + at.max() + 1) / 2 for at in (columns, rows))
    return Box(u_px, v_px, stride * float(max(np.ptp(rows), np.ptp(columns)) + 2 * BORDER_SAMPLES))


def _hue(colours: Array) -> Array:
    return np.asarray(colours / (colours.sum(-1, keepdims=True) + 1))
