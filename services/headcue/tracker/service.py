"""Hears `camera.frame`. Says `pose.tracker`, while anybody subscribes."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from headcue.bus.service import Out, Service
from headcue.config.settings import Settings
from headcue.messages.camera import Frame
from headcue.messages.pose import Poses
from headcue.messages.topics import CAMERA_FRAME, POSE_TRACKER, Topic


class TrackerService(Service):
    """Most runs never want it, so it loads OpenCV, numba and its models with the first frame."""

    hears = needs = (CAMERA_FRAME,)
    says = (POSE_TRACKER,)
    on_demand = True

    def __init__(self, settings: Settings):
        self._settings = settings

    def handle(self, topic: Topic[Any], message: Frame) -> Iterable[Out]:
        yield POSE_TRACKER, self._poses_in(message)

    @cached_property
    def _poses_in(self) -> Callable[[Frame], Poses]:
        import cv2

        from headcue.face.poses import poses_in
        from headcue.tracker.engine import create_engine

        cv2.setNumThreads(1)
        engine = create_engine(self._settings)
        return lambda frame: poses_in(frame, engine)


def create(settings: Settings) -> Service:
    if settings.tracker.mesh or settings.tracker.texture_model:  # refuse a bad file now, not later
        from headcue.tracker.mesh import load_mesh
        from headcue.tracker.texture import load_texture

        load_mesh(settings.tracker.mesh)
        load_texture(settings.tracker.texture_model)
    return TrackerService(settings)
