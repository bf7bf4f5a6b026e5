"""Sending a command to a service, and awaiting its answer."""

import math
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from headcue.client.clients import Client
from headcue.errors import UserError
from headcue.messages import topics
from headcue.messages.nod import NodState
from headcue.messages.panorama import PanoramaState
from headcue.messages.robot import RobotState

STATE_TOPICS: dict[str, topics.Topic[Any]] = {
    topics.ROBOT_COMMAND.name: topics.ROBOT_STATE,
    topics.NOD_COMMAND.name: topics.NOD_STATE,
    topics.PANORAMA_COMMAND.name: topics.PANORAMA_STATE,
}
"""Where each kind of command is answered."""
SUBSCRIBER_WAIT_S = 2.0
"""How long a command waits for its service to be on the bus. More would move a robot late."""
RESTAMP_S = 0.1
"""Meanwhile it is stamped anew this often, since it expires."""
ANSWER_S = 5.0
"""How long the service may take to answer, not counting the time that it spends stitching."""

State = RobotState | PanoramaState | NodState


class NotSentError(UserError):
    """Nothing subscribes to the command."""


class UnconfirmedError(UserError):
    """The command was sent, and may or may not have been carried out."""


class CommandRefusedError(UserError):
    """The service received the command, and says why it did not carry it out."""


class PendingCommand:
    """All of the exchange but the waiting, which blocks in `send_command` and not in a server."""

    def __init__(
        self,
        topic: topics.Topic[Any],
        fields: Mapping[str, object],
        *,
        stamp: float | None = None,
        patience_s: float = ANSWER_S,
    ) -> None:
        """`stamp` is when the command was given, if not now. Bad fields raise `ValidationError`."""
        self.topic, self.state_topic = topic, STATE_TOPICS[topic.name]
        self.message = topic.model(stamp=0, id=uuid.uuid4().hex, **fields)
        self.answer: Any = None
        self._stamp, self._patience_s = stamp, patience_s
        self._send_by_s = self._answer_by_s = math.inf

    @property
    def sent(self) -> bool:
        return self._answer_by_s < math.inf

    def start(self) -> None:
        """The wait for a subscriber counts from here."""
        self._send_by_s = time.monotonic() + min(SUBSCRIBER_WAIT_S, self._patience_s)

    @contextmanager
    def attempt(self) -> Iterator[float]:
        """Surrounds one `send` of `message`, and gives its time-out. Repeat until `sent`."""
        left_s = self._send_by_s - time.monotonic()
        self.message.stamp = time.time() if self._stamp is None else self._stamp
        try:
            yield min(RESTAMP_S, left_s)
        except UserError as error:
            if left_s <= RESTAMP_S:
                raise NotSentError(str(error)) from None
        else:
            self._answer_by_s = time.monotonic() + self._patience_s

    def wait_s(self) -> float:
        """How long to wait for the next state. Raises when the time is up."""
        if (left_s := self._answer_by_s - time.monotonic()) <= 0:
            raise UnconfirmedError(
                f"The command was sent, but the {self.state_topic.sender} did not confirm it. "
                "Check `headcue status`."
            )
        return left_s

    def is_confirmed_by(self, state: object) -> bool:
        """A refusal is raised."""
        if not isinstance(state, self.state_topic.model):
            return False
        for answer in state.answers or ():
            if answer.id == self.message.id:
                if answer.refusal:
                    raise CommandRefusedError(answer.refusal)
                self.answer = answer
                return True
        if isinstance(state, PanoramaState) and state.saving:
            self._answer_by_s = time.monotonic() + self._patience_s
        return False


def send_command(client: Client, command: PendingCommand) -> Any:
    """The state that confirms the command. `client` subscribes to its `state_topic`."""
    command.start()
    while not command.sent:
        with command.attempt() as timeout_s:
            client.send(command.topic, command.message, timeout_s)
    while True:
        event = client.receive(command.wait_s())
        if event and command.is_confirmed_by(event.message):
            return event.message


def current_state(client: Client, topic: topics.Topic[Any]) -> Any:
    """The next message on the one topic that `client` subscribes to."""
    if event := client.receive(ANSWER_S):
        return event.message
    service = topic.sender if topic is topics.ROBOT_STATE else f"{topic.sender} service"
    raise NotSentError(
        f"No {service} answers. Start it with `headcue run`, or check `headcue status`."
    )
