"""A driver on a thread of its own, so that a slow or dead robot never blocks the service."""

import logging
import math
import threading
import time
from collections import deque
from contextlib import suppress
from typing import NamedTuple, Protocol

from headcue.actuator.driver import Driver, Reading
from headcue.actuator.profile import Profile
from headcue.bus.service import Now
from headcue.robot.joints import Joints

FEEDBACK_TIMEOUT_S = 0.5
"""Silence after which the robot is out of reach. Shorter stops sooner, and trips on poor Wi-Fi."""
FIRST_FEEDBACK_S = 5.0
POLL_S = 0.01
RETRY_S = (0.2, 2.0)
"""The wait before connecting again doubles from the first to the second."""
CLOCK_WINDOW_S = 0.4
"""Longer takes more jitter out of the robot's stamps, and follows a simulator's slow clock less."""

log = logging.getLogger(__name__)


class Feedback(NamedTuple):
    stamp: float
    joints: Joints
    measured: bool


class Link(Protocol):
    """The service's side of a robot, in headcue's signs. Nothing here waits for the robot."""

    trouble: str | None

    def feedback(self, now: Now) -> Feedback | None:
        """None while the robot is out of reach."""

    def ready(self) -> bool:
        """Whether the last target has been passed on. If not, the motion waits for it."""

    def send(self, target: Joints) -> None: ...

    def close(self) -> None: ...


class RobotClock:
    """Turns the robot's times into stamps, taking the quickest recent delivery as instant."""

    def __init__(self) -> None:
        self._offsets: deque[tuple[float, float]] = deque()

    def stamp(self, robot_time_s: float | None, arrival: float) -> float:
        if not robot_time_s:
            return arrival
        self._offsets.append((arrival, arrival - robot_time_s))
        while abs(arrival - self._offsets[0][0]) > CLOCK_WINDOW_S:
            self._offsets.popleft()
        return robot_time_s + min(offset for _, offset in self._offsets)


class ThreadLink:
    def __init__(self, driver: Driver, profile: Profile) -> None:
        self._driver, self._profile = driver, profile
        self._where = f"{profile.name} at {profile.address}" if profile.address else profile.name
        self.trouble: str | None = f"Connecting to the robot {self._where}."
        self._sent = profile.home  # all that is known of a robot with no feedback
        self._heard: tuple[float, Feedback] | None = None
        self._target: tuple[float, Joints] | None = None
        self._outage = False  # until the service has seen it, so that it starts afresh
        self._wake, self._closing = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._work, name="robot", daemon=True)
        self._thread.start()

    def feedback(self, now: Now) -> Feedback | None:
        if self._outage:
            self._outage, self._target = False, None
            return None
        heard = self._heard
        if heard is None:
            return None
        if time.monotonic() - heard[0] > FEEDBACK_TIMEOUT_S:
            self.trouble = self.trouble or f"The robot {self._where} has stopped answering."
            return None
        return heard[1]

    def ready(self) -> bool:
        return self._target is None

    def send(self, target: Joints) -> None:
        self._target = (time.monotonic(), target)
        self._wake.set()

    def close(self) -> None:
        self._closing.set()
        self._thread.join(FEEDBACK_TIMEOUT_S)

    def _work(self) -> None:
        retry_s = RETRY_S[0]
        while not self._closing.is_set():
            try:
                self._driver.connect()
                self._serve()
            except Exception as error:  # a stranger's driver may raise anything
                log.debug("The driver failed", exc_info=True)
                reason = str(error).rstrip(".") or type(error).__name__
                self.trouble = f"Cannot reach the robot {self._where}: {reason}."
            retry_s = RETRY_S[0] if self._heard else min(2 * retry_s, RETRY_S[1])
            self._outage, self._heard = True, None
            with suppress(Exception):
                self._driver.close()
            self._closing.wait(retry_s)

    def _serve(self) -> None:
        clock = RobotClock()
        deadline_s = time.monotonic() + FIRST_FEEDBACK_S
        while not self._closing.is_set():
            self._wake.wait(POLL_S)
            self._wake.clear()
            self._pass_on_target()
            reading = self._driver.read()
            if not self._driver.has_feedback:
                feedback = Feedback(time.time(), self._sent, measured=False)
            elif reading is not None:
                feedback = self._measured(reading, clock)
            elif time.monotonic() > deadline_s:
                raise TimeoutError("it reports no joint angles")
            else:
                continue
            self._heard, self.trouble = (time.monotonic(), feedback), None
            deadline_s = time.monotonic() + FEEDBACK_TIMEOUT_S

    def _pass_on_target(self) -> None:
        pending = self._target
        if pending is None:
            return
        given_s, target = pending
        if self._heard and not self._outage and time.monotonic() - given_s < FEEDBACK_TIMEOUT_S:
            self._driver.move(*self._profile.signed(*target))
            self._sent = target
        else:
            self._outage = True
        self._target = None

    def _measured(self, reading: Reading, clock: RobotClock) -> Feedback:
        pan_deg, tilt_deg, robot_time_s = reading
        if not (abs(pan_deg) <= 360 and abs(tilt_deg) <= 360 and math.isfinite(robot_time_s or 0)):
            raise ValueError(f"it reports the angles {pan_deg:g}° and {tilt_deg:g}°")
        joints = self._profile.signed(float(pan_deg), float(tilt_deg))
        return Feedback(clock.stamp(robot_time_s, time.time()), joints, measured=True)
