"""Giving the robot and the panorama a command, and waiting for what becomes of it."""

import asyncio
import time
import uuid
from collections.abc import Mapping
from typing import Any, NamedTuple

from pydantic import ValidationError, create_model

from headcue.client import AsyncClient
from headcue.errors import UserError
from headcue.gateway.hub import Hub
from headcue.gateway.messages import Body, RefusedError
from headcue.messages import topics
from headcue.messages.base import Message
from headcue.messages.panorama import PanoramaCommand, PanoramaState
from headcue.messages.robot import RobotCommand, RobotState

FIND_S = 2.0
"""How long a command waits for its service to be on the bus. More would move a robot late."""
STAMP_S = 0.1
"""Meanwhile it is stamped anew this often, since it expires."""
ANSWER_S, SAVE_S = 5.0, 300.0
"""How long the service may take to confirm a command, and to stitch a panorama."""
MAX_PENDING = 64

_options: dict[str, Any] = {
    name: (field.annotation, field)
    for name, field in RobotCommand.model_fields.items()
    if name not in (*Message.model_fields, "action", "id")
}
RobotOptions = create_model("RobotOptions", __base__=Body, **_options)


class _Target(NamedTuple):
    commands: topics.Topic[Any]
    states: topics.Topic[Any]
    options: type[Body]


TARGETS = {
    target.commands.name: target
    for target in (
        _Target(topics.ROBOT_COMMAND, topics.ROBOT_STATE, RobotOptions),
        _Target(topics.PANORAMA_COMMAND, topics.PANORAMA_STATE, Body),
    )
}


class Commands:
    def __init__(self, hub: Hub, client: AsyncClient):
        self._hub, self._client = hub, client
        self._pending = 0
        self._in_turn = {name: asyncio.Lock() for name in TARGETS}

    async def give(
        self, topic: str, action: object, options: Mapping[str, Any]
    ) -> RobotState | PanoramaState:
        """The state in which the service confirms the command."""
        target = TARGETS[topic]
        try:
            fields = target.options.model_validate(options).model_dump()
            command = target.commands.model(stamp=0, id=uuid.uuid4().hex, action=action, **fields)
        except ValidationError as error:
            raise RefusedError(422, explain(error.errors())) from None
        if self._pending >= MAX_PENDING and action != "stop":
            raise RefusedError(429, f"{MAX_PENDING} commands are waiting already. Slow down.")
        self._pending += 1
        try:
            return await self._confirmed(target, command)
        finally:
            self._pending -= 1

    async def _confirmed(
        self, target: _Target, command: RobotCommand | PanoramaCommand
    ) -> RobotState | PanoramaState:
        with self._hub.listen({target.states.name}) as listener:
            await self._send(target, command)
            deadline_s = time.monotonic() + (SAVE_S if command.action == "save" else ANSWER_S)
            while items := await listener.next(deadline_s - time.monotonic()):
                for item in items:
                    state = item.message
                    assert isinstance(state, RobotState | PanoramaState)
                    for answer in state.answers or ():
                        if answer.id == command.id and answer.refusal:
                            raise RefusedError(409, answer.refusal)
                        if answer.id == command.id:
                            return state
        raise RefusedError(
            504, f"The command was sent, but the {target.states.sender} did not confirm it."
        )

    async def _send(self, target: _Target, command: Message) -> None:
        deadline_s = time.monotonic() + FIND_S
        async with self._in_turn[target.commands.name]:  # a stop must not overtake a release
            while True:
                command.stamp = time.time()
                left_s = deadline_s - time.monotonic()
                try:
                    return await self._client.send(target.commands, command, min(STAMP_S, left_s))
                except UserError as error:
                    if left_s <= STAMP_S:
                        raise RefusedError(503, str(error)) from None


def explain(errors: Any) -> str:
    """The first of pydantic's errors, as one line that does not repeat the input."""
    first = errors[0]
    where = ".".join(map(str, first["loc"]))[:80] or "command"
    return f"{where}: {first['msg'].removeprefix('Value error, ')}."
