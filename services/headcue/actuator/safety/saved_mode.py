"""Keeps the mode in a file, so that a restart does not undo a `mode` command."""

import logging
import math
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel, ValidationError

from headcue.actuator.safety.state_folder import state_folder
from headcue.config.actuator import ActuatorSettings
from headcue.errors import UserError
from headcue.files.output import whole_file
from headcue.messages.robot import Mode

RETRY_S = 1.0
"""Between attempts to save, while the folder is not writable."""

log = logging.getLogger(__name__)


class _Record(BaseModel):
    version: Literal[1]
    mode: Mode
    start_mode: Mode
    robot: str
    """With `start_mode`, the settings that `mode` overrides. Other settings make a new start."""


class SavedMode:
    """Whenever the last commanded mode cannot be known, it is taken to be off."""

    def __init__(self, settings: ActuatorSettings) -> None:
        self._settings = settings
        self._path = state_folder(settings) / "robot-mode.json"
        self._unsaved: Mode | None = None
        self._retry_s = -math.inf
        self._error = ""

    @property
    def trouble(self) -> str | None:
        if self._unsaved is None or self._unsaved == self._settings.mode == "off":
            return None
        return (
            f"The mode cannot be saved, so the robot starts in mode off. {self._error} "
            "The setting is actuator.state_dir."
        )

    def restore(self) -> Mode:
        """The mode to start in."""
        mode = self._load()
        self.save(mode)
        if self._unsaved:  # the last run may have been unable to save an `off` too
            mode = self._unsaved = "off"
        if mode != self._settings.mode:
            log.warning(
                "Starting in mode %s, not %s, because of %s. Change it with `headcue mode`.",
                *(mode, self._settings.mode, self._path),
            )
        return mode

    def save(self, mode: Mode) -> None:
        settings = self._settings
        record = _Record(version=1, mode=mode, start_mode=settings.mode, robot=settings.robot)
        try:
            with whole_file(self._path) as draft:
                draft.write_text(record.model_dump_json(), encoding="utf-8")
            self._unsaved = None
        except UserError as error:
            self._unsaved, self._error = mode, str(error)
            with suppress(OSError):  # an empty file needs no space, and means off
                self._path.write_bytes(b"")

    def retry(self, steady_s: float) -> None:
        if self._unsaved and steady_s >= self._retry_s:
            self._retry_s = steady_s + RETRY_S
            self.save(self._unsaved)

    def expire(self) -> None:
        """A commanded mode becomes off, for a next start that may be days away."""
        if self._load() not in ("off", self._settings.mode):
            self.save("off")

    def forget(self) -> None:
        """Let the next start follow its settings."""
        with suppress(OSError):
            self._path.unlink()

    def _load(self) -> Mode:
        settings = self._settings
        try:
            record = _Record.model_validate_json(self._path.read_bytes())
        except FileNotFoundError:
            return settings.mode
        except (OSError, ValidationError):
            return "off"
        same_settings = (record.start_mode, record.robot) == (settings.mode, settings.robot)
        return record.mode if same_settings else settings.mode
