"""Commands from HTTP and WebSocket clients to the robot, the panorama and the detector."""

import asyncio
import contextlib
import time
from collections.abc import Mapping
from typing import Any, NamedTuple, cast

from pydantic import Field, ValidationError, create_model

from headcue.client import AsyncClient
from headcue.client.commands import (
    ANSWER_S,
    CommandRefusedError,
    NotSentError,
    PendingCommand,
    State,
    UnconfirmedError,
)
from headcue.errors import UserError
from headcue.gateway.hub import Hub
from headcue.gateway.messages import Body, RefusedError
from headcue.messages import topics
from headcue.messages.base import Message
from headcue.messages.robot import COMMAND_LIFE_S, RobotCommand

MAX_PENDING = 64
REPEAT_S = 0.3
"""Between repeats of an unconfirmed stop."""
UNCONFIRMED_STOP = "The stop is NOT confirmed, and the robot may still move. Use its own stop."
STATUS_OF: dict[type[UserError], int] = {
    CommandRefusedError: 409,
    NotSentError: 503,
    UnconfirmedError: 504,
}
STAMP_HELP = (
    "When the command was given, in UTC seconds by the gateway's clock. "
    f"It is refused if it arrives over {COMMAND_LIFE_S:g} s later. A robot's stop never is."
)


class Options(Body):
    stamp: float | None = Field(default=None, description=STAMP_HELP)


_robot_fields: dict[str, Any] = {
    name: (field.annotation, field)
    for name, field in RobotCommand.model_fields.items()
    if name not in (*Message.model_fields, "action", "id")
}
RobotOptions = create_model("RobotOptions", __base__=Options, **_robot_fields)


class TuneOptions(Options):
    sensitivity: float = Field(ge=0, le=1, strict=True)
    """From 0 to 1. Higher finds more gestures, and more false ones."""


class _Target(NamedTuple):
    topic: topics.Topic[Any]
    options: type[Options]


TARGETS = {
    target.topic.name: target
    for target in (
        _Target(topics.ROBOT_COMMAND, RobotOptions),
        _Target(topics.PANORAMA_COMMAND, Options),
        _Target(topics.NOD_COMMAND, TuneOptions),
    )
}


class Commands:
    def __init__(self, hub: Hub, client: AsyncClient):
        self._hub, self._client = hub, client
        self._pending = 0
        self._in_order = {name: asyncio.Lock() for name in TARGETS}
        self._repeated_stop: asyncio.Task[None] | None = None

    async def give(self, topic: str, action: object, options: Mapping[str, Any]) -> State:
        """The state in which the service confirms the command."""
        target = TARGETS[topic]
        if target.topic is topics.ROBOT_COMMAND and action == "stop":
            return await self.stop_robot()
        try:
            checked = target.options.model_validate(options)
            fields, stamp = (
                checked.model_dump(exclude={"stamp"}) | {"action": action},
                checked.stamp,
            )
            command = PendingCommand(target.topic, fields, stamp=stamp)
        except ValidationError as error:
            raise RefusedError(422, explain(error.errors())) from None
        if stamp is not None and abs(age_s := time.time() - stamp) > COMMAND_LIFE_S:
            raise RefusedError(
                409,
                f"The command has expired: its stamp is {abs(age_s):.3g} s from the gateway's "
                "clock. Give it again.",
            )
        if self._pending >= MAX_PENDING:
            raise RefusedError(429, f"{MAX_PENDING} commands are waiting already. Slow down.")
        self._pending += 1
        try:
            if action == "release":
                self._cancel_repeated_stop()
            return await self._exchange(command)
        except (CommandRefusedError, NotSentError, UnconfirmedError) as error:
            raise _refusal(error) from None
        finally:
            self._pending -= 1

    async def stop_robot(self) -> State:
        """One that is not confirmed is repeated, also if its client has hung up."""
        try:
            return await self._exchange(_stop())
        except CommandRefusedError as error:
            raise _refusal(error) from None
        except (NotSentError, UnconfirmedError) as error:
            self._repeat_stop()
            raise RefusedError(STATUS_OF[type(error)], f"{UNCONFIRMED_STOP} {error}") from None
        except asyncio.CancelledError:
            self._repeat_stop()
            raise

    def _repeat_stop(self) -> None:
        async def repeat() -> None:
            with contextlib.suppress(CommandRefusedError):  # it acted, but could not be saved
                while not self._hub.journal.closed:
                    with contextlib.suppress(NotSentError, UnconfirmedError):
                        await self._exchange(_stop(REPEAT_S))
                        return

        self._cancel_repeated_stop()
        self._repeated_stop = asyncio.create_task(repeat())

    def _cancel_repeated_stop(self) -> None:
        if self._repeated_stop:
            self._repeated_stop.cancel()

    async def _exchange(self, command: PendingCommand) -> State:
        command.start()
        with self._hub.listen({command.state_topic.name}) as listener:
            async with self._in_order[command.topic.name]:  # a release must not overtake a stop
                while not command.sent:
                    with command.attempt() as timeout_s:
                        await self._client.send(command.topic, command.message, timeout_s)
            while not self._hub.journal.closed:
                for item in await listener.next(command.wait_s()):
                    if command.is_confirmed_by(item.message):
                        return cast(State, item.message)
        raise UnconfirmedError("The command was sent, but the gateway is shutting down.")


def _stop(patience_s: float = ANSWER_S) -> PendingCommand:
    return PendingCommand(topics.ROBOT_COMMAND, {"action": "stop"}, patience_s=patience_s)


def _refusal(error: UserError) -> RefusedError:
    return RefusedError(STATUS_OF[type(error)], str(error))


def explain(errors: Any) -> str:
    """The first of pydantic's errors, as one line that does not repeat the input."""
    first = errors[0]
    where = ".".join(map(str, first["loc"]))[:80] or "command"
    return f"{where}: {first['msg'].removeprefix('Value error, ')}."
