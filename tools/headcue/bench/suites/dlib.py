"""The dlib engine's error on people that its SVRs were not trained on, beside the paper's."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.bench import scenes
from headcue.bench.accuracy import Clip, Run, load_biwi, load_clip, run_engine, without_offset
from headcue.bench.figures import Bench, Figure
from headcue.bench.scan import ScanHead
from headcue.config.pose import PoseSettings
from headcue.geometry.angles import head_rotation
from headcue.pose.estimator import create_engine

PAPER_SD_DEG = {"yaw": 6.2, "pitch": 6.3}
"""Wall et al. 2017, table I. As there, frames in which dlib finds no face are left out."""


def run(bench: Bench) -> Iterator[Figure]:
    cv2.setNumThreads(1)
    clip, truth = load_biwi(bench)
    found = _run("dlib", clip)
    yield from _errors("BIWI sequence 19, inpainted", without_offset(found.rotations, truth), truth)

    head = ScanHead(bench.data("models3d/lee_perry_smith"))
    poses = [(yaw, pitch, 0) for yaw in range(-40, 41, 10) for pitch in range(-30, 31, 10)]
    truth = [head_rotation(*pose) for pose in poses]
    found = _run("dlib", scenes.noisy(head.render(*pose) for pose in poses), stills=True)
    yield from _errors("rendered scan, stills", without_offset(found.rotations, truth), truth)

    clips = [load_clip(path, 30) for path in sorted(bench.data("videos/grid").glob("*.m*"))]
    ours, default = ([_run(engine, clip) for clip in clips] for engine in ("dlib", "mesh"))
    yield from _errors(
        f"{len(clips)} GRID speakers, against the default engine, no offset removed",
        *([rotation for one in runs for rotation in one.rotations] for runs in (ours, default)),
    )

    still = scenes.frozen(head.render(), 3)
    found, mesh = _run("dlib", still), _run("mesh", still)
    jitter_deg, mesh_jitter_deg = (float(np.nanstd(one.angles_deg[:, 1])) for one in (found, mesh))
    yield Figure("Pitch jitter, still scan", jitter_deg, "°", beside=f"mesh {mesh_jitter_deg:.2g}°")
    yield Figure(
        "CPU a VGA frame, one face", found.cpu_ms, "ms", beside=f"mesh {mesh.cpu_ms:.2g} ms"
    )


def _run(engine: str, clip: Clip, stills: bool = False) -> Run:
    return run_engine(create_engine(PoseSettings.model_validate({"engine": engine})), clip, stills)


def _errors(
    name: str, estimates: Sequence[Array | None], truth: Sequence[Array | None]
) -> Iterator[Figure]:
    errors_deg = Run(list(estimates), 0).angles_deg - Run(list(truth), 0).angles_deg
    seen = f"a face in {np.isfinite(errors_deg[:, 0]).sum()} of {len(truth)} frames"
    for column, (angle, paper_deg) in enumerate(PAPER_SD_DEG.items()):
        sd_deg = float(np.nanstd(errors_deg[:, column]))
        yield Figure(f"Error SD, {angle}: {name}", sd_deg, "°", at_most=paper_deg, beside=seen)
    yield Figure(f"Error SD, roll: {name}", float(np.nanstd(errors_deg[:, 2])), "°")
