"""Subscribes to `camera.frame`. Publishes `pose.tracker`, while anybody subscribes."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from headcue.bus.service import Out, Service
from headcue.config.settings import Settings
from headcue.config.tracker import TrackerSettings
from headcue.messages.camera import Frame
from headcue.messages.topics import CAMERA_FRAME, POSE_TRACKER, Topic

if TYPE_CHECKING:
    from headcue.face.engine import Engine


class TrackerService(Service):
    """Most runs never want it, so it loads OpenCV, numba and its models with the first frame."""

    subscribes = needs = (CAMERA_FRAME,)
    publishes = (POSE_TRACKER,)
    on_demand = True

    def __init__(self, settings: Settings, engine: "Engine | None"):
        self._settings, self._engine = settings, engine

    def handle(self, topic: Topic[Any], message: Frame) -> Iterable[Out]:
        from headcue.face.poses import poses_in

        self._engine = self._engine or _warm_engine(self._settings)
        yield POSE_TRACKER, poses_in(message, self._engine)


def create(settings: Settings) -> Service:
    """Loads at once if the user gave model files, to check them, or if gestures depend on it."""
    chosen = settings.tracker != TrackerSettings() or settings.nod.input == POSE_TRACKER.name
    return TrackerService(settings, _warm_engine(settings) if chosen else None)


def _warm_engine(settings: Settings) -> "Engine":
    import cv2

    from headcue.synthetic.warm_up import warm_up
    from headcue.tracker.engine import create_engine

    cv2.setNumThreads(1)
    warm_up(create_engine(settings))
    return create_engine(settings)
