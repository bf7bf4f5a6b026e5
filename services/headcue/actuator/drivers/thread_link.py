"""Runs a driver on its own thread, so that a slow or dead robot never blocks the service."""

import logging
import math
import threading
import time
import traceback
from collections import deque
from contextlib import suppress
from typing import NamedTuple

from headcue.actuator.driver import Driver, Reading
from headcue.actuator.drivers.link import Feedback, Link
from headcue.actuator.drivers.redaction import shown_address, without_secrets
from headcue.actuator.profile import Profile
from headcue.bus.service import Now
from headcue.robot.joints import Joints

FEEDBACK_TIMEOUT_S = 0.5
"""Silence after which the robot is out of reach. Shorter stops sooner, and trips on poor Wi-Fi."""
FIRST_FEEDBACK_S = 5.0
POLL_S = 0.01
FIRST_RETRY_S, LAST_RETRY_S = 0.2, 2.0
"""The wait before connecting again doubles from the first to the second."""
CLOCK_WINDOW_S = 0.4
"""Longer takes more jitter out of the robot's stamps, and follows a simulator's slow clock less."""

log = logging.getLogger(__name__)


class _ClockOffset(NamedTuple):
    arrival: float
    offset_s: float


class _Received(NamedTuple):
    steady_s: float
    feedback: Feedback


class _Pending(NamedTuple):
    steady_s: float
    target: Joints


class RobotClock:
    """Turns the robot's times into stamps, taking the quickest recent delivery as instant."""

    def __init__(self) -> None:
        self._offsets: deque[_ClockOffset] = deque()

    def stamp(self, robot_time_s: float | None, arrival: float) -> float:
        if not robot_time_s:
            return arrival
        self._offsets.append(_ClockOffset(arrival, arrival - robot_time_s))
        while abs(arrival - self._offsets[0].arrival) > CLOCK_WINDOW_S:
            self._offsets.popleft()
        return robot_time_s + min(sample.offset_s for sample in self._offsets)


class ThreadLink(Link):
    def __init__(self, driver: Driver, profile: Profile) -> None:
        self._driver, self._profile = driver, profile
        self._where = profile.name + (f" at {shown_address(profile)}" if profile.address else "")
        self.trouble = f"Connecting to the robot {self._where}."
        self.requirement = without_secrets(driver.requirement, profile)
        self._sent = profile.home  # all that is known of a robot with no feedback
        self._received: _Received | None = None
        self._pending: _Pending | None = None
        self._outage = False  # until the service has seen it, so that it starts afresh
        self._wake, self._closing = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._work, name="robot", daemon=True)
        self._thread.start()

    def feedback(self, now: Now) -> Feedback | None:
        if self._outage:
            self._outage, self._pending = False, None
            return None
        received = self._received
        if received is None:
            return None
        if time.monotonic() - received.steady_s > FEEDBACK_TIMEOUT_S:
            self.trouble = self.trouble or (
                f"The robot {self._where} has stopped answering, or a call to its driver takes "
                f"over {FEEDBACK_TIMEOUT_S:g} s."
            )
            return None
        return received.feedback

    def ready(self) -> bool:
        return self._pending is None

    def send(self, target: Joints) -> None:
        self._pending = _Pending(time.monotonic(), target)
        self._wake.set()

    def close(self) -> None:
        self._closing.set()
        self._thread.join(FEEDBACK_TIMEOUT_S)

    def _work(self) -> None:
        retry_s = FIRST_RETRY_S
        while not self._closing.is_set():
            try:
                self._driver.connect()
                self._serve()
            except Exception as error:  # a third party's driver may raise anything
                log.debug("%s", without_secrets(traceback.format_exc(), self._profile))
                reason = without_secrets(str(error).rstrip("."), self._profile)
                reason = reason or type(error).__name__
                self.trouble = f"Cannot reach the robot {self._where}: {reason}."
            retry_s = FIRST_RETRY_S if self._received else min(2 * retry_s, LAST_RETRY_S)
            self._outage, self._received = True, None
            with suppress(Exception):
                self._driver.close()
            self._closing.wait(retry_s)

    def _serve(self) -> None:
        clock = RobotClock()
        deadline_s = time.monotonic() + FIRST_FEEDBACK_S
        while not self._closing.is_set():
            self._wake.wait(POLL_S)
            self._wake.clear()
            reading = self._driver.read()  # first, so that `move` knows the newest state
            feedback = None
            if not self._driver.has_feedback:
                feedback = Feedback(time.time(), self._sent, measured=False)
            elif reading is not None:
                feedback = self._measured(reading, clock)
            elif time.monotonic() > deadline_s:
                raise TimeoutError("it reports no joint angles")
            if feedback:  # before `move`, which may take long and would make its stamp late
                self._received, self.trouble = _Received(time.monotonic(), feedback), None
                deadline_s = time.monotonic() + FEEDBACK_TIMEOUT_S
            self._pass_on_target()

    def _pass_on_target(self) -> None:
        pending = self._pending
        if pending is None:
            return
        given_s, target = pending
        if self._received and not self._outage and time.monotonic() - given_s < FEEDBACK_TIMEOUT_S:
            self._driver.move(*self._profile.signed(*target))
            self._sent = target
        else:
            self._outage = True
        self._pending = None

    def _measured(self, reading: Reading, clock: RobotClock) -> Feedback:
        pan_deg, tilt_deg, robot_time_s = reading
        if not (abs(pan_deg) <= 360 and abs(tilt_deg) <= 360 and math.isfinite(robot_time_s or 0)):
            raise ValueError(f"it reports the angles {pan_deg:g}° and {tilt_deg:g}°")
        joints = self._profile.signed(float(pan_deg), float(tilt_deg))
        return Feedback(clock.stamp(robot_time_s, time.time()), joints, measured=True)
