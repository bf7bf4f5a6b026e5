"""Subscribes to poses and gestures. Publishes the `attention` topics and `answer.verdict`.

It is apart from the pose service and the detector, so that it outlasts a swap of either.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from headcue.bus.service import Now, Out, Service
from headcue.bus.silence import Silence
from headcue.config.settings import Settings
from headcue.dialogue.judge import Judge
from headcue.messages import topics
from headcue.messages.attention import AddresseeChange, AttentionState, Turn
from headcue.messages.pose import Poses
from headcue.messages.topics import Topic


class AttentionService(Service):
    publishes = (*topics.ATTENTION, topics.ATTENTION_STATE)
    tick_s = 0.5

    def __init__(self, input_topic: Topic[Any], judge: Judge | None = None) -> None:
        self.needs = (input_topic,)
        self.subscribes = (input_topic, *topics.GESTURES)
        self.judge = judge or Judge()
        self._silence = Silence()
        self._poses: Poses | None = None
        self._addressee: int | None = None

    def handle(self, topic: Topic[Any], message: Any) -> Iterable[Out]:
        outputs: list[Out] = [(topics.ANSWER_VERDICT, v) for v in self.judge.add(message)]
        if isinstance(message, Poses):
            self._silence.interrupt()
            self._poses = message
            outputs += self._changes(message)
        return outputs

    def tick(self, now: Now) -> Iterable[Out]:
        outputs = self.close() if self._silence.has_lasted(now) else ()
        return [*outputs, self._state(now.stamp)]

    def close(self) -> Iterable[Out]:
        outputs: list[Out] = [(topics.ANSWER_VERDICT, v) for v in self.judge.close()]
        poses, self._poses = self._poses, None
        return [*outputs, *(self._changes(poses) if poses else ())]

    def _changes(self, poses: Poses) -> Iterator[Out]:
        addressee = self.judge.addressee
        if not addressee.turns and addressee.face_id == self._addressee:
            return
        when: dict[str, Any] = {
            "stamp": poses.stamp,
            "origin": poses.origin,
            "time_s": poses.time_s,
        }
        for face_id, facing in addressee.turns:
            yield topics.ATTENTION_TURNED, Turn(**when, face_id=face_id, facing=facing)
        if addressee.face_id != self._addressee:
            self._addressee = addressee.face_id
            yield topics.ATTENTION_ADDRESSEE, AddresseeChange(**when, face_id=self._addressee)
        if self._poses:
            yield self._state(poses.stamp)

    def _state(self, stamp: float) -> Out:
        addressee, poses = self.judge.addressee, self._poses
        state = AttentionState(stamp=stamp, addressee=addressee.face_id, facing=addressee.facing)
        if poses:
            state.stamp, state.origin, state.time_s = poses.stamp, poses.origin, poses.time_s
        return topics.ATTENTION_STATE, state


def create(settings: Settings) -> AttentionService:
    return AttentionService(topics.TOPICS[settings.nod.input])
