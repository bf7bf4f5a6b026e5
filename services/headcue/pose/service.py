"""Subscribes to `camera.frame`. Publishes `pose.landmarks`, and `face.points` on demand."""

import logging
from collections.abc import Iterable
from typing import Any

import cv2

from headcue.bus.service import Out, Service
from headcue.config.settings import Settings
from headcue.face.engine import Engine
from headcue.face.poses import poses_in
from headcue.messages.camera import Frame
from headcue.messages.pose import FacePoints, Landmarks, left_out_note
from headcue.messages.topics import CAMERA_FRAME, FACE_POINTS, POSE_LANDMARKS, Topic
from headcue.pose.estimator import create_engine
from headcue.synthetic.warm_up import warm_up

log = logging.getLogger(__name__)


class PoseService(Service):
    subscribes = needs = (CAMERA_FRAME,)
    publishes = (POSE_LANDMARKS, FACE_POINTS)
    on_demand = True

    def __init__(self, engine: Engine):
        self._engine, self._most_left_out = engine, 0

    def handle(self, topic: Topic[Any], message: Frame) -> Iterable[Out]:
        yield POSE_LANDMARKS, poses_in(message, self._engine)
        if self._engine.left_out > self._most_left_out:
            self._most_left_out = self._engine.left_out
            log.warning("%s", left_out_note(self._most_left_out))
        if FACE_POINTS.name in self.wanted:
            faces = [
                FacePoints(face_id=face_id, points_px=points.round(2).tolist())
                for face_id, points in self._engine.landmarks().items()
            ]
            stamp, origin, time_s = message.stamp, message.origin, message.time_s
            yield FACE_POINTS, Landmarks(stamp=stamp, origin=origin, time_s=time_s, faces=faces)


def create(settings: Settings) -> Service:
    cv2.setNumThreads(1)
    warm_up(create_engine(settings.pose))
    return PoseService(create_engine(settings.pose))
