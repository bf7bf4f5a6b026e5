"""Passing the behaviour's motion to the robot, and holding still whenever that is unsafe."""

from headcue.actuator.behaviour import Behaviour
from headcue.actuator.latch import Latch
from headcue.actuator.link import Feedback, Link
from headcue.actuator.profile import Profile
from headcue.actuator.watch import Watch
from headcue.bus.service import Now

STOPPED = "The robot is stopped. Run headcue robot release."
ASTRAY = (
    "The head did not follow its commands, and is held. Check that its motors are on and that "
    "nothing else drives or blocks it, then run headcue robot release."
)
MAX_SILENCE_S = 1.0
"""After a longer stall of the service itself, whatever was under way is stale."""


class Head:
    def __init__(self, link: Link, behaviour: Behaviour, profile: Profile, latch: Latch) -> None:
        self._link, self._behaviour, self._profile, self._latch = link, behaviour, profile, latch
        self.connected = False
        self.feedback = Feedback(0.0, profile.home, measured=False)
        self._astray = False
        self._watch = Watch(profile.home, profile.tolerance_deg)
        self._moved_s = 0.0

    @property
    def stopped(self) -> bool:
        return self._astray or self._latch.stopped

    @property
    def hindrance(self) -> str | None:
        """Why the head may not move."""
        if self.stopped:
            return ASTRAY if self._astray else STOPPED
        return None if self.connected else self._link.trouble or "The robot is out of reach."

    def stop(self, now: Now) -> None:
        self._behaviour.hold(now.steady_s)
        self._latch.stop(now.stamp)

    def release(self) -> None:
        self._latch.release()
        self._astray = False

    def sense(self, now: Now) -> None:
        feedback = self._link.feedback(now)
        continuous = self.connected and now.steady_s - self._moved_s < MAX_SILENCE_S
        self.connected = feedback is not None
        if feedback is None:
            self.feedback = Feedback(now.stamp, self.feedback.joints, measured=False)
            self._behaviour.hold(now.steady_s)
            return
        self.feedback = feedback
        verdict = self._watch.judge(feedback.joints, now.steady_s) if continuous else "moved"
        if verdict != "fine":
            self._astray |= verdict == "astray"
            self._behaviour.restart(feedback.joints, now.steady_s)
            self._watch = Watch(feedback.joints, self._profile.tolerance_deg)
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
            self._watch.sent(target, now.steady_s)
