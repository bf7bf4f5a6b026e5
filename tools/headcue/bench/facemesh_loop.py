"""Runs in the Python that has mediapipe: FaceMesh on a video, in real time, for ever.

After each frame it prints its CPU time so far.
"""

import sys
import time

import cv2
from mediapipe.python.solutions.face_mesh import FaceMesh


def main() -> None:
    with FaceMesh() as mesh:
        due_s = time.monotonic()
        while True:
            capture = cv2.VideoCapture(sys.argv[1])
            period_s = 1 / capture.get(cv2.CAP_PROP_FPS)
            while (shot := capture.read())[0]:
                mesh.process(cv2.cvtColor(shot[1], cv2.COLOR_BGR2RGB))
                print(time.process_time(), flush=True)
                due_s = max(due_s + period_s, time.monotonic() - 1)
                time.sleep(max(0, due_s - time.monotonic()))


if __name__ == "__main__":
    main()
