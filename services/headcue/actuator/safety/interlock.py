"""The interlock: passes targets to the robot, and holds the head whenever that is unsafe."""

import math

from headcue.actuator.control.behaviour import Behaviour
from headcue.actuator.control.gestures import NOD_DOWN_S
from headcue.actuator.control.pace import Pace
from headcue.actuator.drivers.link import Feedback, Link
from headcue.actuator.profile import Profile
from headcue.actuator.safety.following_error import FollowingErrorMonitor
from headcue.actuator.safety.stop_latch import StopLatch
from headcue.bus.service import Now
from headcue.errors import UserError

STOPPED = "The robot is stopped. Run headcue robot release."
FOLLOWING_ERROR = (
    "The head did not follow its commands, and is held. {} Then run headcue robot release."
)
MOTIONLESS = "The head does not move when it is told to. {}"
SLOW_DRIVER = "The driver takes {:.2f} s for each move, which is too long for a nod. Speed it up."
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
        self.pace = Pace()
        self._moved_s = 0.0
        self._stop_stamp = -math.inf

    @property
    def stopped(self) -> bool:
        return self._following_error or self._latch.stopped

    @property
    def hold_reason(self) -> str | None:
        """Why the head may not move."""
        if self.stopped:
            return FOLLOWING_ERROR.format(self._remedy) if self._following_error else STOPPED
        return None if self.connected else self._link.trouble or "The robot is out of reach."

    @property
    def warning(self) -> str | None:
        """Why a head that may move does so badly."""
        if self._monitor.motionless:
            return MOTIONLESS.format(self._remedy)
        period_s = self.pace.period_s
        return SLOW_DRIVER.format(period_s) if period_s > 1.5 * NOD_DOWN_S else None

    @property
    def _remedy(self) -> str:
        return f"Check that {self._link.requirement}, and that nothing else drives or blocks it."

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
        if not self.connected or tick_s <= 0:
            return
        if not self._link.ready():
            self.pace.waited()
            return
        self._moved_s = now.steady_s
        behaviour, before = self._behaviour, self._behaviour.motion.target
        if braking := brake or self.stopped:
            behaviour.hold(now.steady_s)
        if self.pace.is_stall(tick_s):
            target = behaviour.motion.stall(tick_s)
        else:
            target = behaviour.brake(tick_s) if braking else behaviour.advance(tick_s, now.steady_s)
        if target != before:
            self._link.send(target)
            self.pace.sent()
            self._monitor.add_target(target, now.steady_s)
