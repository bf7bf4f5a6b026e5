"""`headcue annotate` as a whole process, beside a script that runs FaceMesh on the same file."""

import itertools
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

from headcue.arrays import Array
from headcue.bench.figures import Bench, Figure
from headcue.errors import UserError
from headcue.files.output import write_table
from headcue.formats.pose_table import read_pose_table
from headcue.media.video import read_video
from headcue.messages.pose import FACE_COLUMNS

FPS = 30
_PEER = Path(__file__).parents[1] / "facemesh_script.py"
# A child's peak memory starts at its parent's, so a small process stands in between.
_STOPWATCH = """
import resource, subprocess, sys, time
began = time.monotonic()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.monotonic() - began, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""
_DECODE = """
import av, sys
for frame in av.open(sys.argv[1]).decode(video=0):
    frame.to_ndarray(format="bgr24")
"""


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.cpu_s:.1f} s of CPU, {self.wall_s:.1f} s in all, {self.peak_mb:.0f} MB"


def run(bench: Bench) -> Iterator[Figure]:
    if bench.facemesh_python is None:
        raise UserError("This suite compares with FaceMesh. Give --facemesh-python.")
    yield from _videos(bench)
    yield from _tables(bench)


def _videos(bench: Bench) -> Iterator[Figure]:
    short = bench.scratch / "short" / "yes.mkv"
    short.parent.mkdir()
    shutil.copy(bench.data("videos/intel/yes.mkv"), short)
    _annotate(short)  # compiles the kernels, once for each installation
    yield from _race(bench, "VGA, 2 s", short)[1]
    clip = _encoded(bench, "d6.mp4", (640, 480), frames=900, megabits_s=1)
    usual, long = _repeated(clip, 2), _repeated(clip, 20)
    costs = []
    for name, video, rounds in (("VGA, 1 min", usual, 3), ("VGA, 10 min", long, 1)):
        cost, figures = _race(bench, name, video, rounds, at_least=2)
        costs.append(cost)
        yield from figures
    yield from _growth("Video", *costs)
    yield _repeatability("Video", usual)
    for name, size, frames, megabits_s, times in (
        ("1080p, 1 min", (1920, 1080), 150, 8, 12),
        ("4K, 20 s", (3840, 2160), 60, 30, 10),
    ):
        clip = _encoded(bench, "listener.mp4", size, frames, megabits_s)
        yield from _race(bench, name, _repeated(clip, times))[1]
    yield _beside_decoding(_repeated(bench.scratch / "1080.mp4", 60))


def _beside_decoding(video: Path) -> Figure:
    ours, decoding = _annotate(video), _cost(sys.executable, "-c", _DECODE, video)
    ratio, beside = ours.cpu_s / decoding.cpu_s, f"{ours}; decoding {decoding}"
    return Figure("1080p, 5 min: CPU over only decoding to BGR", ratio, "x", 1.3, None, beside)


def _race(
    bench: Bench, name: str, video: Path, rounds: int = 1, at_least: float | None = None
) -> tuple[Cost, list[Figure]]:
    """The two take turns, and each is given its median."""
    peer_command = (bench.facemesh_python, "-I", _PEER, video)
    turns = [(_annotate(video), _cost(*peer_command)) for _ in range(rounds)]
    ours, peer = (Cost(*medians) for medians in np.median(turns, axis=0).tolist())
    began_s = time.process_time()
    frames = sum(bool(picture.image.size) for picture in read_video(video))
    share = (time.process_time() - began_s) / ours.cpu_s
    beside = f"{ours}; FaceMesh {peer}"
    return ours, [
        Figure(f"{name}: faster by CPU", peer.cpu_s / ours.cpu_s, "x", None, at_least, beside),
        Figure(f"{name}: faster by the clock", peer.wall_s / ours.wall_s, "x", None, at_least),
        Figure(f"{name}: decoding's share of CPU", 100 * share, "%", beside=f"{frames} frames"),
    ]


def _tables(bench: Bench) -> Iterator[Figure]:
    """With every column of `headcue pose`, and real conversations' motion at 30 Hz."""
    source = min(p for p in bench.data("nomco").glob("*.csv") if ".labels" not in p.name)
    cells = [
        [getattr(poses.faces[0], name) if poses.faces else None for name in FACE_COLUMNS]
        for poses in read_pose_table(source)
    ]
    tables = []
    for hours in (1, 10):
        tables.append(bench.scratch / f"{hours} h" / "poses.csv")
        frames = enumerate(itertools.islice(itertools.cycle(cells), hours * 3600 * FPS))
        rows = ([frame, frame / FPS, "p01.mp4", *face] for frame, face in frames)
        write_table(tables[-1], ("frame", "time_s", "file", *FACE_COLUMNS), rows)
    usual, long = map(_annotate, tables)
    yield Figure("One-hour pose table: CPU", usual.cpu_s, "s", at_most=3, beside=str(usual))
    yield from _growth("Table", usual, long)
    yield _repeatability("Table", tables[0])


