"""Giving the actuator a command, and waiting for its answer."""

import time
import uuid
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from headcue.client import Client
from headcue.errors import UserError
from headcue.messages.base import Message
from headcue.messages.robot import RobotCommand, RobotState
from headcue.messages.topics import ROBOT_COMMAND

PATIENCE_S = 5.0
NO_ANSWER = "No actuator answers. Start it with `headcue run`, or check `headcue status`."


class Remote:
    """`client` subscribes to `robot.state`."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def messages(self, seconds: float) -> Iterator[Message]:
        end_s = time.monotonic() + seconds
        while (left_s := end_s - time.monotonic()) > 0 and (event := self._client.receive(left_s)):
            yield event.message

    def send(self, command: RobotCommand, patience_s: float) -> None:
        self._client.send(ROBOT_COMMAND, command, patience_s)

    def states(self, seconds: float) -> Iterator[RobotState]:
        return (message for message in self.messages(seconds) if isinstance(message, RobotState))

    def state(self) -> RobotState:
        for state in self.states(PATIENCE_S):
            return state
        raise UserError(NO_ANSWER)

    def command(self, patience_s: float = PATIENCE_S, **fields: Any) -> RobotState:
        """The state that accepts the command. A refusal is raised."""
        try:
            command = RobotCommand(stamp=0, id=uuid.uuid4().hex, **fields)
        except ValidationError as error:
            first = error.errors()[0]
            name = "".join(map(str, first["loc"])) or "command"
            raise UserError(f"Bad {name}: {first['msg']}. See --help.") from None
        if command.action != "stop":
            self.state()  # the command's short life starts only once the bus is there
        command.stamp = time.time()
        self.send(command, patience_s)
        for state in self.states(patience_s):
            for answer in state.answers or ():
                if answer.id == command.id and answer.refusal:
                    raise RefusalError(answer.refusal)
                if answer.id == command.id:
                    return state
        raise UserError(NO_ANSWER)


class RefusalError(UserError):
    """The actuator heard the command, and says why it did not carry it out."""
