"""What a frame costs an engine, beside FaceMesh on the same frames."""

import math
from collections.abc import Callable, Iterator

from headcue.bench import scenes
from headcue.bench.accuracy import Clip, Run, load_biwi, load_clip
from headcue.bench.facemesh import FaceMeshPeer
from headcue.bench.figures import Bench, Figure
from headcue.bench.scan import ScanHead

CONVERSATION = ("grid/*.mpg", "other/listener.mp4", "other/pexels.mp4")
MOTION = ("answers/*.mp4", "other/d*.mp4", "intel/*.mkv", "intel/*detection-*male.gif")
SEVERAL = ("other/two_standing.mp4", "intel/*walking*.gif", "intel/classroom.gif")
MAX_FRAMES = 300
TIMES = 3
"""How many times cheaper an engine should be on every clip."""


def times_cheaper(
    bench: Bench,
    peer: FaceMeshPeer,
    follow: Callable[[Clip], Run],
    repeats: int,
    in_conversation: float = TIMES,
) -> Iterator[Figure]:
    """Finding the face is included. The two take turns, and each one's cheapest run counts."""
    for name, clip, times in _clips(bench, in_conversation):
        runs = [(follow(clip), peer.run(clip.frames)) for _ in range(repeats)]
        ours, theirs = (min(one.cpu_ms for one in side) for side in zip(*runs, strict=True))
        found = " and ".join(f"{one.found_share:.0%}" for one in runs[0])
        beside = f"{ours:.2f} ms and {theirs:.2f} ms; a face in {found} of {len(clip.frames)}"
        yield Figure(f"Times cheaper: {name}", theirs / ours, "×", None, times, beside)


def _clips(bench: Bench, in_conversation: float) -> Iterator[tuple[str, Clip, float]]:
    """Each with how many times cheaper it should be."""
    for patterns, times in ((CONVERSATION, in_conversation), (MOTION, TIMES), (SEVERAL, TIMES)):
        paths = {path for pattern in patterns for path in bench.data("videos").glob(pattern)}
        for path in sorted(paths):
            yield f"{path.parent.name}/{path.stem}", load_clip(path, MAX_FRAMES), times
    yield "BIWI sequence 19, inpainted", load_biwi(bench)[0], TIMES
    head = ScanHead(bench.data("models3d/lee_perry_smith"))
    yield "rendered scan, large turns", scenes.acted(head, _turning, seconds=8)[0], TIMES


def _turning(time_s: float) -> tuple[float, float, float]:
    return 50 * math.sin(1.6 * time_s), 25 * math.sin(2.3 * time_s), 12 * math.sin(time_s)
