"""Poses at any times become turns about the head's own axes, at a fixed rate."""

import math

import numpy as np

from headcue.arrays import Array, kernel
from headcue.messages.gesture import GestureKind

KINDS: tuple[GestureKind, ...] = ("nod", "shake")
"""In the order of the axes that they turn about: ear to ear, then neck to crown."""

SLOPE_TAPS = 9
"""The paper's n. A longer filter is steadier, later, and blind to quicker nods."""

_EARLY_S = 0.002
"""A pose this close before a sample's time gives that sample, which absorbs rounded times."""

Pose = tuple[float, float, float, float]
"""time_s, yaw_deg, pitch_deg, roll_deg."""


class Resampler:
    """One head's turning, sampled at `rate_hz` from its first pose on."""

    def __init__(self, rate_hz: float, first_pose: Array) -> None:
        """`first_pose` is time_s, yaw_deg, pitch_deg, roll_deg."""
        self.rate_hz = rate_hz
        self.first_s = float(first_pose[0])
        self.count = 0
        self._pose = np.array(first_pose, np.float64)
        self._owed_deg = np.zeros(2)

    def push(self, poses: Array) -> tuple[Array, Array]:
        """Take (n, 4) poses in rising time. Gives (m, 2) degrees turned in each new sample,
        down and to the left, and (m,) the row of the pose that completed the sample."""
        steps_deg, rows = _resample(
            poses, self._pose, self._owed_deg, self.first_s, self.rate_hz, self.count
        )
        self.count += len(rows)
        return steps_deg, rows

    def time_s(self, sample: int) -> float:
        """When a sample ends. Sample -1 is the first pose."""
        return self.first_s + (sample + 1) / self.rate_hz


@kernel
def _resample(
    poses: Array, last: Array, owed_deg: Array, first_s: float, rate_hz: float, count: int
) -> tuple[Array, Array]:
    room = int((poses[-1, 0] - first_s) * rate_hz) - count + 2
    steps_deg, rows = np.empty((room, 2)), np.empty(room, np.int64)
    made = 0
    for row in range(len(poses)):
        time_s = poses[row, 0]
        yaw = (poses[row, 1] - last[1] + 180) % 360 - 180
        pitch = (poses[row, 2] - last[2] + 180) % 360 - 180
        roll = (poses[row, 3] - last[3] + 180) % 360 - 180
        # The body rates of R = Rz(yaw) Ry(pitch) Rx(roll), half way between the two poses.
        level = yaw * math.cos(math.radians(last[2] + pitch / 2))
        tilt = math.radians(last[3] + roll / 2)
        down = pitch * math.cos(tilt) + level * math.sin(tilt)
        left = level * math.cos(tilt) - pitch * math.sin(tilt)
        used = 0.0
        while True:
            due_s = first_s + (count + made + 1) / rate_hz
            if due_s > time_s + _EARLY_S:
                break
            share = min((due_s - last[0]) / (time_s - last[0]), 1.0)
            steps_deg[made, 0] = owed_deg[0] + (share - used) * down
            steps_deg[made, 1] = owed_deg[1] + (share - used) * left
            rows[made] = row
            owed_deg[:] = 0
            used = share
            made += 1
        owed_deg[0] += (1 - used) * down
        owed_deg[1] += (1 - used) * left
        last[:] = poses[row]
    return steps_deg[:made], rows[:made]


@kernel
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
