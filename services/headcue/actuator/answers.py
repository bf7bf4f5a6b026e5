"""What became of recent commands, for `robot.state` and the status."""

import math
from collections import deque
from typing import NamedTuple

from headcue.messages.base import Message
from headcue.messages.robot import COMMAND_LIFE_S, Answer, RobotCommand

MAX_ANSWERS = 32
NOTICE_S = 3.0
"""How long the status shows why a message was refused, if its sender asked for no answer."""


class _Entry(NamedTuple):
    answer: Answer
    until_s: float


class Answers:
    def __init__(self) -> None:
        self._entries: deque[_Entry] = deque(maxlen=MAX_ANSWERS)
        self._notice, self._notice_until_s = "", -math.inf

    def add(self, message: Message, steady_s: float, refusal: str | None = None) -> None:
        if isinstance(message, RobotCommand) and message.id is not None:
            answer = Answer(id=message.id, refusal=refusal)
            self._entries.append(_Entry(answer, steady_s + COMMAND_LIFE_S))
        elif refusal:
            self._notice, self._notice_until_s = refusal, steady_s + NOTICE_S

    def recent(self, steady_s: float) -> list[Answer]:
        return [entry.answer for entry in self._entries if entry.until_s > steady_s]

    def notice(self, steady_s: float) -> str | None:
        return self._notice if steady_s < self._notice_until_s else None
