"""Subscribes to nods, poses and commands, moves a robot's head, and publishes its state.

Messages are acted on at the next tick, which knows the time and so their age.
"""

import math
import sys
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from headcue.actuator.answers import Answers
from headcue.actuator.control.behaviour import Behaviour
from headcue.actuator.control.ego_motion import EgoMotion
from headcue.actuator.control.field_of_view import FieldOfView
from headcue.actuator.control.people import People
from headcue.actuator.drivers.link import Link
from headcue.actuator.drivers.loading import open_link
from headcue.actuator.profile import Profile, load_profile
from headcue.actuator.safety.admission import Admission
from headcue.actuator.safety.interlock import Interlock
from headcue.actuator.safety.saved_mode import SavedMode
from headcue.actuator.safety.stop_latch import StopLatch
from headcue.bus.service import Now, Out, Service
from headcue.config.settings import Settings
from headcue.errors import UserError
from headcue.messages.base import Message
from headcue.messages.gesture import Gesture
from headcue.messages.pose import Poses
from headcue.messages.robot import RobotCommand, RobotState
from headcue.messages.topics import (
    GESTURE_NOD,
    HEARTBEAT,
    ROBOT_COMMAND,
    ROBOT_FRAME,
    ROBOT_STATE,
    TOPICS,
    Topic,
)
from headcue.motion.rotation import has_position

TICK_S, IDLE_TICK_S = 1 / 50, 1 / 36
"""The second is for a head with nothing to do. Each tick costs every reader of `robot.state`."""
UNWATCHED_TICK_S = 0.25
"""For such a head if it is simulated, and nobody subscribes to its state or its pictures."""
BUS_TIMEOUT_S = 1.5
"""Its own heartbeats come back twice a second. Without them, no stop could arrive either."""
CENTRE_WAIT_S = 2.0
"""How long `centre` waits for a face."""
ECHO_S = 0.3
"""With the camera in the head, a nod that began before the robot's own gesture had been over for
this long gets no answer. So the robot never answers what its own motion caused."""
FIXED_CAMERA = "The camera does not move with the head. Set actuator.camera_in_head to false."


class _Centring(NamedTuple):
    command: RobotCommand
    deadline_s: float


