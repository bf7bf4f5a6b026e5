"""What a frame costs the default engine, beside FaceMesh on the same frames."""

import math
from collections.abc import Iterator

import cv2

from headcue.bench import scenes
from headcue.bench.accuracy import Clip, load_biwi, load_clip, run_default_engine
from headcue.bench.facemesh import FaceMeshPeer
from headcue.bench.figures import Bench, Figure
from headcue.bench.scan import ScanHead

CONVERSATION = ("grid/*.mpg", "other/listener.mp4", "other/pexels.mp4")
MOTION = ("answers/*.mp4", "other/d*.mp4", "intel/*.mkv", "intel/*detection-*male.gif")
SEVERAL = ("other/two_standing.mp4", "intel/*walking*.gif", "intel/classroom.gif")
MAX_FRAMES = 300
REPEATS = 3
"""The two take turns, and each one's cheapest run counts."""


def run(bench: Bench) -> Iterator[Figure]:
    cv2.setNumThreads(1)
    with FaceMeshPeer(bench) as peer:
        for name, clip, times in clips(bench):
            runs = [(run_default_engine(clip), peer.run(clip.frames)) for _ in range(REPEATS)]
            ours, theirs = (min(one.cpu_ms for one in side) for side in zip(*runs, strict=True))
            found = " and ".join(f"{one.found_share:.0%}" for one in runs[0])
            beside = f"{ours:.2f} ms and {theirs:.2f} ms; a face in {found} of {len(clip.frames)}"
            yield Figure(f"Times cheaper: {name}", theirs / ours, "×", None, times, beside)


def clips(bench: Bench) -> Iterator[tuple[str, Clip, float]]:
    """Each with how many times cheaper it should be."""
    for patterns, times in ((CONVERSATION, 5), (MOTION, 3), (SEVERAL, 3)):
        paths = {path for pattern in patterns for path in bench.data("videos").glob(pattern)}
        for path in sorted(paths):
            yield f"{path.parent.name}/{path.stem}", load_clip(path, MAX_FRAMES), times
    yield "BIWI sequence 19, inpainted", load_biwi(bench)[0], 3
    head = ScanHead(bench.data("models3d/lee_perry_smith"))
    yield "rendered scan, large turns", scenes.acted(head, _turning, seconds=8)[0], 3


def _turning(time_s: float) -> tuple[float, float, float]:
    return 50 * math.sin(1.6 * time_s), 25 * math.sin(2.3 * time_s), 12 * math.sin(time_s)