def _growth(name: str, usual: Cost, long: Cost) -> Iterator[Figure]:
    name = f"{name} ten times as long"
    yield Figure(f"{name}: CPU", long.cpu_s / usual.cpu_s, "x", at_most=10, beside=str(long))
    yield Figure(f"{name}: memory", long.peak_mb / usual.peak_mb, "x", at_most=1.1)


def _repeatability(name: str, source: Path) -> Figure:
    def results() -> set[tuple[Path, bytes]]:
        return {(p, p.read_bytes()) for p in (source.parent / "out").rglob("*") if p.is_file()}

    before = results()
    _annotate(source)
    differing = len(before - results())
    return Figure(
        f"{name}, run again: files that differ", differing, "", 0, None, f"of {len(before)}"
    )


def _annotate(source: Path) -> Cost:
    shutil.rmtree(source.parent / "out", ignore_errors=True)
    folder = source.parent
    # -E, or PYTHONDONTWRITEBYTECODE would have a checkout compiled anew at every start.
    return _cost(sys.executable, "-E", "-m", "headcue", "annotate", folder, "-o", folder / "out")


def _cost(*command: object) -> Cost:
    watched = [sys.executable, "-S", "-c", _STOPWATCH, *map(str, command)]
    result = subprocess.run(watched, capture_output=True, text=True)
    if result.returncode:
        raise UserError(f"`{' '.join(map(str, command))}` failed. Run it to see why.")
    return Cost(*map(float, result.stdout.split()))


def _encoded(bench: Bench, name: str, size: tuple[int, int], frames: int, megabits_s: int) -> Path:
    """A real clip as H.264 of this size, at a camera's bit rate."""
    path, (width, height) = bench.scratch / f"{size[1]}.mp4", size
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", FPS, {"preset": "veryfast"})
        assert isinstance(stream, av.VideoStream)
        codec = stream.cctx
        codec.width, codec.height, codec.bit_rate = width, height, megabits_s * 10**6
        for picture in itertools.islice(read_video(bench.data(f"videos/other/{name}")), frames):
            scale = height / picture.image.shape[0]
            scaled = cv2.resize(picture.image, None, fx=scale, fy=scale)
            side = (width - scaled.shape[1]) // 2
            image: Array = cv2.copyMakeBorder(scaled, 0, 0, side, side, cv2.BORDER_REPLICATE)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode())
    return path


def _repeated(clip: Path, times: int) -> Path:
    """In a folder of its own."""
    path = clip.with_name(f"{clip.stem} x {times}") / clip.name
    path.parent.mkdir()
    with av.open(str(path), "w") as container:
        for turn in range(times):
            with av.open(str(clip)) as source:
                if turn == 0:
                    stream = container.add_stream_from_template(source.streams.video[0])
                offset = turn * (source.streams.video[0].duration or 0)
                for packet in source.demux():
                    if packet.pts is not None and packet.dts is not None:
                        packet.pts, packet.dts = packet.pts + offset, packet.dts + offset
                        packet.stream = stream
                        container.mux(packet)
    return path
