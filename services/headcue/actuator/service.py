"""Subscribes to nods, poses and commands, moves a robot's head, and publishes its state.

Messages are acted on at the next tick, which knows the time and so their age.
"""

import math
from collections.abc import Iterable, Iterator
from typing import Any

from headcue.actuator.behaviour import Behaviour
from headcue.actuator.driver import load_driver
from headcue.actuator.drivers.virtual import VirtualHead, VirtualLink
from headcue.actuator.head import Head
from headcue.actuator.latch import Latch
from headcue.actuator.link import Link, ThreadLink
from headcue.actuator.profile import Profile, load_profile
from headcue.actuator.view import View
from headcue.bus.service import Now, Out, Service
from headcue.config.settings import Settings
from headcue.errors import UserError
from headcue.messages.base import Message
from headcue.messages.gesture import Gesture
from headcue.messages.pose import Poses
from headcue.messages.robot import COMMAND_LIFE_S, Answer, RobotCommand, RobotState
from headcue.messages.topics import (
    GESTURE_NOD,
    HEARTBEAT,
    ROBOT_COMMAND,
    ROBOT_FRAME,
    ROBOT_STATE,
    TOPICS,
    Topic,
)
from headcue.robot.own_motion import OwnMotion

TICK_S, IDLE_TICK_S = 1 / 50, 1 / 36
"""The second is for a head with nothing to do. Each tick costs every reader of `robot.state`."""
BUS_TIMEOUT_S = 1.5
"""Its own heartbeats come back twice a second. Without them, no stop could arrive either."""
CENTRE_WAIT_S = 2.0
"""How long `centre` waits for a face."""
NOTICE_S = 3.0
"""How long the status shows why a message was refused, if its sender asked for no answer."""
ECHO_S = 0.3
"""With the camera in the head, a nod that began before the robot's own gesture had been over for
this long gets no answer. So whatever the camera makes of that gesture, it starts no chain."""
MAX_ANSWERS = 32
LATE_POSES = 10
"""So many in a row are dropped without a notice: a pose service's first few can be slow."""
FIXED_CAMERA = "The camera does not move with the head. Set actuator.camera_in_head to false."


