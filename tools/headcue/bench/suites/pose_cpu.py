"""What a frame costs the default engine."""

from collections.abc import Iterator

import cv2
import numpy as np

from headcue.bench import scenes
from headcue.bench.accuracy import Clip, load_clip, run_default_engine
from headcue.bench.cost import MAX_FRAMES, times_cheaper
from headcue.bench.crowds import empty_rooms, talkers
from headcue.bench.facemesh import FaceMeshPeer
from headcue.bench.figures import Bench, Figure
from headcue.bench.scan import ScanHead
from headcue.pose import PoseEstimator

REPEATS = 2


def run(bench: Bench) -> Iterator[Figure]:
    cv2.setNumThreads(1)
    with FaceMeshPeer(bench) as peer:
        yield from _talkers(bench, peer)
        yield from _nodding(bench, peer)
        yield from _nine_faces(bench, peer)
        yield from times_cheaper(bench, peer, run_default_engine, REPEATS, in_conversation=5)
    yield from _empty_room(bench)


def _ratios(peer: FaceMeshPeer, clip: Clip, max_faces: int = 1) -> tuple[float, float]:
    """How many times cheaper than FaceMesh, with our first frame and without it."""
    runs = [(run_default_engine(clip), peer.run(clip.frames, max_faces)) for _ in range(REPEATS)]
    ours, theirs = (min(side, key=lambda one: one.cpu_ms) for side in zip(*runs, strict=True))
    later_ms = (ours.cpu_ms * len(clip.frames) - ours.first_ms) / (len(clip.frames) - 1)
    return theirs.cpu_ms / ours.cpu_ms, theirs.cpu_ms / later_ms


def _median_and_least(
    bench: Bench, peer: FaceMeshPeer, title: str, names: list[str], targets: tuple[float, float]
) -> Iterator[Figure]:
    ratios = np.array([_ratios(peer, load_clip(bench.data(name), MAX_FRAMES)) for name in names])
    title, worst = f"Times cheaper: {len(names)} {title}", names[ratios[:, 0].argmin()]
    (median, later), (least, later_least) = np.median(ratios, 0), ratios.min(0)
    yield Figure(f"{title}, median", median, "×", None, targets[0], f"{later:.1f} after frame 1")
    below = int((ratios[:, 0] < targets[1]).sum())
    beside = f"{later_least:.1f} after frame 1; {below} below the target; {worst}"
    yield Figure(f"{title}, least", least, "×", None, targets[1], beside)


def _talkers(bench: Bench, peer: FaceMeshPeer) -> Iterator[Figure]:
    yield from _median_and_least(bench, peer, "talkers", talkers(bench, held_out=True), (5, 3))


def _nodding(bench: Bench, peer: FaceMeshPeer) -> Iterator[Figure]:
    paths = sorted(bench.data("videos").glob("*answers/*.mp4"))
    names = [str(path.relative_to(bench.data_dir)) for path in paths]
    yield from _median_and_least(bench, peer, "filmed answers", names, (3, 3))
    scan = ScanHead(bench.data("models3d/lee_perry_smith"))
    for size_deg, rate_hz in ((20, 2), (30, 3)):
        ratio, later = _ratios(peer, scenes.acted(scan, scenes.nodding(size_deg, rate_hz), 5)[0])
        title = f"Times cheaper: the scan nods by {size_deg}° at {rate_hz} Hz without a pause"
        yield Figure(title, ratio, "×", None, 3, f"{later:.1f} after frame 1")


def _nine_faces(bench: Bench, peer: FaceMeshPeer) -> Iterator[Figure]:
    """Crops that follow a face, which is thus large enough for FaceMesh's detector."""
    count = 60
    crops = (name for name in talkers(bench, held_out=True) if "/lrs" in name)
    clips = [load_clip(bench.data(name), count) for name in crops]
    clips = [clip for clip in clips if len(clip.frames) == count][:9]
    frames = [
        np.vstack([np.hstack(tiles[row : row + 3]) for row in (0, 3, 6)])
        for tiles in zip(*(clip.frames for clip in clips), strict=True)
    ]
    clip, estimator = Clip(frames, clips[0].times_s), PoseEstimator()
    ratio, later = _ratios(peer, clip, max_faces=9)
    ours = np.mean([len(estimator.process(*frame)) for frame in zip(*clip, strict=True)])
    beside = f"{later:.1f} after frame 1; {ours:.1f} and {peer.faces_a_frame:.1f} faces a frame"
    yield Figure("Times cheaper: nine talkers at once", ratio, "×", None, 4, beside)


def _empty_room(bench: Bench) -> Iterator[Figure]:
    seconds = 12
    for width, height in ((640, 480), (1920, 1080), (3840, 2160)):
        noisy = scenes.noisy([next(empty_rooms(bench, width, height))] * 5).frames
        times_s = (np.arange(seconds * scenes.FPS) / scenes.FPS).tolist()
        one = run_default_engine(Clip(noisy * (len(times_s) // len(noisy)), times_s))
        share = (one.cpu_ms * len(times_s) - one.first_ms) / seconds / 10
        beside = f"the first frame takes {one.first_ms:.0f} ms"
        yield Figure(f"An empty room at {width} x {height}, of a core", share, "%", beside=beside)
