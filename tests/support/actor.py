"""A sender that a test drives."""

import time

import zmq

from headcue.bus.publisher import Publisher
from headcue.messages import topics
from headcue.messages.gesture import Gesture, GestureEnded
from headcue.messages.pose import FACE_COLUMNS, Face, Poses
from support.messages import verdict
from support.stack import wait_until


class Actor(Publisher):
    """Publishes as a service would."""

    def __init__(self, bus, name="actor"):
        self._context = zmq.Context()
        super().__init__(self._context, bus, name, ["events", "frames"])
        self.ids = 0

    def is_wanted(self, topic):
        self.read_subscriptions()
        return topic.name in self.wanted

    def wait_for_listener(self, *wanted):
        wait_until(lambda: all(map(self.is_wanted, wanted or [topics.RECAP, topics.GESTURE_NOD])))

    def gesture(self, kind="nod", began_ago_s=0.0, face_id=0):
        self.ids += 1
        gesture = Gesture(
            stamp=time.time(), id=self.ids, kind=kind, face_id=face_id,
            start_s=50 - began_ago_s, detected_s=50, confidence=0.9,
        )  # fmt: skip
        self.send(topics.TOPICS[f"gesture.{kind}"], gesture)
        return gesture

    def answer(self, *arguments, **options):
        """A gesture, and the attention service's verdict that it is an answer."""
        self.wait_for_listener(topics.ANSWER_VERDICT)
        gesture = self.gesture(*arguments, **options)
        self.send(topics.ANSWER_VERDICT, verdict(gesture))
        return gesture

    def end(self, gesture):
        fields = vars(gesture) | {"end_s": 51, "cycles": 2, "amplitude_deg": 9}
        self.send(topics.GESTURE_ENDED, GestureEnded(**fields))

    def poses(self, *face_ids, time_s=None):
        faces = [Face(**dict.fromkeys(FACE_COLUMNS, 100) | {"face_id": i}) for i in face_ids]
        time_s = time.monotonic() if time_s is None else time_s
        self.send(topics.POSE_LANDMARKS, Poses(stamp=time.time(), time_s=time_s, faces=faces))

    def send_recap(self):
        self.send(topics.RECAP, self.recap())

    def close(self):
        super().close()
        self._context.term()
