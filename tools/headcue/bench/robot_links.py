"""Robots that are hard to drive, on the actuator's simulated clock."""

from collections.abc import Sequence

from headcue.actuator.drivers.link import Feedback, Link
from headcue.actuator.drivers.virtual import VirtualLink
from headcue.actuator.profile import Profile
from headcue.bench.trajectory_controller import PERIOD_S, TrajectoryController
from headcue.bus.service import Now
from headcue.robot.joints import Joints


class SlowLink(VirtualLink):
    """The virtual head, behind a driver whose `move` blocks for `move_s`."""

    def __init__(self, profile: Profile, move_s: float) -> None:
        super().__init__(profile)
        self.move_s = move_s
        self.sent: list[tuple[float, float, float]] = []
        self._time_s = self._free_s = 0.0

    def feedback(self, now: Now) -> Feedback:
        self._time_s = now.steady_s
        return super().feedback(now)

    def ready(self) -> bool:
        return self._time_s > self._free_s

    def send(self, target: Joints) -> None:
        super().send(target)
        self.sent.append((self._time_s, *target))
        self._free_s = self._time_s + self.move_s + 0.001  # a real one never ends on the tick


class ControllerLink(Link):
    """A ROS 2 head that gets each target at the times `due_s` of a trajectory."""

    def __init__(self, distribution: str, due_s: Sequence[float], lag_s: float = 0.04) -> None:
        self._controller, self._due_s = TrajectoryController(distribution, (0, 0), lag_s), due_s
        self._cycles = 0

    def feedback(self, now: Now) -> Feedback:
        while self._cycles < round(now.steady_s / PERIOD_S):
            self._controller.update()
            self._cycles += 1
        return Feedback(now.stamp, Joints(*self._controller.positions), measured=True)

    def send(self, target: Joints) -> None:
        self._controller.accept([(due_s, target) for due_s in self._due_s])

    def close(self) -> None:
        """There is no connection to close."""
