"""The whole default stack: delay, CPU, memory, start-up and recovery. Run it on a quiet machine."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from headcue.bench.figures import Bench, Figure
from headcue.bench.live_stack import (
    FULL_HD_PX,
    HEADCUE,
    VGA_PX,
    LiveStack,
    bare_loop,
    by_process,
    film,
)

SETTLING_S = 5
MEASURING_S = 20
STARTS = 3


def run(bench: Bench) -> Iterator[Figure]:
    yield Figure("Load of the machine before", os.getloadavg()[0])
    usual = film(bench, [1], VGA_PX, 30)
    with LiveStack(bench, usual) as stack:
        with bare_loop(bench, usual) as peer:
            yield from _steady(stack, "VGA, 30 Hz, one face", True, (peer, 0.75))
        recovery_s = {name: stack.seconds_to_recover(name) for name in list(stack.beats)}
    worst_s, each = max(recovery_s.values()), by_process(recovery_s, 1)
    yield Figure("`kill -9` to the service back and poses flowing", worst_s, "s", 3, beside=each)
    yield from _starts(bench, usual)
    large = film(bench, [1], FULL_HD_PX, 30)
    with LiveStack(bench, large) as stack, bare_loop(bench, large) as peer:
        yield from _steady(stack, "1080p, 30 Hz, one face", False, (peer, 0.9))
    for name, faces, size_px, fps in (
        ("VGA, 30 Hz, four faces", 4, VGA_PX, 30),
        ("1080p, 60 Hz, one face", 1, FULL_HD_PX, 60),
        ("1080p, 60 Hz, four faces", 4, FULL_HD_PX, 60),
    ):
        with LiveStack(bench, film(bench, [faces], size_px, fps)) as stack:
            yield from _steady(stack, name, with_targets=False)


def _steady(
    stack: LiveStack,
    name: str,
    with_targets: bool,
    peer: tuple[Callable[[], list[float]], float] | None = None,
) -> Iterator[Figure]:
    """`peer` is from `bare_loop`, and the target for the ratio of CPU to it."""

    def figure(what: str, value: float, unit: str, target: float, beside: str = "") -> Figure:
        return Figure(
            f"{name}: {what}", value, unit, target if with_targets else None, None, beside
        )

    stack.seconds_to_pose(stack.started)
    stack.measure(SETTLING_S)
    before = len(peer[0]()) if peer else 0
    interval = stack.measure(MEASURING_S)
    if peer:  # frame for frame, since on a busy machine either may fall behind
        peer_s = peer[0]()[before - 1 :]
        bare_ms = 1000 * (peer_s[-1] - peer_s[0]) / (len(peer_s) - 1)
        own_ms = 10 * sum(interval.cpu_percent.values()) * MEASURING_S / len(interval.delays_ms)
        ratio = own_ms / bare_ms
        beside = f"{own_ms:.1f} ms a frame against {bare_ms:.1f}, over {len(peer_s) - 1} frames"
        yield Figure(f"{name}: CPU against a bare FaceMesh loop", ratio, "×", peer[1], None, beside)
    median_ms, slowest_ms = np.percentile(interval.delays_ms, [50, 99])
    cpu, pss = interval.cpu_percent, interval.pss_mb
    yield figure(
        "frame arrival to pose, median", median_ms, "ms", 5, f"{interval.faces:.1f} faces seen"
    )
    yield figure("frame arrival to pose, 99th percentile", slowest_ms, "ms", 20)
    yield figure("frames dropped", interval.dropped, "", 0, f"{len(interval.delays_ms)} poses")
    yield figure("CPU", sum(cpu.values()), "% of a core", 20, by_process(cpu, 1))
    yield figure("memory (PSS)", sum(pss.values()), "MB", 350, by_process(pss))


def _starts(bench: Bench, clip: Path) -> Iterator[Figure]:
    def to_first_pose_s(variables: dict[str, str]) -> float:
        with LiveStack(bench, clip, variables) as stack:
            return stack.seconds_to_pose(stack.started)

    def help_s() -> float:
        began_s = time.monotonic()
        subprocess.run([*HEADCUE, "--help"], check=True, stdout=subprocess.DEVNULL)
        return time.monotonic() - began_s

    warm_s = statistics.median(to_first_pose_s({}) for _ in range(STARTS))
    yield Figure("`headcue run` to the first pose, warm", warm_s, "s", 3)
    cold_s = to_first_pose_s({"NUMBA_CACHE_DIR": str(bench.scratch / "kernels")})
    yield Figure("`headcue run` to the first pose, with no compiled kernels", cold_s, "s")
    yield Figure("`headcue --help`", statistics.median(help_s() for _ in range(STARTS)), "s", 0.3)
