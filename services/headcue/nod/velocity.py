"""A head's motion at a fixed rate, and its smoothed velocity."""

import numpy as np

from headcue.arrays import Array, optional_kernel
from headcue.messages.gesture import GestureKind

KINDS: tuple[GestureKind, ...] = ("nod", "shake")
"""In the order of the axes that they turn about: ear to ear, then neck to crown."""

SLOPE_TAPS = 9
"""The paper's n. A longer filter is steadier, later, and blind to quicker nods."""

_EARLY_S = 0.002
"""A pose this close before a sample's time gives that sample, which absorbs rounded times."""


class Resampler:
    """One head's turning, sampled at `rate_hz` from its first pose on."""

    def __init__(self, rate_hz: float, first: Array) -> None:
        """`first` is a `Sample`."""
        self.rate_hz = rate_hz
        self.first_s = float(first[0])
        self.count = 0
        self._last = np.array(first, np.float64)
        self._reached_deg = self._last[1:].copy()

    def push(self, samples: Array) -> tuple[Array, Array]:
        """Take (n, 4) `Sample`s in rising time. Gives the (m, 3) degrees turned in each new step,
        and (m,) the row that completed the step."""
        steps_deg, rows = _resample(
            samples, self._last, self._reached_deg, self.first_s, self.rate_hz, self.count
        )
        self.count += len(rows)
        return steps_deg, rows

    def time_s(self, sample: int) -> float:
        """When a sample ends. Sample -1 is the first pose."""
        return self.first_s + (sample + 1) / self.rate_hz


@optional_kernel()
def _resample(
    samples: Array, last: Array, reached_deg: Array, first_s: float, rate_hz: float, count: int
) -> tuple[Array, Array]:
    """Linear interpolation. `reached_deg` is where the last step ended."""
    room = int((samples[-1, 0] - first_s) * rate_hz) - count + 2
    steps_deg, rows = np.empty((room, 3)), np.empty(room, np.int64)
    made = 0
    for row in range(len(samples)):
        time_s = samples[row, 0]
        while True:
            due_s = first_s + (count + made + 1) / rate_hz
            if due_s > time_s + _EARLY_S:
                break
            share = min((due_s - last[0]) / (time_s - last[0]), 1.0)
            for axis in range(3):
                angle_deg = last[axis + 1] + share * (samples[row, axis + 1] - last[axis + 1])
                steps_deg[made, axis] = angle_deg - reached_deg[axis]
                reached_deg[axis] = angle_deg
            rows[made] = row
            made += 1
        last[:] = samples[row]
    return steps_deg[:made], rows[:made]


@optional_kernel()
def slopes(steps_deg: Array, recent_deg: Array) -> Array:
    """The Savitzky-Golay derivative in degrees a sample (Wall et al. 2017, eq. 3).

    `steps_deg` is (n,), and `recent_deg` (SLOPE_TAPS,) carries the latest angles between calls.
    Each value is the slope at the middle of the window that ends with that sample.
    """
    half = SLOPE_TAPS // 2
    h = half * (half + 1) * SLOPE_TAPS / 3
    result = np.empty(len(steps_deg))
    for sample in range(len(steps_deg)):
        for tap in range(SLOPE_TAPS - 1):
            recent_deg[tap] = recent_deg[tap + 1]
        recent_deg[-1] += steps_deg[sample]
        total = 0.0
        for tap in range(1, half + 1):
            total += tap * (recent_deg[half + tap] - recent_deg[half - tap])
        result[sample] = total / h
    return result
