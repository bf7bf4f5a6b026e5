"""The stop latch, which is a file so that it outlasts the service."""

import json
import os

from headcue.actuator.safety.state_folder import state_folder
from headcue.config.actuator import ActuatorSettings
from headcue.errors import UserError
from headcue.files.output import whole_file


class StopLatch:
    """The robot is stopped while the file exists, whoever made it and whatever it holds."""

    def __init__(self, settings: ActuatorSettings) -> None:
        self.path = state_folder(settings) / "robot-stopped.json"
        self._unsaved = False

    @property
    def stopped(self) -> bool:
        return self._unsaved or os.path.lexists(self.path)

    def stop(self, stamp: float) -> None:
        """The robot stops even if this raises."""
        self._unsaved = True
        try:
            with whole_file(self.path) as draft:
                draft.write_text(json.dumps({"version": 1, "stamp": stamp}))
        except (UserError, OSError) as error:
            raise UserError(f"The robot is stopped, but only until a restart. {error}") from None
        self._unsaved = False

    def release(self) -> None:
        try:
            if os.path.lexists(self.path):
                self.path.unlink()
        except OSError as error:
            raise UserError(f"Cannot remove {self.path}: {error.strerror}. Remove it.") from None
        self._unsaved = False
