"""A replacement for the pose service, on MediaPipe's FaceMesh. It imports nothing from headcue.

pip install pyzmq msgpack mediapipe==0.10.21  # which brings OpenCV
python pose_service.py [FRAMES_PORT [PUBLISH_PORT]]
"""

import itertools
import sys
import uuid

import cv2
import mediapipe
import msgpack
import numpy as np
import zmq

FACE_MM = 150
RIGHT_CHEEK, LEFT_CHEEK, FOREHEAD, CHIN, NOSE = 234, 454, 10, 152, 6


def face_in(points: np.ndarray, frame: dict) -> dict:
    """`points` are in pixels: x right, y down, z away."""
    left, down = points[LEFT_CHEEK] - points[RIGHT_CHEEK], points[CHIN] - points[FOREHEAD]
    back = np.cross(left, down)
    width_px = np.linalg.norm(left)
    focal_px = frame["width"] / 2 / np.tan(np.radians(frame["hfov_deg"] / 2))
    u_px, v_px, _ = points[NOSE]
    back /= np.linalg.norm(back)
    fields = {
        "yaw_deg": np.degrees(np.arctan2(-back[0], back[2])),
        "pitch_deg": np.degrees(np.arcsin(-back[1])),
        "roll_deg": np.degrees(np.arctan2(-left[1], np.cross(back, left)[1])),
        "x_mm": (u_px - frame["width"] / 2) * FACE_MM / width_px,
        "y_mm": (v_px - frame["height"] / 2) * FACE_MM / width_px,
        "z_mm": focal_px * FACE_MM / width_px,
        "u_px": u_px,
        "v_px": v_px,
        "width_px": width_px,
    }
    # msgpack refuses numpy's numbers.
    return {"face_id": 0, "confidence": 1.0} | {name: float(x) for name, x in fields.items()}


def main(frames_port: str = "5558", publish_port: str = "5555") -> None:
    context = zmq.Context()
    frames, poses = context.socket(zmq.SUB), context.socket(zmq.PUB)
    frames.rcvhwm = 4
    frames.subscribe("camera.frame")
    frames.connect(f"tcp://127.0.0.1:{frames_port}")
    poses.connect(f"tcp://127.0.0.1:{publish_port}")
    mesh = mediapipe.solutions.face_mesh.FaceMesh()
    sender = {"v": 1, "source": "facemesh", "run": uuid.uuid4().hex}

    for seq in itertools.count():
        _, body = frames.recv_multipart()
        while frames.poll(0):  # skip to the newest frame
            _, body = frames.recv_multipart()
        frame = msgpack.unpackb(body)
        width, height = frame["width"], frame["height"]
        data = np.frombuffer(frame["data"], np.uint8)
        if frame.get("encoding") == "jpeg":  # from a browser, or from another machine
            bgr = cv2.imdecode(data, cv2.IMREAD_COLOR)
        else:
            bgr = data.reshape(height, width, 3)
        found = mesh.process(bgr[..., ::-1].copy()).multi_face_landmarks or []
        meshes = [np.array([(p.x, p.y, p.z) for p in face.landmark]) for face in found]
        faces = [face_in(points * (width, height, width), frame) for points in meshes]
        carried = {name: frame[name] for name in ("stamp", "time_s", "origin")}
        message = sender | carried | {"seq": seq, "faces": faces}
        poses.send_multipart([b"pose.landmarks", msgpack.packb(message)])


if __name__ == "__main__":
    main(*sys.argv[1:])
