"""Nods and shakes as retico's incremental units. This module needs retico-core."""

from typing import Any

import retico_core
from retico_core import UpdateMessage, UpdateType

from headcue.client import Client
from headcue.messages.gesture import Gesture, GestureEnded
from headcue.messages.topics import GESTURES

WAIT_S = 0.1
"""The longest that the module takes to notice a stop."""
MAX_OPEN = 64
"""A detector that dies ends none of its gestures. Past this many, the oldest is committed."""


class HeadGestureIU(retico_core.IncrementalUnit):  # type: ignore[misc]
    """`payload` is `nod` or `shake`. `gesture` is the announcement, and once committed, the end."""

    gesture: Gesture

    @staticmethod
    def type() -> str:
        return "Head Gesture IU"


class HeadGestureModule(retico_core.AbstractProducingModule):  # type: ignore[misc]
    """Adds a unit as soon as a gesture is recognised, and commits it when the gesture is over."""

    def __init__(self, host: str = "127.0.0.1", port: int = 5556, **kwargs: Any):
        super().__init__(**kwargs)
        self.host, self.port = host, port
        self._open: dict[tuple[str, int | str], HeadGestureIU] = {}

    @staticmethod
    def name() -> str:
        return "headcue Module"

    @staticmethod
    def description() -> str:
        return "Produces the nods and shakes that headcue sees."

    @staticmethod
    def output_iu() -> type[HeadGestureIU]:
        return HeadGestureIU

    def prepare_run(self) -> None:
        self._client = Client(GESTURES, host=self.host, subscribe_port=self.port)

    def shutdown(self) -> None:
        self._client.close()

    def process_update(self, _: object) -> Any:
        if (event := self._client.receive(WAIT_S)) is None:
            return None
        gesture, update = event.message, UpdateMessage()
        key = (gesture.run, gesture.id)
        if not isinstance(gesture, GestureEnded):
            unit = self._open[key] = self.create_iu()
            unit.payload, unit.gesture = gesture.kind, gesture
            update.add_iu(unit, UpdateType.ADD)
            if len(self._open) > MAX_OPEN:
                self._commit(next(iter(self._open)), update)
        elif key in self._open:
            self._open[key].gesture = gesture
            self._commit(key, update)
        return update

    def _commit(self, key: tuple[str, int | str], update: Any) -> None:
        unit = self._open.pop(key)
        unit.committed = True
        update.add_iu(unit, UpdateType.COMMIT)