class Actuator(Service):
    publishes = (ROBOT_STATE, ROBOT_FRAME)
    tick_s = TICK_S

    def __init__(self, settings: Settings, profile: Profile, link: Link) -> None:
        self._settings, self.profile = settings.actuator, profile
        self.needs = (TOPICS[self._settings.input],)
        self.subscribes = (*self.needs, GESTURE_NOD, ROBOT_COMMAND, HEARTBEAT)
        self._behaviour = Behaviour(self._settings, profile)
        self.link = link
        self._head = Head(link, self._behaviour, profile, Latch(self._settings))
        self._own_motion = OwnMotion(robot_axes=True)
        self._view = View(settings.camera)
        self._inbox: list[Message] = []
        self._answers: list[tuple[float, Answer]] = []
        self._notice = (-math.inf, "")
        self._late_poses = 0
        self._gestured_stamp = -math.inf
        self._centring: tuple[float, RobotCommand] | None = None
        self._bus_heard_s = math.inf  # until the first heartbeat

    def resting(self) -> bool:
        """Poses are asked for only while they are used, since the tracker works on demand."""
        return self._behaviour.mode != "imitate" and self._centring is None

    def handle(self, topic: Topic[Any], message: Any) -> Iterable[Out]:
        self._inbox.append(message)
        return ()

    def tick(self, now: Now) -> Iterable[Out]:
        self._head.sense(now)
        inbox, self._inbox = self._inbox, []
        for message in inbox:
            self._hear(message, now)
        if self._centring and now.steady_s > self._centring[0]:
            self._answer(self._centring[1], now, "No face is in view. Look at the camera.")
            self._centring = None
        self._head.move(now, brake=now.steady_s - self._bus_heard_s > BUS_TIMEOUT_S)
        if self._behaviour.activity in ("nodding", "shaking"):
            self._gestured_stamp = now.stamp
        state = self._state(now)
        self._imitate(self._own_motion.push(state), now)
        self.trouble = self._trouble(now)
        self.tick_s = IDLE_TICK_S if (state.mode, state.activity) == ("off", "resting") else TICK_S
        return [(ROBOT_STATE, state), *self._pictures(now)]

    def close(self) -> Iterable[Out]:
        self.link.close()
        return ()

    def _hear(self, message: Message, now: Now) -> None:
        if self._bus_heard_s < math.inf or isinstance(message, HEARTBEAT.model):
            self._bus_heard_s = now.steady_s
        try:
            if isinstance(message, RobotCommand):
                self._obey(message, now)
            elif isinstance(message, Gesture) and self._behaviour.mode == "nod-back":
                self._nod_back(message, now)
            elif isinstance(message, Poses) and not self.resting():
                self._follow(message, now)
        except UserError as refusal:
            self._answer(message, now, str(refusal))

    def _nod_back(self, nod: Gesture, now: Now) -> None:
        self._admit(nod, now, "A nod")
        began_stamp = nod.stamp - (nod.detected_s - nod.start_s)
        echo = self._own_motion.camera_moves and began_stamp < self._gestured_stamp + ECHO_S
        if not (echo or self._head.hindrance):
            self._behaviour.nod_back()

    def _follow(self, poses: Poses, now: Now) -> None:
        self._late_poses = self._late_poses + 1 if _expired(poses, now) else 0
        if 0 < self._late_poses <= LATE_POSES:
            return
        self._admit(poses, now, "A pose")
        if self.profile.camera_in_head and poses.faces:
            self._view.measure(poses.faces[0])
        self._imitate(self._own_motion.push(poses), now)

    def _admit(self, message: Message, now: Now, what: str) -> None:
        if message.origin != "live" and not isinstance(self.link, VirtualLink):
            setting = f"let_{message.origin}_move_real_robot"
            if not getattr(self._settings, setting):
                raise UserError(
                    f"The {message.origin} source does not move a real robot. "
                    f"If it should, set actuator.{setting} to true."
                )
        if _expired(message, now):
            raise UserError(
                f"{what} was ignored: its stamp is over {COMMAND_LIFE_S:g} s from the actuator's "
                "clock. If this goes on, synchronise the machines' clocks."
            )

    def _obey(self, command: RobotCommand, now: Now) -> None:
        behaviour, hindrance = self._behaviour, self._head.hindrance
        if command.action != "stop":
            self._admit(command, now, "A command")
        match command.action:
            case "stop":
                self._head.stop(now)
            case "release":
                self._head.release()
            case "mode":
                behaviour.set_mode(command.mode or behaviour.mode, now.steady_s)
            case "centre":
                self._centring = (now.steady_s + CENTRE_WAIT_S, command)
                return
            case _ if hindrance:
                raise UserError(hindrance)
            case "nod" | "shake":
                behaviour.gesture(command)
            case "look":
                behaviour.look(command)
            case "home":
                behaviour.go_home()
        self._answer(command, now)

    def _answer(self, message: Message, now: Now, refusal: str | None = None) -> None:
        if isinstance(message, RobotCommand) and message.id is not None:
            answer = (now.steady_s + COMMAND_LIFE_S, Answer(id=message.id, refusal=refusal))
            self._answers = [*self._answers, answer][-MAX_ANSWERS:]
        elif refusal:
            self._notice = (now.steady_s + NOTICE_S, refusal)

    def _imitate(self, steadied: list[Poses], now: Now) -> None:
        imitation = self._behaviour.imitation
        view = self._view if self._own_motion.camera_moves else None
        for poses in steadied:
            face = imitation.hear(poses, now, view)
            if face and self._centring:
                imitation.centre(face, now.steady_s)
                self._answer(self._centring[1], now)
                self._centring = None

    def _state(self, now: Now) -> RobotState:
        behaviour, feedback = self._behaviour, self._head.feedback
        self._answers = [answer for answer in self._answers if answer[0] > now.steady_s]
        face = behaviour.imitation.person.face if behaviour.mode == "imitate" else None
        target = behaviour.motion.target
        return RobotState(
            stamp=feedback.stamp,
            pan_deg=feedback.joints.pan_deg,
            tilt_deg=feedback.joints.tilt_deg,
            mode=behaviour.mode,
            measured=feedback.measured,
            connected=self._head.connected,
            stopped=self._head.stopped,
            activity=behaviour.activity,
            face_id=face.face_id if face else None,
            commanded_pan_deg=target.pan_deg,
            commanded_tilt_deg=target.tilt_deg,
            camera_in_head=self.profile.camera_in_head,
            camera_delay_s=self.profile.camera_delay_s,
            profile=self.profile.name,
            answers=[answer for _, answer in self._answers] or None,
        )

    def _trouble(self, now: Now) -> str | None:
        until_s, notice = self._notice
        fixed = self.profile.camera_in_head and not self._own_motion.camera_moves
        lesser = notice if now.steady_s < until_s else FIXED_CAMERA if fixed else None
        return self._head.hindrance or lesser

    def _pictures(self, now: Now) -> Iterator[Out]:
        if isinstance(self.link, VirtualLink) and ROBOT_FRAME.name in self.wanted:
            yield from ((ROBOT_FRAME, frame) for frame in self.link.frames(now))


def _expired(message: Message, now: Now) -> bool:
    return abs(now.stamp - message.stamp) > COMMAND_LIFE_S


def create(settings: Settings) -> Actuator:
    profile = load_profile(settings.actuator)
    driver = load_driver(profile)
    if isinstance(driver, VirtualHead):
        return Actuator(settings, profile, VirtualLink(driver, profile, settings.actuator.room))
    return Actuator(settings, profile, ThreadLink(driver, profile))
