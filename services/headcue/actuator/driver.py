"""What a robot driver is."""

from abc import ABC, abstractmethod
from typing import NamedTuple


class Reading(NamedTuple):
    """Measured angles, in the robot's own signs."""

    pan_deg: float
    tilt_deg: float
    robot_time_s: float | None = None
    """When, by any clock of the robot's. Without it, the moment of arrival is used."""


class Driver(ABC):
    """The connection to one robot. Its entry point is a function from a `Profile` to a driver.

    These methods are called from one thread, which is not the service's, so they may block: a slow
    `move` gets fewer, larger steps. Any exception leads to `close`, and then to `connect` again.
    """

    has_feedback = False
    """If so, `read` must give a reading at least every half second."""
    requirement = "its motors are on"
    """What the user is told to check when the head does not move."""

    @abstractmethod
    def connect(self) -> None: ...

    @abstractmethod
    def move(self, pan_deg: float, tilt_deg: float) -> None:
        """Go here now. The angles are in the robot's own signs, and already smooth and limited."""

    def read(self) -> Reading | None:
        """The newest reading since the last call, or None. It must not wait for one to come, since
        no target is passed on meanwhile."""
        return None

    @abstractmethod
    def close(self) -> None:
        """Let go, and discard whatever is unsent. Also called after a `connect` that failed."""
