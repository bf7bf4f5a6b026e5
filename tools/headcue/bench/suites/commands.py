"""The offline commands as a user runs them, start-up included, on small and large inputs."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from headcue.bench.figures import Bench, Figure
from headcue.bench.live_stack import FULL_HD_PX, HEADCUE, SCENE_S, VGA_PX, film


def run(bench: Bench) -> Iterator[Figure]:
    table = bench.scratch / "out.csv"
    clips = {
        f"{SCENE_S:g} s of VGA at 30 Hz, one face": film(bench, [1], VGA_PX, 30),
        f"{SCENE_S:g} s of 1080p at 60 Hz, four faces": film(bench, [4], FULL_HD_PX, 60),
    }
    for command in ("pose", "pose --engine tracker", "detect"):
        _timed(command, "so that the kernels are compiled", next(iter(clips.values())), table)
        for what, clip in clips.items():
            yield _timed(command, what, clip, table)
    yield _timed("detect", "a conversation's pose table", bench.data("nomco/F1_with_F4.csv"), table)
    yield _timed("score", "every NOMCO conversation", bench.data("nomco"))
    yield _timed("annotate", "the same", bench.data("nomco"), bench.scratch / "annotated")
    for name in ("apartment", "phone_lobby"):
        yield _timed("stitch", name, bench.data(f"photos/{name}"), bench.scratch / f"{name}.jpg")


def _timed(command: str, what: str, source: Path, output: Path | None = None) -> Figure:
    words = [*HEADCUE, *command.split(), str(source), *(["-o", str(output)] if output else [])]
    before = os.times()
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
    _, _, user_s, system_s, elapsed_s = (b - a for a, b in zip(before, os.times(), strict=True))
    cpu = f"{user_s + system_s:.1f} s of CPU"
    return Figure(f"`headcue {command}`: {what}", elapsed_s, "s", beside=cpu)
