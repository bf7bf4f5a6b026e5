"""Subscribes to poses and `nod.command`. Publishes gestures, `detector.scores` and `nod.state`."""

from collections import deque
from collections.abc import Iterable
from typing import Any

from headcue.bus.service import Now, Out, Service
from headcue.bus.silence import Silence
from headcue.config.settings import Settings
from headcue.messages import topics
from headcue.messages.gesture import Gesture, GestureEnded, Scores
from headcue.messages.nod import NodCommand, NodState
from headcue.messages.pose import Poses
from headcue.messages.robot import Answer
from headcue.messages.topics import Topic
from headcue.nod import storage
from headcue.nod.detector import Detector

KEPT_ANSWERS = 16
"""The sender of a command may subscribe too late for the state that follows it."""


class NodService(Service):
    publishes = (*topics.GESTURES, topics.DETECTOR_SCORES, topics.NOD_STATE)
    tick_s = 0.5

    def __init__(self, input_topic: Topic[Any], detector: Detector) -> None:
        self.needs = (input_topic,)
        self.subscribes = (input_topic, topics.NOD_COMMAND)
        self._detector = detector
        self._silence = Silence()
        self._answers: deque[Answer] = deque(maxlen=KEPT_ANSWERS)

    def handle(self, topic: Topic[Any], message: Any) -> Iterable[Out]:
        if isinstance(message, NodCommand):
            self._detector.tune(message.sensitivity)
            if message.id:
                self._answers.append(Answer(id=message.id))
            return [self._state(message.stamp)]
        self._silence.interrupt()
        self._detector.add(message)
        outputs = self._gestures()
        if topics.DETECTOR_SCORES.name in self.wanted:
            outputs.append((topics.DETECTOR_SCORES, self._scores(message)))
        return outputs

    def tick(self, now: Now) -> Iterable[Out]:
        outputs = list(self.close()) if self._silence.has_lasted(now) else []
        if topics.NOD_STATE.name in self.wanted:
            outputs.append(self._state(now.stamp))
        return outputs

    def close(self) -> Iterable[Out]:
        self._detector.interrupt()
        return self._gestures()

    def _state(self, stamp: float) -> Out:
        sensitivity, answers = self._detector.sensitivity, list(self._answers) or None
        return topics.NOD_STATE, NodState(stamp=stamp, sensitivity=sensitivity, answers=answers)

    def _scores(self, poses: Poses) -> Scores:
        faces = self._detector.scores(poses)
        return Scores(stamp=poses.stamp, origin=poses.origin, time_s=poses.time_s, faces=faces)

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
