"""The topic table. Sockets, health checks, schemas and the protocol page all follow from it."""

from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from headcue.messages.attention import AddresseeChange, AttentionState, Turn, Verdict
from headcue.messages.base import Message
from headcue.messages.camera import Frame, GrabberCommand, GrabberState
from headcue.messages.gesture import Gesture, GestureEnded, Recap, Scores
from headcue.messages.nod import NodCommand, NodState
from headcue.messages.panorama import PanoramaCommand, PanoramaState
from headcue.messages.pose import Landmarks, Poses
from headcue.messages.robot import RobotCommand, RobotState
from headcue.messages.status import Heartbeat

Lane = Literal["events", "frames"]
"""Pictures have sockets of their own, so that a reader stalled on them loses no gesture."""

M = TypeVar("M", bound=Message)


@dataclass(frozen=True)
class Topic(Generic[M]):
    """`rate_hz` is nominal, and None for a topic that is sent only when something happens."""

    name: str
    model: type[M]
    lane: Lane
    rate_hz: float | None
    sender: str

    def __hash__(self) -> int:
        return hash(self.name)


CAMERA_FRAME = Topic("camera.frame", Frame, "frames", 30, "grabber")
POSE_LANDMARKS = Topic("pose.landmarks", Poses, "events", 30, "pose")
FACE_POINTS = Topic("face.points", Landmarks, "events", 30, "pose")
POSE_TRACKER = Topic("pose.tracker", Poses, "events", 30, "tracker")
GESTURE_NOD = Topic("gesture.nod", Gesture, "events", None, "nod")
GESTURE_SHAKE = Topic("gesture.shake", Gesture, "events", None, "nod")
GESTURE_ENDED = Topic("gesture.ended", GestureEnded, "events", None, "nod")
RECAP = Topic("recap.gestures", Recap, "events", 2, "nod")
NOD_COMMAND = Topic("nod.command", NodCommand, "events", None, "anyone")
NOD_STATE = Topic("nod.state", NodState, "events", 2, "nod")
ANSWER_VERDICT = Topic("answer.verdict", Verdict, "events", None, "attention")
ATTENTION_ADDRESSEE = Topic("attention.addressee", AddresseeChange, "events", None, "attention")
ATTENTION_TURNED = Topic("attention.turned", Turn, "events", None, "attention")
ATTENTION_STATE = Topic("attention.state", AttentionState, "events", 2, "attention")
ROBOT_STATE = Topic("robot.state", RobotState, "events", 50, "actuator")
ROBOT_FRAME = Topic("robot.frame", Frame, "frames", 10, "actuator")
ROBOT_COMMAND = Topic("robot.command", RobotCommand, "events", None, "anyone")
PANORAMA_COMMAND = Topic("panorama.command", PanoramaCommand, "events", None, "anyone")
PANORAMA_STATE = Topic("panorama.state", PanoramaState, "events", 2, "panorama")
PANORAMA_PREVIEW = Topic("panorama.preview", Frame, "frames", None, "panorama")
DETECTOR_SCORES = Topic("detector.scores", Scores, "events", 30, "nod")
BROWSER_FRAME = Topic("browser.frame", Frame, "frames", None, "gateway")
GRABBER_STATE = Topic("grabber.state", GrabberState, "events", 2, "grabber")
GRABBER_COMMAND = Topic("grabber.command", GrabberCommand, "events", None, "anyone")
HEARTBEAT = Topic("status.heartbeat", Heartbeat, "events", 2, "every service")

GESTURES: tuple[Topic[Any], ...] = (GESTURE_NOD, GESTURE_SHAKE, GESTURE_ENDED)
ATTENTION: tuple[Topic[Any], ...] = (ANSWER_VERDICT, ATTENTION_ADDRESSEE, ATTENTION_TURNED)

TOPICS: dict[str, Topic[Any]] = {
    topic.name: topic for topic in list(globals().values()) if isinstance(topic, Topic)
}
