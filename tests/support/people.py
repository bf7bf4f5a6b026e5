"""Two people whom a test directs, in place of the grabber and the pose service."""

import itertools
import threading
import time

import numpy as np

from headcue.geometry.camera import Camera
from headcue.media.frames import to_frame
from headcue.messages import topics
from headcue.messages.pose import Face, Poses
from headcue.synthetic.demo import Act
from support.actor import Actor

CAMERA = Camera.with_hfov(320, 240, 65)
RATE_HZ = 30
NEAR, FAR = 3, 7
PLACES_MM = {NEAR: (-120, 0, 600), FAR: (380, 0, 1100)}


class People(threading.Thread):
    """Their clock counts frames, so a loaded machine slows a gesture but leaves no gap in it."""

    def __init__(self, bus):
        super().__init__(daemon=True)
        self._bus, self._done = bus, threading.Event()
        self._time_s, self._acts = 0.0, {}
        self.yaw_deg = dict.fromkeys(PLACES_MM, 0.0)
        """Where each one looks, from the line of sight."""
        self.start()

    def gesture(self, face_id, kind):
        self._acts[face_id] = Act(kind, self._time_s + 0.5, 3, 2.2, 14 if kind == "nod" else 24)

    def close(self):
        self._done.set()
        self.join()

    def run(self):
        actor = Actor(self._bus, "people")
        picture = np.full((CAMERA.height, CAMERA.width, 3), 90, np.uint8)
        for index in itertools.count():
            if self._done.wait(1 / RATE_HZ):
                break
            self._time_s = index / RATE_HZ
            when = {"stamp": time.time(), "time_s": self._time_s}
            actor.send(topics.POSE_LANDMARKS, Poses(**when, faces=list(map(self._face, PLACES_MM))))
            if index % 10 == 0:
                actor.send(topics.CAMERA_FRAME, to_frame(picture, **when, hfov_deg=65))
        actor.close()

    def _face(self, face_id):
        x_mm, y_mm, z_mm = PLACES_MM[face_id]
        u_px, v_px = pixel_of(face_id)
        yaw_deg, pitch_deg = self.yaw_deg[face_id] - np.degrees(np.arctan2(x_mm, z_mm)), 0.0
        if (act := self._acts.get(face_id)) and act.kind == "nod":
            pitch_deg += act.angle_deg(self._time_s)
        elif act:
            yaw_deg += act.angle_deg(self._time_s)
        return Face(
            face_id=face_id, yaw_deg=float(yaw_deg), pitch_deg=pitch_deg, roll_deg=0, x_mm=x_mm,
            y_mm=y_mm, z_mm=z_mm, u_px=u_px, v_px=v_px, width_px=150 * CAMERA.focal_px / z_mm,
            confidence=1,
        )  # fmt: skip


def pixel_of(face_id):
    return CAMERA.project(np.array(PLACES_MM[face_id], float)).tolist()
