"""Stitching, beside OpenCV's stitcher, and the live service."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from headcue.bench.figures import Bench, Figure
from headcue.bench.live_sweep import looking_around, publish
from headcue.bench.sweeps import Webcam, errors_deg, placed_in, read_rotations, write_sweep
from headcue.errors import UserError
from headcue.geometry.camera import Camera
from headcue.messages.camera import Frame
from headcue.panorama.live.collector import Collector
from headcue.panorama.live.store import Store
from headcue.synthetic.room import Room

VGA = Camera.with_hfov(640, 480, 60)
GRID = [(39.0 * (column - 3.5), tilt) for tilt in (-30.0, 0.0, 30.0) for column in range(8)]
CIRCLE = [(36.0 * column, tilt) for tilt in (-15.0, 15.0) for column in range(10)]
PEER_TIMEOUT_S = 300
DEFAULT_CONFIDENCE, LOWER_CONFIDENCE = 1.0, 0.6
"""OpenCV's threshold for keeping a view. Lowering it is the usual remedy for dropped views."""

_METER = """
import resource, subprocess, sys
code = subprocess.call(sys.argv[2:], timeout=float(sys.argv[1]))
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss)
sys.exit(code)
"""  # a child's peak memory starts from its parent's, so the parent has to be small


class Measurement(NamedTuple):
    printed: str
    cpu_s: float
    peak_mb: float


def run(bench: Bench) -> Iterator[Figure]:
    for name, median_deg, worst_deg in (("tiled_room", 0.02, 0.06), ("bare_walls", 0.08, 1.5)):
        folder = bench.data(f"sweeps/{name}")
        truth = read_rotations(bench.data(f"sweeps/{name}.truth.csv"))
        share = 0.25 if name == "tiled_room" else None
        yield from _sweep(bench, name, folder, truth, (median_deg, worst_deg), share)

    street = Room.from_photo(bench.data("rooms/german_town_street.jpg"))
    for name, webcam, aims, share in (
        ("street", Webcam(street, VGA), GRID, 0.5),
        ("generated room", Webcam(Room.generated(1), VGA), GRID, 0.5),
        ("street, full circle, barrel lens", Webcam(street, VGA, barrel=0.1), CIRCLE, None),
    ):
        truth = write_sweep(bench.scratch / name, webcam, aims)
        yield from _sweep(bench, name, bench.scratch / name, truth, (None, None), share)

    report, ours = _stitch(bench, bench.data("photos/phone_lobby"))
    yield Figure("phone_lobby: placed", len(placed_in(report)), at_least=75)
    beside = f"{ours.cpu_s:.1f} s of CPU"
    yield Figure("phone_lobby: peak memory", ours.peak_mb, "MB", at_most=1500, beside=beside)
    for name, count in (("apartment", 12), ("adobe_shanghai", 28), ("weir", 3)):
        report, ours = _stitch(bench, bench.data(f"photos/{name}"))
        peer, lower = _opencv(bench, bench.data(f"photos/{name}"))
        beside = f"in {ours.cpu_s:.1f} s; {_kept(peer, lower)}"
        yield Figure(f"{name}: placed", len(placed_in(report)), at_least=count, beside=beside)

    yield from _live(bench, "tiled room", "abandoned_tiled_room", 0.3)
    yield from _live(bench, "bare walls", "lebombo", None)


def _sweep(
    bench: Bench,
    name: str,
    folder: Path,
    truth: dict[str, Any],
    targets_deg: tuple[float | None, float | None],
    cpu_share: float | None,
) -> Iterator[Figure]:
    report, ours = _stitch(bench, folder)
    peer, lower = _opencv(bench, folder)
    errors = errors_deg(placed_in(report), truth)
    beside = _kept(peer, lower)
    yield Figure(f"{name}: placed", len(errors), at_least=len(truth), beside=beside)
    yield Figure(f"{name}: median error", float(np.median(errors)), "°", at_most=targets_deg[0])
    yield Figure(f"{name}: worst error", errors.max(), "°", at_most=targets_deg[1])
    beside = f"{ours.cpu_s:.2f} s and {ours.peak_mb:.0f} MB; "
    beside += f"OpenCV {peer.cpu_s:.2f} s and {peer.peak_mb:.0f} MB"
    ratio = ours.cpu_s / peer.cpu_s
    yield Figure(f"{name}: CPU beside OpenCV's", ratio, "×", at_most=cpu_share, beside=beside)

    # OpenCV's stitcher takes no angles, so this is the comparison on equal input.
    photos = bench.scratch / f"{name} without angles"
    shutil.copytree(folder, photos, ignore=shutil.ignore_patterns("angles.csv"))
    report, ours = _stitch(bench, photos)
    errors = errors_deg(placed_in(report), truth)
    beside = f"errors {np.median(errors):.3f}° median, {errors.max():.3f}° worst; "
    beside += f"{ours.cpu_s:.2f} s and {ours.peak_mb:.0f} MB"
    yield Figure(f"{name}, without angles: placed", len(errors), beside=beside)


