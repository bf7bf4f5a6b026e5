"""Half an hour of the default stack, with faces coming and going."""

from collections.abc import Iterator, Sequence

import numpy as np

from headcue.bench.figures import Bench, Figure
from headcue.bench.live_stack import VGA_PX, Interval, LiveStack, by_process, film

FACES = (1, 0, 2, 4, 1, 3)
"""A scene of five seconds for each, so that every minute holds the same."""
MINUTES = 30
COMPARED = 5
"""The minutes after the first this many, in which memory settles, are compared with the last."""
FLAT_MB = 5.0
FLAT_MS = 1.0


def run(bench: Bench) -> Iterator[Figure]:
    with LiveStack(bench, film(bench, FACES, VGA_PX, 30)) as stack:
        stack.seconds_to_pose(stack.started)
        pids = {beat.pid for beat in stack.beats.values()}
        minutes = [stack.measure(60) for _ in range(MINUTES)]
        restarted = len(pids - {beat.pid for beat in stack.beats.values()})
    early, late = minutes[COMPARED : 2 * COMPARED], minutes[-COMPARED:]
    growth = {name: _mb(late, name) - _mb(early, name) for name in late[0].heap_mb}
    yield Figure(
        "Growth of memory", sum(growth.values()), "MB", FLAT_MB, None, by_process(growth, 1)
    )
    totals = [sum(minute.heap_mb.values()) for minute in minutes]
    course = ", ".join(f"{total:.0f}" for total in totals[COMPARED - 1 :: COMPARED])
    yield Figure("Memory at the end", totals[-1], "MB", beside=f"every five minutes: {course}")
    early_ms, late_ms = _median_ms(early), _median_ms(late)
    from_to = f"from {early_ms:.1f} to {late_ms:.1f} ms"
    yield Figure("Growth of the median delay", late_ms - early_ms, "ms", FLAT_MS, beside=from_to)
    early_cpu, late_cpu = (np.mean([sum(m.cpu_percent.values()) for m in s]) for s in (early, late))
    from_to = f"from {early_cpu:.1f} to {late_cpu:.1f}"
    yield Figure("Growth of CPU", float(late_cpu - early_cpu), "% of a core", beside=from_to)
    yield Figure("Services restarted", restarted, at_most=0)
    poses = f"{sum(len(minute.delays_ms) for minute in minutes)} poses"
    yield Figure("Frames dropped", sum(minute.dropped for minute in minutes), beside=poses)


def _mb(intervals: Sequence[Interval], name: str) -> float:
    return float(np.mean([interval.heap_mb[name] for interval in intervals]))


def _median_ms(intervals: Sequence[Interval]) -> float:
    return float(np.median(np.concatenate([interval.delays_ms for interval in intervals])))
