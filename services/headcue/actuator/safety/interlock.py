"""The interlock: passes targets to the robot, and holds the head whenever that is unsafe."""

import math

from headcue.actuator.control.behaviour import Behaviour
from headcue.actuator.drivers.link import Feedback, Link
from headcue.actuator.profile import Profile
from headcue.actuator.safety.following_error import FollowingErrorMonitor
from headcue.actuator.safety.stop_latch import StopLatch
from headcue.bus.service import Now
from headcue.errors import UserError

STOPPED = "The robot is stopped. Run headcue robot release."
FOLLOWING_ERROR = (
    "The head did not follow its commands, and is held. Check that its motors are on and that "
    "nothing else drives or blocks it, then run headcue robot release."
)
MAX_STALL_S = 1.0
"""After a longer stall of the service itself, whatever was under way is stale."""


class Interlock:
    def __init__(
        self, link: Link, behaviour: Behaviour, profile: Profile, latch: StopLatch
    ) -> None:
        self._link, self._behaviour, self._profile, self._latch = link, behaviour, profile, latch
        self.connected = False
        self.feedback = Feedback(0.0, profile.home, measured=False)
        self._following_error = False
        self._monitor = FollowingErrorMonitor(profile.home, profile.tolerance_deg)
        self._moved_s = 0.0
        self._stop_stamp = -math.inf

    @property
    def stopped(self) -> bool:
        return self._following_error or self._latch.stopped

    @property
    def hold_reason(self) -> str | None:
        """Why the head may not move."""
        if self.stopped:
            return FOLLOWING_ERROR if self._following_error else STOPPED
        return None if self.connected else self._link.trouble or "The robot is out of reach."

    def stop(self, given_stamp: float, now: Now) -> None:
        self._stop_stamp = min(given_stamp, now.stamp)
        self._behaviour.hold(now.steady_s)
        self._latch.stop(now.stamp)

    def release(self, given_stamp: float, now: Now) -> None:
        if given_stamp < self._stop_stamp <= now.stamp:
            raise UserError("The release was given before the last stop. Release again.")
        self._latch.release()
        self._following_error = False

    def sense(self, now: Now) -> None:
        feedback = self._link.feedback(now)
        continuous = self.connected and now.steady_s - self._moved_s < MAX_STALL_S
        self.connected = feedback is not None
        if feedback is None:
            self.feedback = Feedback(now.stamp, self.feedback.joints, measured=False)
            self._behaviour.hold(now.steady_s)
            return
        self.feedback = feedback
        verdict = self._monitor.check(feedback.joints, now.steady_s) if continuous else "displaced"
        if verdict != "ok":
            self._following_error |= verdict == "following error"
            self._behaviour.restart(feedback.joints, now.steady_s)
            self._monitor = FollowingErrorMonitor(feedback.joints, self._profile.tolerance_deg)
            self._moved_s = now.steady_s

    def move(self, now: Now, *, brake: bool) -> None:
        """A resting head is sent nothing, so the robot's other programs may use it meanwhile."""
        tick_s = now.steady_s - self._moved_s
        if not self.connected or not self._link.ready() or tick_s <= 0:
            return
        self._moved_s = now.steady_s
        before = self._behaviour.motion.target
        step = self._behaviour.brake if brake or self.stopped else self._behaviour.advance
        target = step(tick_s, now.steady_s)
        if target != before:
            self._link.send(target)
            self._monitor.add_target(target, now.steady_s)