def _live(bench: Bench, name: str, room: str, worst_deg: float | None) -> Iterator[Figure]:
    """The service's own collector, with the preview drawn after every snapshot."""
    webcam = Webcam(Room.from_photo(bench.data(f"rooms/{room}.jpg")), VGA)
    store = Store(bench.scratch / room)
    collector = Collector(store)
    rotations, taken, costs_ms = {}, [], []
    for _, message, rotation in publish(webcam, looking_around, seconds=24):
        if isinstance(message, Frame) and rotation is not None:
            rotations[message.time_s] = rotation
        started_s = time.process_time()
        if collector.push(message) and (preview := collector.preview(message.stamp)):
            costs_ms.append(1000 * (time.process_time() - started_s))
            taken.append(rotations[preview[0].time_s])
    assert collector.sweep and store.folder  # noqa: PT018
    truth = dict(zip((snapshot.file for snapshot in store.snapshots), taken, strict=True))
    first, last = np.mean(costs_ms[:10]), np.mean(costs_ms[-10:])
    beside = f"{len(taken)} snapshots; first ten {first:.0f} ms, last ten {last:.0f} ms"
    yield Figure(f"live, {name}: a snapshot", float(np.mean(costs_ms)), "ms", 50, beside=beside)
    delay_ms = 1000 * collector.sweep.delay.mean_s
    yield Figure(f"live, {name}: delay found", delay_ms, "ms", beside="80 ms in truth")
    live = errors_deg(dict(zip(truth, collector.sweep.rotations, strict=True)), truth)
    yield Figure(f"live, {name}: worst error while collecting", live.max(), "°", worst_deg)
    saved = errors_deg(placed_in(_stitch(bench, store.folder)[0]), truth)
    yield Figure(f"live, {name}: worst error once saved", saved.max(), "°", worst_deg)


def _stitch(bench: Bench, folder: Path) -> tuple[dict[str, Any], Measurement]:
    measured = _measure("headcue", "stitch", folder, "-o", bench.scratch / "ours.jpg")
    return json.loads((bench.scratch / "ours.json").read_bytes()), measured


def _opencv(bench: Bench, folder: Path) -> list[Measurement]:
    """At its default confidence threshold, and at the lower one."""
    output = bench.scratch / "opencv.jpg"
    return [
        _measure("headcue.bench.opencv_stitcher", folder, output, str(confidence))
        for confidence in (DEFAULT_CONFIDENCE, LOWER_CONFIDENCE)
    ]


def _kept(default: Measurement, lower: Measurement) -> str:
    return (
        f"OpenCV keeps {default.printed} in {default.cpu_s:.1f} s, and at a confidence of "
        f"{LOWER_CONFIDENCE} {lower.printed} in {lower.cpu_s:.1f} s"
    )


def _measure(*arguments: str | Path) -> Measurement:
    """A whole Python process, from its start to its end."""
    command = [sys.executable, "-c", _METER, str(PEER_TIMEOUT_S), sys.executable, "-m", *arguments]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    result = subprocess.run(command, capture_output=True, text=True, env=environment)
    if result.returncode:
        raise UserError(f"{arguments[0]} failed: {result.stderr.strip().splitlines()[-1:]}")
    *printed, cpu_s, peak = result.stdout.split()
    return Measurement(
        " ".join(printed), float(cpu_s), int(peak) / (1e6 if sys.platform == "darwin" else 1e3)
    )
