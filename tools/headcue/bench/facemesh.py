"""MediaPipe FaceMesh, the peer, run on the same frames from an environment of its own."""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np

from headcue.arrays import Array
from headcue.bench.accuracy import Run, errors_deg, shared_errors_deg
from headcue.bench.figures import Bench, Figure
from headcue.errors import UserError
from headcue.face.average import average_face
from headcue.face.fit import fit_pose
from headcue.face.networks.landmarks import LandmarkResult, aim_at_box, box_around
from headcue.geometry.camera import Camera
from headcue.messages.camera import DEFAULT_HFOV_DEG

_REMEDY = "Give --facemesh-python, a Python with mediapipe==0.10.21."


def rotation_from(points: Array, camera: Camera) -> Array:
    """Head to camera, from FaceMesh's (468, 3) landmarks in pixels, by headcue's own pose fit.

    So the peer gets the same landmark weights, perspective and correction for the viewing ray.
    """
    face, points_px = average_face(), points[:, :2] - 0.5  # its pixel centres are at halves
    box = box_around(points_px)
    virtual = aim_at_box(camera, box)
    px_per_distance = np.sqrt(np.linalg.det(virtual.jacobian_px(camera.focal_px)))
    depths = (points[:, 2] - points[:, 2].mean()) / px_per_distance
    seen = np.column_stack([virtual.project(camera.rays(points_px)), depths])
    landmarks = LandmarkResult(seen, virtual.to_camera, points_px, 1.0, mirrored=False, box=box)
    return fit_pose(landmarks, face.shape_mm, face.weights)[0].rotation


def within_ten_degrees(name: str, ours: Run, theirs: Run, truth: Sequence[Array]) -> Figure:
    """For stills. A face that is not found counts as wrong, so detection is also shown apart."""
    own, other = (100 * (errors_deg(r.rotations, truth) <= 10).mean() for r in (ours, theirs))
    shared = shared_errors_deg(ours, theirs, truth)
    beside = (
        f"FaceMesh {other:.0f}%; a face in {ours.found_share:.0%} and {theirs.found_share:.0%}; "
        f"of the {len(shared[0])} that both find, "
        f"{(shared[0] <= 10).mean():.0%} and {(shared[1] <= 10).mean():.0%}; "
        f"{ours.cpu_ms:.1f} ms and {theirs.cpu_ms:.1f} ms a photo"
    )
    return Figure(f"Stills within 10°: {name}", own, "%", at_least=other, beside=beside)


class FaceMeshPeer:
    def __init__(self, bench: Bench):
        if bench.facemesh_python is None or not bench.facemesh_python.is_file():
            raise UserError(f"This suite compares with FaceMesh. {_REMEDY}")
        self._scratch = bench.scratch
        self.faces_a_frame = 0.0
        """In the last run, on average."""
        self._worker = subprocess.Popen(
            [bench.facemesh_python, "-I", Path(__file__).with_name("facemesh_worker.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )

    def run(self, frames: Sequence[Array], max_faces: int = 1, stills: bool = False) -> Run:
        """Only its `process` call is timed. One face is its default, and its cheapest."""
        files = {name: str(self._scratch / f"{name}.npy") for name in ("frames", "points")}
        np.save(files["frames"], np.array(frames))
        job = json.dumps({**files, "max_faces": max_faces, "stills": stills})
        print(job, file=self._worker.stdin, flush=True)
        answer = self._worker.stdout.readline() if self._worker.stdout else ""
        if not answer:
            raise UserError(f"FaceMesh did not run. {_REMEDY}")
        camera = Camera.with_hfov(frames[0].shape[1], frames[0].shape[0], DEFAULT_HFOV_DEG)
        rotations = [
            None if np.isnan(points[0, 0]) else rotation_from(points, camera)
            for points in np.load(files["points"])
        ]
        cpu_s, self.faces_a_frame = map(float, answer.split())
        return Run(rotations, 1000 * cpu_s)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.communicate()
