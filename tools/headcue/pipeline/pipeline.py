"""The pose, nod and attention services' classes, wired together with no bus."""

import time
import uuid
from collections import Counter
from collections.abc import Iterable
from typing import Self

from headcue.arrays import Array
from headcue.attention.service import AttentionService
from headcue.bus.service import Now, Out
from headcue.client import Answer, Event
from headcue.client.question import Question
from headcue.config.nod import NodSettings
from headcue.config.pose import PoseSettings
from headcue.dialogue.judge import Judge
from headcue.messages.attention import DEFAULT_MIN_PROBABILITY, Verdict
from headcue.messages.base import Message
from headcue.messages.camera import DEFAULT_HFOV_DEG
from headcue.messages.pose import Face, Poses
from headcue.messages.topics import ATTENTION_STATE, POSE_LANDMARKS
from headcue.motion.trajectories import SharedTrajectories
from headcue.nod import storage
from headcue.nod.detector import Detector
from headcue.nod.service import NodService
from headcue.pose import PoseEstimator


class OpenQuestion:
    """From `Pipeline.ask`."""

    def __init__(self, question: Question) -> None:
        self._question = question
        self.answer: Answer | None = None
        """None until a frame brings the answer, or the time is up."""

    def _advance(self, messages: list[Message], clock_s: float, time_s: float) -> None:
        for message in messages:
            if self.answer is None:
                # After a gap in the video, a verdict is about the last frame before the gap.
                age_s = max(time_s - message.time_s, 0) if isinstance(message, Verdict) else 0
                self.answer = self._question.note(message, Now(message.stamp, clock_s - age_s))
        if self.answer is None:
            self.answer = self._question.decide(Now(time.time(), clock_s))

    def _give_up(self, clock_s: float) -> None:
        self.answer = self._question.unanswered(Now(time.time(), clock_s))


class Pipeline:
    """Follows one video. Use it from one thread at a time; any number can live in a process."""

    def __init__(
        self,
        *,
        hfov_deg: float = DEFAULT_HFOV_DEG,
        pose: PoseSettings | None = None,
        nod: NodSettings | None = None,
    ) -> None:
        nod = nod or NodSettings()
        self.faces: list[Face] = []
        """Those in the last frame."""
        self._estimator = PoseEstimator(pose, hfov_deg)
        trajectories = SharedTrajectories()
        detector = Detector(storage.load(nod), nod.sensitivity, trajectories)
        self._nod = NodService(POSE_LANDMARKS, detector)
        self._nod.wanted = frozenset()
        self._attention = AttentionService(POSE_LANDMARKS, Judge(trajectories=trajectories))
        self._questions: list[OpenQuestion] = []
        self._run = uuid.uuid4().hex
        self._sent: Counter[str] = Counter()
        self._time_s: float | None = None
        self._clock_s = 0.0  # the video's time, without its jumps back

    @property
    def addressee(self) -> int | None:
        """The `face_id` of the person who is near and faces the camera, if there is one."""
        return self._attention.judge.addressee.face_id

    @property
    def left_out(self) -> int:
        """How many more faces are in view than `pose.max_faces` lets it follow."""
        return self._estimator.left_out

    def process(self, bgr_image: Array, time_s: float) -> list[Event]:
        """The events that the video's next frame brings about. `time_s` is on its own clock."""
        self.faces = self._estimator.process(bgr_image, time_s)
        poses = Poses(stamp=time.time(), time_s=time_s, faces=self.faces)
        if self._time_s is not None and time_s > self._time_s:
            self._clock_s += time_s - self._time_s
        self._time_s = time_s
        events = self._events(self._attention.handle(POSE_LANDMARKS, poses))
        events += self._judged(self._nod.handle(POSE_LANDMARKS, poses))
        if self._questions:
            self._advance([poses, *(event.message for event in events)])
        return events

    def ask(
        self,
        timeout_s: float = 5,
        *,
        face_id: int | None = None,
        min_probability: float = DEFAULT_MIN_PROBABILITY,
    ) -> OpenQuestion:
        """As `Client.wait_for_answer`, but it returns at once and waits by the video's clock."""
        now = Now(time.time(), self._clock_s)
        question = Question(now, None, face_id, timeout_s, None, min_probability, judges=False)
        self._questions.append(OpenQuestion(question))
        return self._questions[-1]

    def close(self) -> list[Event]:
        """The video is over: this gives the last events, and ends every open question."""
        events = self._judged(self._nod.close()) + self._events(self._attention.close())
        self._advance([event.message for event in events])
        for question in self._questions:
            question._give_up(self._clock_s)
        self.faces, self._questions = [], []
        return events

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _judged(self, gestures: Iterable[Out]) -> list[Event]:
        events = []
        for topic, gesture in gestures:
            events += self._events([(topic, gesture)])
            events += self._events(self._attention.handle(topic, gesture))
        return events

    def _events(self, outputs: Iterable[Out]) -> list[Event]:
        events = []
        for topic, message in outputs:
            if topic is not ATTENTION_STATE:
                message.source, message.run = "pipeline", self._run
                message.seq = self._sent[topic.name]
                self._sent[topic.name] += 1
                events.append(Event(topic.name, message))
        return events

    def _advance(self, messages: list[Message]) -> None:
        for question in self._questions:
            question._advance(messages, self._clock_s, self._time_s or 0)
        self._questions = [question for question in self._questions if question.answer is None]
