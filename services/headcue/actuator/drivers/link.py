"""The service's interface to any robot."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import NamedTuple

from headcue.actuator.driver import Driver
from headcue.bus.service import Now
from headcue.messages.camera import Frame
from headcue.robot.joints import Joints


class Feedback(NamedTuple):
    stamp: float
    joints: Joints
    measured: bool


class Link(ABC):
    """The service's side of a robot, in headcue's signs. Nothing here waits for the robot."""

    trouble: str | None = None
    simulated = False
    """If so, the demo and replays may move it."""
    requirement = Driver.requirement

    @abstractmethod
    def feedback(self, now: Now) -> Feedback | None:
        """None while the robot is out of reach."""

    def ready(self) -> bool:
        """Whether the last target has been passed on. If not, the next step is a larger one."""
        return True

    @abstractmethod
    def send(self, target: Joints) -> None: ...

    def frames(self, now: Now) -> Iterable[Frame]:
        """What is due from the robot's camera, if that comes through this link."""
        return ()

    @abstractmethod
    def close(self) -> None: ...
