"""What tells an answer from other movement of the head: the inputs of the answer model."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from headcue.messages.gesture import Gesture, GestureKind
from headcue.motion.glitches import Sample
from headcue.motion.swings import swings

AXES: dict[GestureKind, tuple[int, int]] = {"nod": (1, 2), "shake": (2, 1)}
"""The places in a `Sample` of each gesture's own axis, and of the other's."""
LEAST_SWINGS: dict[GestureKind, int] = {"nod": 2, "shake": 3}
"""There and back is a nod. Aside and back is only a glance, so a shake takes a third swing."""

LEAD_SHARE = 0.5
"""Detectors place a gesture's start late, and a slow gesture's later. So it is measured from
earlier, by this share of the time from that start to its announcement."""
CLEAR_DEG = 5.5
"""From this size on, being larger adds nothing but speed."""
FEEDBACK_DEG = 4.2
"""A listener's feedback stays below this, and hardly any answer does."""
MAX_COUPLING = 0.35
"""Necks turn about slanted axes. Motion about the other two axes that keeps in step with the
gesture belongs to it, up to this share."""
CONTEXT_S, STRIDE_S = 3.0, 0.2
"""How much of the motion before a gesture counts, and the length of the steps that it is measured
in, which keeps out jitter."""
USUAL_DEG_S, USUAL_STRIDES = 3.5, 1.5
"""That motion is averaged with a few strides at a talker's speed, which is all that there is for a
face that has just appeared."""
FLOOR_DEG, FLOOR_DEG_S, JITTER_DEG_S = 1.0, 1.0, 3.0
"""Added before a logarithm is taken, so that values well below them are all alike."""


class Features(NamedTuple):
    """All but the first are logarithms. The first four speak for an answer, the others against."""

    largest: float
    """The largest swing in degrees, up to `FEEDBACK_DEG`."""
    size: float
    """What the swings that make the gesture all reach, up to `CLEAR_DEG`."""
    repetition: float
    """The same for one swing more, with no limit."""
    speed: float
    """The RMS speed about the gesture's axis."""
    off_axis: float
    """The RMS speed about the other two."""
    before: float
    """The mean speed about those two before the gesture."""


def onset_s(gesture: Gesture) -> float:
    return gesture.start_s - LEAD_SHARE * max(gesture.detected_s - gesture.start_s, 0)


def speed_before(samples: Sequence[Sample], gesture: Gesture) -> float:
    """The feature `before`. The gesture's own axis is left out, so an earlier answer is no harm."""
    across, until_s = AXES[gesture.kind][1], onset_s(gesture)
    newest = min(bisect_left(samples, (until_s,)), len(samples) - 1)
    last, logs = samples[newest], []
    for sample in reversed(samples[bisect_left(samples, (until_s - CONTEXT_S,)) : newest]):
        if (step_s := last[0] - sample[0]) >= STRIDE_S:
            moved_deg = math.hypot(last[across] - sample[across], last[3] - sample[3])
            logs.append(math.log(moved_deg / step_s + FLOOR_DEG_S))
            last = sample
    usual = USUAL_STRIDES * math.log(USUAL_DEG_S + FLOOR_DEG_S)
    return (sum(logs) + usual) / (len(logs) + USUAL_STRIDES)


def measure(samples: Sequence[Sample], kind: GestureKind, before: float) -> Features | None:
    """`samples` run from the gesture's onset to the present. None while they hold too few swings
    to be that gesture."""
    (along, across), count = AXES[kind], LEAST_SWINGS[kind]
    sizes_deg = [swing.size_deg for swing in swings([sample[along] for sample in samples])]
    if len(sizes_deg) < count:
        return None
    own = other = with_across = with_tilt = 0.0  # integrals of products of speeds
    for old, new in pairwise(samples):
        step_s, turn = new[0] - old[0], new[along] - old[along]
        aside, tilt = new[across] - old[across], new[3] - old[3]
        own += turn * turn / step_s
        other += (aside * aside + tilt * tilt) / step_s
        with_across += turn * aside / step_s
        with_tilt += turn * tilt / step_s
    slope = math.hypot(with_across, with_tilt) / own  # by least squares
    coupling = min(slope, MAX_COUPLING)
    residual = max(other - coupling * (2 * slope - coupling) * own, 0.0)
    length_s = samples[-1][0] - samples[0][0]
    return Features(
        largest=min(max(sizes_deg), FEEDBACK_DEG),
        size=math.log(min(_sustained_deg(sizes_deg, count), CLEAR_DEG) + FLOOR_DEG),
        repetition=math.log(_sustained_deg(sizes_deg, count + 1) + FLOOR_DEG),
        speed=math.log(math.sqrt(own / length_s) + FLOOR_DEG_S),
        off_axis=math.log(math.sqrt(residual / length_s) + JITTER_DEG_S),
        before=before,
    )


def _sustained_deg(sizes_deg: list[float], count: int) -> float:
    """The size that `count` swings in a row all reach."""
    runs = range(len(sizes_deg) - count + 1)
    return max((min(sizes_deg[first : first + count]) for first in runs), default=0.0)
