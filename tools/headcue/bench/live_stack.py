"""`headcue run` under measurement, as an outside subscriber sees it. Needs Linux's /proc."""

import itertools
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Self

import av
import cv2
import numpy as np

from headcue.arrays import Array
from headcue.bench.figures import Bench
from headcue.bench.ports import free_bus, free_ports
from headcue.client import Client
from headcue.errors import UserError
from headcue.media.video import read_video
from headcue.messages.status import Heartbeat
from headcue.messages.topics import CAMERA_FRAME, HEARTBEAT, POSE_LANDMARKS

HEADCUE = [sys.executable, "-m", "headcue"]
PATIENCE_S = 300
SPEAKERS = ("bbaf2n", "brbk7n", "lbax4n", "lrwp9a")
SPEAKER_FPS = 25
SCENE_S = 5.0
VGA_PX, FULL_HD_PX = (640, 480), (1920, 1080)


def film(bench: Bench, counts: Sequence[int], size_px: tuple[int, int], fps: int) -> Path:
    """An H.264 clip of people talking, with a scene for each of `counts`: that many faces."""
    clips = [
        [picture.image for picture in read_video(bench.data(f"videos/grid/{name}.mpg"))]
        for name in SPEAKERS[: max(counts)]
    ]
    width, height = size_px
    path = bench.scratch / f"{'-'.join(map(str, counts))}-{height}p{fps}.mp4"
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", fps, {"preset": "veryfast"})
        stream.width, stream.height = size_px
        for count, index in itertools.product(counts, range(round(SCENE_S * fps))):
            canvas = np.full((height, width, 3), 110, np.uint8)
            side = 2 if max(counts) > 1 else 1
            across, down = width // side, height // side
            for place, clip in enumerate(clips[:count]):
                there_and_back = [*clip, *clip[::-1]]
                image = there_and_back[index * SPEAKER_FPS // fps % len(there_and_back)]
                tile = cv2.resize(image, (down * 4 // 3, down))
                left, top = place % 2 * across, place // 2 * down
                canvas[top : top + down, left : left + tile.shape[1]] = tile
            container.mux(stream.encode(av.VideoFrame.from_ndarray(canvas, "bgr24")))
        container.mux(stream.encode())
    return path


class Interval(NamedTuple):
    """What happened in a stretch of time. The dictionaries are by process."""

    delays_ms: Array
    faces: float
    """The mean number in a pose message."""
    dropped: int
    cpu_percent: dict[str, float]
    pss_mb: dict[str, float]
    heap_mb: dict[str, float]
    """Unlike PSS, this does not change when other programs map the same libraries."""


@contextmanager
def bare_loop(bench: Bench, clip: Path) -> Iterator[Callable[[], list[float]]]:
    """A process that only decodes the clip and runs FaceMesh, in real time, once it is at work.

    Gives a function for its CPU time after each frame so far.
    """
    if not (bench.facemesh_python and bench.facemesh_python.is_file()):
        raise UserError("This suite compares with FaceMesh. Give --facemesh-python.")
    script, log = Path(__file__).with_name("facemesh_loop.py"), bench.scratch / "loop.txt"
    words = [str(bench.facemesh_python), "-I", str(script), str(clip)]
    with (
        log.open("w") as output,
        # A session of its own, as each service has, since Linux shares the CPU out by session.
        subprocess.Popen(
            words, stdout=output, stderr=subprocess.DEVNULL, start_new_session=True
        ) as process,
    ):
        try:
            while not log.stat().st_size:
                if process.poll() is not None:
                    raise UserError("FaceMesh did not run. Check --facemesh-python.")
                time.sleep(0.1)
            yield lambda: [float(line) for line in log.read_text().split("\n")[:-1]]
        finally:
            process.kill()


class LiveStack:
    def __init__(self, bench: Bench, source: Path, variables: Mapping[str, str] | None = None):
        bus = free_bus()
        environment = {k: v for k, v in os.environ.items() if not k.startswith("HEADCUE_")} | {
            "HEADCUE_BUS": bus.model_dump_json(exclude_unset=True),
            "HEADCUE_GATEWAY__PORT": str(free_ports(1)[0]),
            "XDG_DATA_HOME": str(bench.scratch),
            "XDG_STATE_HOME": str(bench.scratch),
            **(variables or {}),
        }
        self._client = Client([POSE_LANDMARKS, HEARTBEAT], bus)
        self.beats: dict[str, Heartbeat] = {}
        self.started = time.time()
        self._process = subprocess.Popen(
            [*HEADCUE, "run", "--source", source, "--loop"],
            env=environment,
            stdout=subprocess.DEVNULL,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.terminate()
        self._process.wait()
        self._client.close()

    def seconds_to_pose(self, since: float) -> float:
        """From `since` to the arrival of a face's pose that was captured after it."""
        while time.time() - since < PATIENCE_S and self._process.poll() is None:
            if (pose := self._receive_pose()) and pose[0] > since and pose[1]:
                return time.time() - since
        raise UserError("No poses came. See the error above, or try `headcue demo`.")

    def seconds_to_recover(self, name: str) -> float:
        """From `kill -9` until the service is back and poses flow."""
        pid, killed = self.beats[name].pid, time.time()
        os.kill(pid, signal.SIGKILL)
        while self.beats[name].pid == pid and time.time() - killed < PATIENCE_S:
            self._receive_pose()
        self.seconds_to_pose(time.time())
        return time.time() - killed

    def measure(self, seconds: float) -> Interval:
        while self._receive_pose(0):  # what waited here while the last interval was summed up
            pass
        cpu_s, dropped, began_s = self._cpu_s(), self._dropped(), time.monotonic()
        delays_s, faces = [], []
        while time.monotonic() - began_s < seconds:
            if pose := self._receive_pose():
                delays_s.append(time.time() - pose[0])
                faces.append(pose[1])
        lasted_s = time.monotonic() - began_s
        return Interval(
            delays_ms=1000 * np.array(delays_s),
            faces=float(np.mean(faces)),
            dropped=self._dropped() - dropped,
            cpu_percent={n: 100 * (s - cpu_s[n]) / lasted_s for n, s in self._cpu_s().items()},
            pss_mb={name: _memory_mb(pid, "Pss") for name, pid in self._pids().items()},
            heap_mb={name: _memory_mb(pid, "Anonymous") for name, pid in self._pids().items()},
        )

    def _receive_pose(self, timeout_s: float = 1) -> tuple[float, int] | None:
        """The next pose message's stamp and number of faces."""
        while event := self._client.receive(timeout_s):
            if event.topic == POSE_LANDMARKS.name:
                return event.message.stamp, len(event.message.faces)
            self.beats[event.message.source] = event.message
            if timeout_s:
                break
        return None

    def _pids(self) -> dict[str, int]:
        return {"run": self._process.pid} | {name: beat.pid for name, beat in self.beats.items()}

    def _dropped(self) -> int:
        frames = CAMERA_FRAME.name
        grabber, pose = self.beats["grabber"], self.beats["pose"]
        return grabber.outputs[frames].dropped + pose.inputs[frames].dropped

    def _cpu_s(self) -> dict[str, float]:
        return {name: _cpu_s(pid) for name, pid in self._pids().items()}


def _cpu_s(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _memory_mb(pid: int, kind: str) -> float:
    rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return int(rollup.partition(f"{kind}:")[2].split()[0]) * 1024 / 1e6


def by_process(values: Mapping[str, float], digits: int = 0) -> str:
    largest_first = sorted(values.items(), key=lambda item: -item[1])
    return ", ".join(f"{name} {value:.{digits}f}" for name, value in largest_first)
