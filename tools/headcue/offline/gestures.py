"""Gestures in recorded poses: exactly those that the service would have announced."""

from collections.abc import Iterable, Iterator

from headcue.config.settings import Settings
from headcue.messages.gesture import GestureEnded
from headcue.messages.pose import Poses
from headcue.nod import storage
from headcue.nod.detector import Detector

BLOCK_FRAMES = 512
"""Frames worked on at once. More saves little time, and none changes the result."""


def detect_gestures(poses: Iterable[Poses], settings: Settings) -> Iterator[GestureEnded]:
    """Each gesture, in the order that they end."""
    return run_detector(poses, Detector(storage.load(settings.nod), settings.nod.sensitivity))


def run_detector(poses: Iterable[Poses], detector: Detector) -> Iterator[GestureEnded]:
    for count, frame in enumerate(poses, start=1):
        detector.add(frame)
        if count % BLOCK_FRAMES == 0:
            yield from _ended(detector)
    detector.interrupt()
    yield from _ended(detector)


def _ended(detector: Detector) -> list[GestureEnded]:
    return [gesture for gesture in detector.collect() if isinstance(gesture, GestureEnded)]
