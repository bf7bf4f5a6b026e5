"""The shipped gesture detector on real clips and rendered heads, and its speed.

Its figures on people that it has not seen come from `headcue train gestures`.
"""

import math
import resource
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np

from headcue.bench.accuracy import Clip, gestures_in, load_clip
from headcue.bench.figures import Bench, Figure
from headcue.bench.scan import ScanHead
from headcue.bench.scenes import FPS, noisy
from headcue.config.settings import Settings, load_settings
from headcue.evaluation.labelled_files import labelled_files, read_labels
from headcue.evaluation.scoring import EARLY_S, LATE_S
from headcue.files.output import write_table
from headcue.formats.labels import Label
from headcue.formats.pose_table import read_pose_table
from headcue.messages.gesture import GestureEnded
from headcue.messages.topics import POSE_LANDMARKS
from headcue.nod.service import create
from headcue.offline.gestures import detect_gestures
from headcue.synthetic.person import RenderedHead, SyntheticPerson

RATES_HZ = (10, 15, 30, 60)
RENDERED_GESTURES = 100


def run(bench: Bench) -> Iterator[Figure]:
    cv2.setNumThreads(1)
    yield from _real(bench)
    yield from _speed(bench)
    heads = [SyntheticPerson(), ScanHead(bench.data("models3d/lee_perry_smith"))]
    yield _rendered_gestures(heads)
    yield from _rendered_calm(heads[1])


def _exact(gestures: Sequence[GestureEnded], labels: Sequence[Label]) -> bool:
    return len(gestures) == len(labels) and all(
        g.kind == x.kind and x.start_s - EARLY_S <= g.detected_s <= x.end_s + LATE_S
        for g, x in zip(gestures, labels, strict=True)
    )


def _nearest(times_s: Sequence[float], rate_hz: float) -> list[tuple[int, float]]:
    """The frames of a copy at another rate, as indices and new times."""
    new_s = np.arange(times_s[0], times_s[-1], 1 / rate_hz)
    indices = np.rint(np.interp(new_s, times_s, range(len(times_s)))).astype(int)
    return list(zip(indices.tolist(), new_s.tolist(), strict=True))


def _real(bench: Bench) -> Iterator[Figure]:
    right = {}
    for file in labelled_files(bench.data("videos/answers")):
        frames, times_s = load_clip(file.path)
        for hz in RATES_HZ:
            picked = _nearest(times_s, hz)
            clip = Clip([frames[i] for i, _ in picked], [t for _, t in picked])
            right[f"{file.name} {hz} Hz"] = _exact(gestures_in(clip), file.labels)
    for name in ("slow_nods", "slow_shakes"):
        poses = list(read_pose_table(bench.data(f"motion/{name}.csv")))
        labels = read_labels(bench.data(f"motion/{name}.labels.csv"))
        for hz in RATES_HZ:
            picked = _nearest([frame.time_s for frame in poses], hz)
            copy = (poses[i].model_copy(update={"time_s": t}) for i, t in picked)
            right[f"{name} {hz} Hz"] = _exact(list(detect_gestures(copy, Settings())), labels)
    wrong = ", ".join(name for name, exact in right.items() if not exact)
    name = f"Runs with the right events: {len(right) // len(RATES_HZ)} clips at 10 to 60 Hz each"
    yield Figure(name, sum(right.values()), at_least=len(right), beside=wrong)
    talkers = sorted(bench.data("videos/grid").glob("*.mpg"))
    count = sum(len(gestures_in(load_clip(path))) for path in talkers)
    yield Figure(f"Gestures in {len(talkers)} clips of people saying a sentence", count)


def _rendered_gestures(heads: Sequence[RenderedHead]) -> Figure:
    """Each starts 0.2 to 1 s after the face appears, from a pose and distance of its own."""
    rng, missed = np.random.default_rng(4), []
    for trial in range(RENDERED_GESTURES):
        shake = trial % 2
        size_deg = math.exp(rng.uniform(math.log(6 if shake else 2), math.log(40)))
        tempo_hz = math.exp(
            rng.uniform(math.log(0.5), math.log(min(6 - 2 * shake, 120 / size_deg)))
        )
        cycles = int(rng.integers(1 + shake, 2 + shake + round(tempo_hz)))
        start_s = rng.uniform(0.2, 1)
        label = Label("shake" if shake else "nod", start_s, start_s + cycles / tempo_hz)
        times_s = np.arange(0, label.end_s + 0.7, 1 / FPS)
        phase = 2 * np.pi * np.clip((times_s - start_s) * tempo_hz, 0, cycles)
        wave = np.sin(phase) if shake or rng.random() < 0.5 else 1 - np.cos(phase)
        angles_deg = np.tile(rng.uniform(-1, 1, 3) * (15, 8, 5), (len(times_s), 1))
        angles_deg[:, 1 - shake] += rng.choice([-1, 1]) * size_deg / 2 * wave
        head, place_mm = heads[trial // 2 % len(heads)], (0, 0, rng.uniform(500, 1000))
        clip = noisy(head.render(y, p, r, place_mm=place_mm) for y, p, r in angles_deg.tolist())
        if not _exact(gestures_in(clip), [label]):
            missed.append(f"{label.kind} {cycles} x {size_deg:.0f}° at {tempo_hz:.1f} Hz")
    found = 100 * (1 - len(missed) / RENDERED_GESTURES)
    name = "Rendered sinusoids, like the training simulator's, announced once and in time"
    return Figure(name, found, "%", at_least=98, beside="; ".join(missed))


def _rendered_calm(head: RenderedHead) -> Iterator[Figure]:
    """Twelve seconds are rendered, and played over and over to one unbroken track."""
    phases = np.linspace(0, 2 * np.pi, 12 * FPS, endpoint=False)
    for name, frames in (
        ("still", [head.render()] * len(phases)),
        ("slowly turning", (head.render(35 * math.sin(p), 12 * math.cos(p)) for p in phases)),
    ):
        looped = noisy(frames).frames * 50
        gestures = gestures_in(Clip(looped, [index / FPS for index in range(len(looped))]))
        yield Figure(f"Gestures in ten minutes of a {name} rendered head", len(gestures), at_most=0)


def _speed(bench: Bench) -> Iterator[Figure]:
    poses = list(read_pose_table(bench.data("nomco/F3_with_M5.csv")))
    for detector in ("learned", "dtw"):
        service = create(load_settings(flags={"nod.detector": detector}))
        began_s = time.process_time()
        for frame in poses:
            service.handle(POSE_LANDMARKS, frame)
        frame_ms = 1000 * (time.process_time() - began_s) / len(poses)
        yield Figure(f"CPU a frame for the service, {detector}", frame_ms, "ms", at_most=0.1)
    faces = cycle(face for frame in poses for face in frame.faces)
    rows = ((i / FPS, f.yaw_deg, f.pitch_deg) for i, f in enumerate(islice(faces, 3600 * FPS)))
    write_table(bench.scratch / "hour.csv", ("time_s", "yaw_deg", "pitch_deg"), rows)
    hour_s = _command_cpu_s(bench.scratch / "hour.csv")
    yield Figure("CPU for `headcue detect` on a one-hour table", hour_s, "s", at_most=3)


def _command_cpu_s(table: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "headcue", "detect", table, "-o", table.with_stem("events")]
    subprocess.run([str(word) for word in command], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