class Actuator(Service):
    publishes = (ROBOT_STATE, ROBOT_FRAME)
    tick_s = TICK_S
    reads_at_ticks = True

    def __init__(
        self, settings: Settings, profile: Profile, link: Link, saved_mode: SavedMode | None = None
    ) -> None:
        """Without `saved_mode`, it starts in its settings' mode and remembers none."""
        self._settings, self.profile = settings.actuator, profile
        # Gestures and commands name faces by their ids on the detector's topic.
        self._watched, self._imitated = TOPICS[settings.nod.input], TOPICS[self._settings.input]
        self._people = {topic.name: People() for topic in (self._watched, self._imitated)}
        self.needs = (self._imitated,)
        poses = (TOPICS[name] for name in self._people)
        self.subscribes = (*poses, GESTURE_NOD, ROBOT_COMMAND, HEARTBEAT)
        self._behaviour = Behaviour(self._settings, profile)
        self.link = link
        self._interlock = Interlock(link, self._behaviour, profile, StopLatch(self._settings))
        self._ego_motion = EgoMotion()
        self._field_of_view = FieldOfView(settings.camera)
        self._inbox: list[Out] = []
        self._admission = Admission(self._settings, simulated=link.simulated)
        self._answers = Answers()
        self._saved_mode = saved_mode
        self._started = False
        self._gestured_stamp = -math.inf
        self._centring: _Centring | None = None
        self._bus_alive_s = math.inf  # until the first heartbeat

    def resting(self) -> bool:
        return not (self._imitates or self._behaviour.gazes)

    def unsubscribed(self) -> Sequence[Topic[Any]]:
        """The tracker works on demand, so poses for imitation alone are asked for only then."""
        return () if self._imitates or self._imitated is self._watched else (self._imitated,)

    @property
    def driver_period_s(self) -> float:
        return self._interlock.pace.period_s

    @property
    def _imitates(self) -> bool:
        return self._behaviour.mode == "imitate" or self._centring is not None

    @property
    def _steering(self) -> Topic[Any]:
        """The poses that move the head, unless it is resting."""
        return self._imitated if self._centring or not self._behaviour.gazes else self._watched

    def handle(self, topic: Topic[Any], message: Any) -> Iterable[Out]:
        self._inbox.append((topic, message))
        return ()

    def tick(self, now: Now) -> Iterable[Out]:
        self._sync_saved_mode(now)
        self._interlock.sense(now)
        inbox, self._inbox = self._inbox, []
        for people in self._people.values():
            people.expire(now.steady_s)
        for topic, message in inbox:
            self._receive(topic, message, now)
        if self._centring and now.steady_s > self._centring.deadline_s:
            self._answers.add(
                self._centring.command, now.steady_s, "No face is in view. Look at the camera."
            )
            self._centring = None
        self._interlock.move(now, brake=now.steady_s - self._bus_alive_s > BUS_TIMEOUT_S)
        if self._behaviour.activity in ("nodding", "shaking"):
            self._gestured_stamp = now.stamp
        state = self._state(now)
        self._steer(self._ego_motion.push(state), now)
        self.needs = (self._steering,)
        self.trouble = self._trouble(now)
        self.tick_s = self._tick_s(state)
        frames = self.link.frames(now) if ROBOT_FRAME.name in self.wanted else ()
        return [(ROBOT_STATE, state), *((ROBOT_FRAME, frame) for frame in frames)]

    def close(self) -> Iterable[Out]:
        self.link.close()
        crashing = sys.exception() is not None
        if self._saved_mode and self._started and not crashing:
            self._saved_mode.expire()
        return ()

    def _tick_s(self, state: RobotState) -> float:
        if (state.mode, state.activity) != ("off", "resting"):
            return TICK_S
        watched = any(topic.name in self.wanted for topic in self.publishes)
        return IDLE_TICK_S if watched or not self.link.simulated else UNWATCHED_TICK_S

    def _sync_saved_mode(self, now: Now) -> None:
        """The mode is read at the first tick, which for a standby copy is when it takes over."""
        if self._saved_mode:
            if not self._started:
                self._behaviour.mode = self._saved_mode.restore()
            self._saved_mode.retry(now.steady_s)
        self._started = True

    def _receive(self, topic: Topic[Any], message: Message, now: Now) -> None:
        if self._bus_alive_s < math.inf or isinstance(message, HEARTBEAT.model):
            self._bus_alive_s = now.steady_s
        try:
            if isinstance(message, RobotCommand):
                self._execute(message, now)
            elif isinstance(message, Gesture) and self._behaviour.nods_back:
                self._nod_back(message, now)
            elif isinstance(message, Poses):
                self._people[topic.name].add(message, now.steady_s)
                if topic.name == self._steering.name and not self.resting():
                    self._receive_poses(message, now)
        except UserError as refusal:
            self._answers.add(message, now.steady_s, str(refusal))

    def _nod_back(self, nod: Gesture, now: Now) -> None:
        self._admission.check(nod, now, "A nod")
        began_stamp = nod.stamp - (nod.detected_s - nod.start_s)
        echo = self._ego_motion.camera_moves and began_stamp < self._gestured_stamp + ECHO_S
        addressed = self._people[self._watched.name].may_answer(nod.face_id)
        if addressed and not (echo or self._interlock.hold_reason):
            self._behaviour.nod_back()

    def _receive_poses(self, poses: Poses, now: Now) -> None:
        if not self._admission.accepts_poses(poses, now):
            return
        if self._behaviour.gazes and not all(map(has_position, poses.faces)):
            raise UserError("The poses have no z_mm, so the robot cannot look at a face. Give one.")
        if self.profile.camera_in_head and poses.faces:
            self._field_of_view.estimate_aspect(poses.faces[0])
        self._steer(self._ego_motion.push(poses), now)

    def _execute(self, command: RobotCommand, now: Now) -> None:
        behaviour, hold_reason = self._behaviour, self._interlock.hold_reason
        if command.action != "stop":
            self._admission.check(command, now, "A command")
        match command.action:
            case "stop":
                self._interlock.stop(command.stamp, now)
            case "release":
                self._interlock.release(command.stamp, now)
            case "mode":
                behaviour.set_mode(command.mode or behaviour.mode, now.steady_s)
                if self._saved_mode:
                    self._saved_mode.save(behaviour.mode)
            case "centre":
                self._centring = _Centring(command, now.steady_s + CENTRE_WAIT_S)
                return
            case _ if hold_reason:
                raise UserError(hold_reason)
            case "nod" | "shake":
                behaviour.gesture(command)
            case "look":
                self._check_in_view(command.face_id)
                behaviour.look(command)
            case "home":
                behaviour.go_home()
        self._answers.add(command, now.steady_s)

    def _check_in_view(self, face_id: int | None) -> None:
        in_view = self._people[self._watched.name].in_view
        if face_id is not None and face_id not in in_view:
            others = f"Choose from {', '.join(map(str, in_view))}." if in_view else "Nobody is."
            raise UserError(f"Face {face_id} is not in view. {others}")

    def _steer(self, compensated: list[Poses], now: Now) -> None:
        behaviour, people = self._behaviour, self._people[self._steering.name]
        view = self._field_of_view if self._ego_motion.camera_moves else None
        for poses in compensated:
            if behaviour.gazes and not self._centring:
                behaviour.gaze_at(poses, people.attended, now, self._ego_motion.mount)
                continue
            face = behaviour.imitation.update(poses, people.imitated, now, view)
            if face and self._centring:
                behaviour.imitation.centre(face, now.steady_s)
                self._answers.add(self._centring.command, now.steady_s)
                self._centring = None

    def _state(self, now: Now) -> RobotState:
        behaviour, feedback = self._behaviour, self._interlock.feedback
        face_id = behaviour.face_id
        if face_id is None and behaviour.mode == "nod-back":
            face_id = self._people[self._watched.name].addressee
        target = behaviour.motion.target
        return RobotState(
            stamp=feedback.stamp,
            pan_deg=feedback.joints.pan_deg,
            tilt_deg=feedback.joints.tilt_deg,
            mode=behaviour.mode,
            measured=feedback.measured,
            connected=self._interlock.connected,
            stopped=self._interlock.stopped,
            activity=behaviour.activity,
            face_id=face_id,
            commanded_pan_deg=target.pan_deg,
            commanded_tilt_deg=target.tilt_deg,
            camera_in_head=self.profile.camera_in_head,
            camera_delay_s=self.profile.camera_delay_s,
            profile=self.profile.name,
            answers=self._answers.recent(now.steady_s) or None,
        )

    def _trouble(self, now: Now) -> str | None:
        fixed = self.profile.camera_in_head and not self._ego_motion.camera_moves
        return (
            self._interlock.hold_reason
            or self._interlock.warning
            or self._answers.notice(now.steady_s)
            or (self._saved_mode.trouble if self._saved_mode else None)
            or (FIXED_CAMERA if fixed else None)
        )


def create(settings: Settings) -> Actuator:
    profile = load_profile(settings.actuator)
    return Actuator(settings, profile, open_link(profile), SavedMode(settings.actuator))
