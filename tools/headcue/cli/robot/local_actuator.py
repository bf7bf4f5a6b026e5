"""An actuator inside the command's own process, so that nothing else need be running."""

import time
from collections.abc import Iterator

from headcue.actuator.drivers.loading import open_link
from headcue.actuator.profile import load_profile
from headcue.actuator.service import Actuator
from headcue.bus.service import Now
from headcue.client import Client
from headcue.client.commands import PendingCommand
from headcue.config.settings import Settings
from headcue.messages.base import Message
from headcue.messages.robot import RobotState
from headcue.messages.topics import ROBOT_COMMAND


class LocalActuator:
    """It is in mode off, and leaves the service's saved mode alone."""

    def __init__(self, frames: Client, settings: Settings) -> None:
        """`frames` subscribes to `robot.frame`."""
        self._frames = frames
        off = settings.actuator.model_copy(update={"mode": "off"})
        self.profile = load_profile(off)
        settings = settings.model_copy(update={"actuator": off})
        self._actuator = Actuator(settings, self.profile, open_link(self.profile))

    @property
    def trouble(self) -> str | None:
        return self._actuator.trouble

    @property
    def requirement(self) -> str:
        return self._actuator.link.requirement

    @property
    def period_s(self) -> float:
        return self._actuator.driver_period_s

    def messages(self, seconds: float) -> Iterator[Message]:
        """Runs the actuator, and gives its states and the robot's frames."""
        end_s = time.monotonic() + seconds
        while time.monotonic() < end_s:
            tick_due_s = time.monotonic() + self._actuator.tick_s
            while (left_s := tick_due_s - time.monotonic()) > 0:
                if event := self._frames.receive(left_s):
                    yield event.message
            yield from (m for _, m in self._actuator.tick(Now(time.time(), time.monotonic())))

    def states(self, seconds: float) -> Iterator[RobotState]:
        return (message for message in self.messages(seconds) if isinstance(message, RobotState))

    def command(self, **fields: object) -> RobotState:
        """The state that confirms the command. A refusal is raised."""
        command = PendingCommand(ROBOT_COMMAND, fields)
        with command.attempt():
            self._actuator.handle(ROBOT_COMMAND, command.message)
        while True:
            for state in self.states(command.wait_s()):
                if command.is_confirmed_by(state):
                    return state

    def close(self) -> None:
        self._actuator.close()
