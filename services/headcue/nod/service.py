"""Subscribes to poses and `robot.state`. Publishes the gesture topics and `detector.scores`."""

from collections.abc import Iterable
from typing import Any

from headcue.bus.service import Now, Out, Service
from headcue.config.settings import Settings
from headcue.messages import topics
from headcue.messages.gesture import Gesture, GestureEnded, Scores
from headcue.messages.pose import Poses
from headcue.messages.topics import Topic
from headcue.nod import storage
from headcue.nod.detector import Detector
from headcue.robot.own_motion import OwnMotion

SILENCE_S = 1.0
"""Open gestures end when no pose has come for this long. Shorter cuts them off at a hiccup."""


class NodService(Service):
    publishes = (*topics.GESTURES, topics.DETECTOR_SCORES)
    tick_s = 0.25

    def __init__(self, input_topic: Topic[Any], detector: Detector) -> None:
        self.needs = (input_topic,)
        self.subscribes = (input_topic, topics.ROBOT_STATE)
        self._detector = detector
        self._own_motion = OwnMotion()
        self._silent_since_s: float | None = None

    def handle(self, topic: Topic[Any], message: Any) -> Iterable[Out]:
        if isinstance(message, Poses):
            self._silent_since_s = None
        return self._detect(self._own_motion.push(message))

    def tick(self, now: Now) -> Iterable[Out]:
        if self._silent_since_s is None:
            self._silent_since_s = now.steady_s
        return self.close() if now.steady_s - self._silent_since_s >= SILENCE_S else ()

    def close(self) -> Iterable[Out]:
        said = self._detect(self._own_motion.flush())
        self._detector.interrupt()
        return said + self._gestures()

    def _detect(self, frames: Iterable[Poses]) -> list[Out]:
        said = []
        for poses in frames:
            self._detector.add(poses)
            said += self._gestures()
            if topics.DETECTOR_SCORES.name in self.wanted:
                faces = self._detector.scores(poses)
                scores = Scores(
                    stamp=poses.stamp, origin=poses.origin, time_s=poses.time_s, faces=faces
                )
                said.append((topics.DETECTOR_SCORES, scores))
        return said

    def _gestures(self) -> list[Out]:
        return [(_topic(gesture), gesture) for gesture in self._detector.collect()]


def _topic(gesture: Gesture) -> Topic[Any]:
    if isinstance(gesture, GestureEnded):
        return topics.GESTURE_ENDED
    return topics.GESTURE_NOD if gesture.kind == "nod" else topics.GESTURE_SHAKE


def create(settings: Settings) -> NodService:
    model = storage.load(settings.nod)
    detector = Detector(model, settings.nod.sensitivity)
    detector.warm_up()
    return NodService(topics.TOPICS[settings.nod.input], detector)
