"""A training example, and what a camera and a pose engine do to true motion."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from headcue.arrays import Array
from headcue.nod.learned import RATE_HZ

SAMPLES = 256
CLIP_S = SAMPLES / RATE_HZ
TIMES_S = np.arange(SAMPLES + 1) / RATE_HZ
OTHER = 2
"""In place of an axis: a labelled movement that is neither a nod nor a shake."""


class Span(NamedTuple):
    axis: int
    start_s: float
    end_s: float
    sure_s: float | None = None
    """For simulated gestures: from when on they differ from a mere look or turn."""


@dataclass
class Clip:
    """It starts as a face does that has just appeared."""

    angles_deg: Array
    """(SAMPLES + 1, 2) about the axes of nodding and shaking."""
    spans: list[Span] = field(default_factory=list)
    unknown_axis: int | None = None
    """Gestures about this axis may be present without labels."""


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def resampled(at_s: Array, times_s: Array, angles_deg: Array) -> Array:
    return np.stack([np.interp(at_s, times_s, column) for column in angles_deg.T], axis=1)


def filmed(
    rng: Generator, times_s: Array, angles_deg: Array, rate_hz: float, jitter_deg: float
) -> Array:
    """True (n, 2) angles as the detector would get them, at `TIMES_S`."""
    frames_s = np.arange(0, CLIP_S + 0.2, 1 / rate_hz)
    if rng.random() < 0.2:  # dropped frames, as under load
        frames_s = frames_s[rng.random(len(frames_s)) > rng.uniform(0, 0.01 * min(rate_hz, 30))]
    seen_deg = resampled(frames_s, times_s, angles_deg)
    if rate_hz > 25 and rng.random() < 0.15:  # a video whose frame rate was raised by repeating
        filmed_hz = rng.choice([24, 25, 30] if rate_hz > 30 else [15, 24, 25])
        seen_deg = resampled(np.floor(frames_s * filmed_hz) / filmed_hz, times_s, angles_deg)
    memory = rng.uniform(0, 0.8) * (rng.random() < 0.4) * min(rate_hz / 30, 1)
    noise = lfilter([np.sqrt(1 - memory)], [1, -memory], rng.normal(size=seen_deg.shape), axis=0)
    seen_deg += noise * jitter_deg * rng.uniform(0.6, 1.1, 2)
    if rng.random() < 0.15:  # the engine finds its feet again: a step, or one stray frame
        for frame in rng.integers(len(frames_s), size=rng.integers(1, 4)):
            size_deg = rng.normal(size=2) * log_uniform(rng, 0.3, 6)
            stray = rate_hz > 20 and rng.random() < 0.5
            seen_deg[frame : frame + 1 if stray else None] += size_deg
    if rng.random() < 0.1:  # a table saved with few decimals
        step_deg = min(log_uniform(rng, 0.1, 1), max(3 * jitter_deg, 0.1))
        seen_deg = np.round(seen_deg / step_deg) * step_deg
    return resampled(TIMES_S, frames_s, seen_deg)


def camera(rng: Generator) -> tuple[float, float]:
    """A frame rate in Hz, and the SD of a pose engine's jitter in degrees."""
    rate_hz = rng.choice([10, 12, 15, 20, 25, 30, 60], p=[0.12, 0.03, 0.1, 0.05, 0.2, 0.4, 0.1])
    jitter_deg = log_uniform(rng, 0.01, 0.15) if rng.random() < 0.6 else rng.uniform(0.15, 0.9)
    return float(rate_hz), jitter_deg
