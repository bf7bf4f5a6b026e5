"""How large, how quick and in which direction a gesture was."""

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from headcue.messages.gesture import Direction
from headcue.motion.swings import Swing, swings

DIRECTIONS: tuple[tuple[Direction, Direction], ...] = (("down", "up"), ("left", "right"))
"""Of a rising and of a falling angle, about the axis of each kind."""
FULL_SWING_SHARE = 0.7
"""A first or last swing under this share of its neighbour runs between rest and one side, as in a
shake, and so is no half cycle."""
SPEED_WINDOW_S = 0.16
"""Speed is averaged over this long at most. Longer is steadier, and blunts a jerk."""
SLOW_SWING_S = 0.4
"""The slower a gesture's swings are than this, the more of its beginning a detector overlooks."""


class Kinematics(NamedTuple):
    """As in `GestureEnded`."""

    cycles: float = 1
    amplitude_deg: float = 0.0
    peak_speed_deg_s: float | None = None
    frequency_hz: float | None = None
    first_direction: Direction | None = None


def measure(angles_deg: Sequence[float], axis: int, rate_hz: float) -> Kinematics:
    """`angles_deg` are about the gesture's own axis, and sampled at `rate_hz`."""
    if not (found := swings(angles_deg)):
        return Kinematics()
    half_period = _half_period(angles_deg, found)
    return Kinematics(
        cycles=max(len(found) // 2, 1),
        amplitude_deg=max(swing.size_deg for swing in found),
        peak_speed_deg_s=rate_hz * _peak_step_deg(angles_deg, half_period, rate_hz),
        frequency_hz=rate_hz / (2 * half_period),
        first_direction=DIRECTIONS[axis][angles_deg[found[0].stop] < angles_deg[found[0].start]],
    )


def path_deg(steps_deg: Iterable[float]) -> list[float]:
    return list(accumulate(steps_deg, initial=0.0))


def overlooked(steps_deg: Iterable[float], rate_hz: float) -> int:
    """How many samples of a gesture may lie beside these, which a detector has marked."""
    longest = max((swing.stop - swing.start for swing in swings(path_deg(steps_deg))), default=0)
    return max(round(3 * (longest - SLOW_SWING_S * rate_hz)), 0)


def _peak_step_deg(angles_deg: Sequence[float], half_period: float, rate_hz: float) -> float:
    """One step is mostly jitter, so this is a mean over half a swing, scaled to a sine's peak."""
    width = max(round(min(half_period / 2, SPEED_WINDOW_S * rate_hz)), 1)
    moves_deg = (abs(b - a) for a, b in zip(angles_deg, angles_deg[width:], strict=False))
    phase = math.pi / 2 * min(width / half_period, 1)
    return max(moves_deg) / width * phase / math.sin(phase)


def _half_period(angles_deg: Sequence[float], found: Sequence[Swing]) -> float:
    """In samples, between the middles of swings: the head is quick there, so they are sharp."""
    full = list(found)
    for end, neighbour in ((0, 1), (-1, -2)):
        if len(full) > 1 and full[end].size_deg < FULL_SWING_SHARE * full[neighbour].size_deg:
            del full[end]
    if len(full) == 1:
        return full[0].stop - full[0].start + 1  # a swing's slowest samples count as rest
    return (_middle(angles_deg, full[-1]) - _middle(angles_deg, full[0])) / (len(full) - 1)


def _middle(angles_deg: Sequence[float], swing: Swing) -> float:
    """The mean time of the swing's steps, weighted by their size."""
    steps = {i + 0.5: abs(angles_deg[i + 1] - angles_deg[i]) for i in range(*swing[1:])}
    total_deg = sum(steps.values())
    return sum(at * step for at, step in steps.items()) / total_deg if total_deg else swing.start
