"""Training clips cut from recorded motion, at other tempos and sizes and through other cameras."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from headcue.arrays import Array
from headcue.errors import UserError
from headcue.evaluation.recordings import Stretch
from headcue.files.table import read_table
from headcue.nod.learned import RATE_HZ
from headcue.nod.velocity import KINDS
from headcue.training.gestures.clips import (
    CLIP_S,
    OTHER,
    TIMES_S,
    Clip,
    Span,
    camera,
    filmed,
    log_uniform,
    resampled,
)  # fmt: skip

TEMPO_FACTOR = 1.35
SIZE_FACTOR = 1.5
"""Clips are up to this much quicker, slower, larger or smaller than they were recorded."""
UPSIDE_DOWN_SHARE = 0.2
SMOOTHING_SAMPLES = 1.7
"""The SD of the blur that takes a coarse tracker's steps out. More also takes out quick nods."""

_GYROSCOPE_COLUMNS = ("gyro_z_dps", "gyro_y_dps")
_GYROSCOPE_HZ = 28.0
"""The recordings are at 26 and 30 Hz, which is well within `TEMPO_FACTOR` of this."""


class Conversations:
    """Labelled motion."""

    def __init__(self, stretches: Sequence[Stretch]) -> None:
        self._angles_deg, self._spans = [], []
        for stretch in stretches:
            steps_deg = stretch.resampled(RATE_HZ).steps_deg[:, :2]
            self._angles_deg.append(np.cumsum(np.vstack([np.zeros(2), steps_deg]), axis=0))
            axes = [KINDS.index(x.kind) if x.kind in KINDS else OTHER for x in stretch.labels]
            times_s = np.reshape([(x.start_s, x.end_s) for x in stretch.labels], (-1, 2))
            self._spans.append((np.array(axes), times_s - stretch.samples[0, 0]))
        lengths = np.array([len(angles_deg) for angles_deg in self._angles_deg])
        self._shares = lengths / lengths.sum()
        labelled = {axis for axes, _ in self._spans for axis in axes.tolist()}
        # A corpus labelled for nods alone does not show that its people never shake their heads.
        self._unknown_axis = next((axis for axis in (0, 1) if axis not in labelled), None)

    def clip(self, rng: Generator, refilmed: bool) -> Clip:
        """As its own tracker saw it or, if `refilmed`, smoothed and seen by another."""
        index = rng.choice(len(self._shares), p=self._shares)
        recorded_deg, (axes, times_s) = self._angles_deg[index], self._spans[index]
        tempo = log_uniform(rng, 1 / TEMPO_FACTOR, TEMPO_FACTOR)
        start_s = rng.uniform(0, max(len(recorded_deg) / RATE_HZ - CLIP_S * tempo, 0))
        # The nearest samples, since interpolation would blur the tracker's own texture.
        nearest = np.rint((start_s + TIMES_S * tempo) * RATE_HZ).astype(int)
        angles_deg = recorded_deg[nearest.clip(max=len(recorded_deg) - 1)]
        signs = np.where(rng.random(2) < (UPSIDE_DOWN_SHARE, 0.5), -1, 1)
        angles_deg = angles_deg * signs * log_uniform(rng, 1 / SIZE_FACTOR, SIZE_FACTOR)
        if refilmed:
            smooth_deg = gaussian_filter1d(angles_deg, SMOOTHING_SAMPLES, axis=0)
            rate_hz, jitter_deg = camera(rng)
            size = max(rng.uniform(1, 1.6), 4 * jitter_deg)
            angles_deg = filmed(rng, TIMES_S, smooth_deg * size, rate_hz, jitter_deg)
        times_s = (times_s - start_s) / tempo
        inside = (times_s[:, 1] > -1) & (times_s[:, 0] < CLIP_S)
        spans = [Span(a, s, e) for a, (s, e) in zip(axes[inside], times_s[inside], strict=True)]
        return Clip(angles_deg, spans, self._unknown_axis)


class Gyroscope:
    """Real, clean motion with one label a file, in the layout of ST's headphone recordings.

    It teaches only what is no gesture: `walk` and `stationary` hold none, `nod` holds no shake
    among its turns, and `shake` no nod.
    """

    def __init__(self, folder: Path) -> None:
        self._files: list[tuple[Array, int | None]] = []
        for path in sorted(folder.rglob("*.csv")):
            activity = path.stem.rstrip("0123456789")
            if activity in (*KINDS, "walk", "stationary"):
                rows = read_table(path, _GYROSCOPE_COLUMNS)
                speeds = [[row.number(column) for column in _GYROSCOPE_COLUMNS] for row in rows]
                axis = KINDS.index(activity) if activity in KINDS else None
                if speeds:
                    self._files.append((np.cumsum(speeds, axis=0) / _GYROSCOPE_HZ, axis))
        if not self._files:
            raise UserError(f"{folder} has no nod.csv, shake.csv or walk.csv. Check the path.")

    def clip(self, rng: Generator) -> Clip:
        angles_deg, axis = self._files[rng.integers(len(self._files))]
        times_s = np.arange(len(angles_deg)) / _GYROSCOPE_HZ
        tempo = log_uniform(rng, 0.85, 1.15)
        start_s = rng.uniform(0, max(times_s[-1] - CLIP_S * tempo, 0))
        angles_deg = resampled(start_s + TIMES_S * tempo, times_s, angles_deg)
        angles_deg *= rng.choice([-1, 1], 2) * log_uniform(
            rng, 0.3 if axis is not None else 0.7, 1.2
        )
        return Clip(filmed(rng, TIMES_S, angles_deg, *camera(rng)), unknown_axis=axis)
