"""Runs in the Python that has mediapipe: what a researcher would write to go through a video."""

import sys

import cv2
from mediapipe.python.solutions.face_mesh import FaceMesh


def main() -> None:
    capture, seen = cv2.VideoCapture(sys.argv[1]), 0
    with FaceMesh() as mesh:
        while (shot := capture.read())[0]:
            faces = mesh.process(cv2.cvtColor(shot[1], cv2.COLOR_BGR2RGB)).multi_face_landmarks
            seen += bool(faces)
    sys.exit(0 if seen else "No face was seen.")


if __name__ == "__main__":
    main()
