"""Running an engine over frames, and scoring its rotations against the truth."""

import time
from collections.abc import Sequence
from itertools import accumulate, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.bench.figures import Bench
from headcue.config.pose import PoseSettings
from headcue.config.settings import Settings
from headcue.face.engine import Engine
from headcue.files.table import read_table
from headcue.geometry.angles import angle_between_deg, head_angles, head_rotation, nearest_rotation
from headcue.geometry.camera import Camera
from headcue.media.video import read_video
from headcue.messages.camera import DEFAULT_HFOV_DEG
from headcue.messages.gesture import GestureEnded
from headcue.messages.pose import Poses
from headcue.offline.gestures import detect_gestures
from headcue.pose.estimator import PoseEstimator, create_engine

LOST_DEG = 20.0
"""What a lost frame counts as, and the most that any frame does."""
_ANGLES = ("yaw_deg", "pitch_deg", "roll_deg")


class Clip(NamedTuple):
    frames: list[Array]
    times_s: list[float]


class Run(NamedTuple):
    rotations: list[Array | None]
    """Of the first face in each frame."""
    cpu_ms: float
    """A frame."""
    first_ms: float = 0.0
    """The first frame alone, which `cpu_ms` includes. Only headcue's engines give it."""

    @property
    def found_share(self) -> float:
        return sum(rotation is not None for rotation in self.rotations) / len(self.rotations)

    @property
    def max_deviation_deg(self) -> float:
        """The largest angle between any pose and the first."""
        first, *others = (rotation for rotation in self.rotations if rotation is not None)
        return max(angle_between_deg(first, other) for other in others)

    @property
    def held(self) -> "Run":
        """With each lost frame given the pose before it, or else the first that there is."""
        first = next(rotation for rotation in self.rotations if rotation is not None)
        held = accumulate(self.rotations, lambda last, r: last if r is None else r, initial=first)
        return self._replace(rotations=list[Array | None](held)[1:])

    @property
    def angles_deg(self) -> Array:
        """(frames, 3) yaw, pitch and roll, NaN where there was no face."""
        return np.array([(np.nan,) * 3 if r is None else head_angles(r) for r in self.rotations])


def load_clip(path: Path, max_frames: int | None = None) -> Clip:
    pictures = [(p.image, p.time_s) for p in islice(read_video(path), max_frames)]
    return Clip([image for image, _ in pictures], [time_s for _, time_s in pictures])


def load_biwi(bench: Bench) -> tuple[Clip, list[Array]]:
    rows = read_table(bench.data("biwi/head_turns.truth.csv"), _ANGLES)
    truth = [head_rotation(*map(row.number, _ANGLES)) for row in rows]
    return load_clip(bench.data("biwi/head_turns.mp4")), truth


def run_engine(engine: Engine, clip: Clip, stills: bool = False) -> Run:
    """At the default field of view. Each frame is copied first, as if it had just been decoded."""
    rotations, cpu_s = [], []
    for frame, time_s in zip(*clip, strict=True):
        image = frame.copy()
        camera = Camera.with_hfov(image.shape[1], image.shape[0], DEFAULT_HFOV_DEG)
        began_s = time.process_time()
        faces = (
            engine.process_still(image, camera) if stills else engine.process(image, time_s, camera)
        )
        cpu_s.append(time.process_time() - began_s)
        rotations.append(head_rotation(*(getattr(faces[0], a) for a in _ANGLES)) if faces else None)
    return Run(rotations, 1000 * sum(cpu_s) / len(cpu_s), 1000 * cpu_s[0])


def run_default_engine(clip: Clip, stills: bool = False) -> Run:
    return run_engine(create_engine(PoseSettings()), clip, stills)


def gestures_in(clip: Clip) -> list[GestureEnded]:
    """From pixels to gestures, at default settings."""
    estimator = PoseEstimator()
    poses = (
        Poses(stamp=time_s, time_s=time_s, faces=estimator.process(frame, time_s))
        for frame, time_s in zip(*clip, strict=True)
    )
    return list(detect_gestures(poses, Settings()))


def without_offset(estimates: Sequence[Array | None], truth: Sequence[Array]) -> list[Array | None]:
    """Labels and engines disagree on what is straight ahead, by one rotation on the head's side."""
    offsets = [e.T @ t for e, t in zip(estimates, truth, strict=True) if e is not None]
    offset = nearest_rotation(sum(offsets, 1e-9 * np.eye(3)))
    return [None if estimate is None else estimate @ offset for estimate in estimates]


def shared_errors_deg(ours: Run, theirs: Run, truth: Sequence[Array]) -> tuple[Array, Array]:
    """Each one's errors on only the frames in which both found a face."""
    frames = zip(ours.rotations, theirs.rotations, truth, strict=True)
    own, other, true = zip(*(f for f in frames if all(r is not None for r in f)), strict=True)
    return errors_deg(own, true), errors_deg(other, true)


def errors_deg(estimates: Sequence[Array | None], truth: Sequence[Array]) -> Array:
    """The angle of each frame's error after that offset, at most `LOST_DEG`."""
    return np.array(
        [
            LOST_DEG if estimate is None else min(LOST_DEG, angle_between_deg(estimate, true))
            for estimate, true in zip(without_offset(estimates, truth), truth, strict=True)
        ]
    )
