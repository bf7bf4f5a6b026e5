"""Runs in the Python that has mediapipe. Each line of input is a job for FaceMesh."""

import json
import sys
import time

import numpy as np
from mediapipe.python.solutions.face_mesh import FaceMesh


def main() -> None:
    for line in sys.stdin:
        job = json.loads(line)
        frames = np.load(job["frames"], mmap_mode="r")
        height, width = frames.shape[1:3]
        points, cpu_s = np.full((len(frames), 468, 3), np.nan), 0.0
        count = 0
        with FaceMesh(job["stills"], job["max_faces"]) as mesh:
            mesh.process(np.zeros_like(frames[0]))  # loads the networks
            for index, frame in enumerate(frames):
                rgb = np.ascontiguousarray(frame[..., ::-1])
                began_s = time.process_time()
                faces = mesh.process(rgb).multi_face_landmarks
                cpu_s += time.process_time() - began_s
                if faces:
                    count += len(faces)
                    points[index] = [(p.x, p.y, p.z) for p in faces[0].landmark]
        np.save(job["points"], points * (width, height, width))
        print(cpu_s / len(frames), count / len(frames), flush=True)


if __name__ == "__main__":
    main()
