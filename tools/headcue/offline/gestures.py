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
    """Each gesture once it is over, in the order that they were announced."""
    detector = Detector(storage.load(settings.nod), settings.nod.sensitivity)
    return _by_id(_run(poses, detector))


def _by_id(gestures: Iterable[GestureEnded]) -> Iterator[GestureEnded]:
    waiting: dict[int | str, GestureEnded] = {}
    due = 1
    for gesture in gestures:
        waiting[gesture.id] = gesture
        while due in waiting:
            yield waiting.pop(due)
            due += 1


def _run(poses: Iterable[Poses], detector: Detector) -> Iterator[GestureEnded]:
    for count, frame in enumerate(poses, start=1):
        detector.add(frame)
        if count % BLOCK_FRAMES == 0:
            yield from _ended(detector)
    detector.interrupt()
    yield from _ended(detector)


def _ended(detector: Detector) -> list[GestureEnded]:
    return [gesture for gesture in detector.collect() if isinstance(gesture, GestureEnded)]
