"""MediaPipe FaceMesh, the peer, run on the same frames from an environment of its own."""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np

from headcue.arrays import Array
from headcue.bench.accuracy import Run
from headcue.bench.figures import Bench
from headcue.errors import UserError
from headcue.face.average import average_face
from headcue.geometry.angles import nearest_rotation

_REMEDY = "Give --facemesh-python, a Python with mediapipe==0.10.21."


class FaceMeshPeer:
    def __init__(self, bench: Bench):
        if bench.facemesh_python is None or not bench.facemesh_python.is_file():
            raise UserError(f"This suite compares with FaceMesh. {_REMEDY}")
        self._scratch = bench.scratch
        self._worker = subprocess.Popen(
            [bench.facemesh_python, "-I", Path(__file__).with_name("facemesh_worker.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )

    def run(self, frames: Sequence[Array], max_faces: int = 1, stills: bool = False) -> Run:
        """Only its `process` call is timed. One face is its default, and its cheapest.

        The rotation is a rigid fit of the average face to all of its landmarks.
        """
        files = {name: str(self._scratch / f"{name}.npy") for name in ("frames", "points")}
        np.save(files["frames"], np.array(frames))
        job = json.dumps({**files, "max_faces": max_faces, "stills": stills})
        print(job, file=self._worker.stdin, flush=True)
        answer = self._worker.stdout.readline() if self._worker.stdout else ""
        if not answer:
            raise UserError(f"FaceMesh did not run. {_REMEDY}")
        shape = average_face().shape_mm
        rotations = [
            None
            if np.isnan(points[0, 0])
            else nearest_rotation((points - points.mean(0)).T @ shape)
            for points in np.load(files["points"])
        ]
        return Run(rotations, 1000 * float(answer))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.communicate()
