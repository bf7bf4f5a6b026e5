"""The whole settings model, and how it is read: a TOML file, then variables, then flags."""

import difflib
import os
import re
import tomllib
from collections.abc import Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from headcue.config.actuator import ActuatorSettings
from headcue.config.bus import BusSettings
from headcue.config.camera import CameraSettings
from headcue.config.gateway import GatewaySettings
from headcue.config.nod import NodSettings
from headcue.config.panorama import PanoramaSettings
from headcue.config.pose import PoseSettings
from headcue.config.tracker import TrackerSettings
from headcue.errors import UserError
from headcue.urls import may_hold_password

PREFIX = "HEADCUE_"
FILE_VARIABLE = "HEADCUE_CONFIG"
MAX_FILE_CHARACTERS = 100_000

_file: ContextVar[Path | None] = ContextVar("file", default=None)
"""The file of the `load_settings` call under way. pydantic-settings has no argument for it."""


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_nested_delimiter="__", env_ignore_empty=True, extra="forbid"
    )

    version: Literal[1] = 1
    bus: BusSettings = BusSettings()
    camera: CameraSettings = CameraSettings()
    pose: PoseSettings = PoseSettings()
    nod: NodSettings = NodSettings()
    tracker: TrackerSettings = TrackerSettings()
    actuator: ActuatorSettings = ActuatorSettings()
    panorama: PanoramaSettings = PanoramaSettings()
    gateway: GatewaySettings = GatewaySettings()

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        """Highest priority first.

        The library's TOML source would skip a missing file or a pipe, and refuse a byte order mark.
        """
        in_file = _lower_keys(_read_file(file)) if (file := _file.get()) else {}
        return init_settings, env_settings, InitSettingsSource(settings_cls, in_file)

    def environment(self) -> dict[str, str]:
        """This process's variables, changed so that a child gets exactly these settings."""
        kept = {key: value for key, value in os.environ.items() if not _is_ours(key)}
        return kept | {
            PREFIX + name.upper(): section.model_dump_json(exclude_unset=True)
            for name, section in self
            if isinstance(section, BaseModel)
        }


def setting_names() -> list[str]:
    """Every setting, as `section.key`."""
    return [
        f"{name}.{key}"
        for name, field in Settings.model_fields.items()
        for key in getattr(field.annotation, "model_fields", ())
    ]


def load_settings(file: Path | None = None, flags: Mapping[str, object] | None = None) -> Settings:
    """`flags` are keyed `section.key`; one that is None was not given."""
    if file is None and os.environ.get(FILE_VARIABLE):
        file = Path(os.environ[FILE_VARIABLE])
    _check_variable_names()
    token = _file.set(file)
    try:
        return Settings(**_by_section(flags or {}))
    except SettingsError as error:
        raise UserError(f"Bad variable: {error}. Spell it {PREFIX}SECTION__KEY.") from None
    except ValidationError as error:
        raise _explain(error) from None
    finally:
        _file.reset(token)


def _by_section(flags: Mapping[str, object]) -> dict[str, Any]:
    sections: dict[str, Any] = {}
    for name, value in flags.items():
        section, _, key = name.lower().partition(".")
        if not key or section not in Settings.model_fields:
            raise _unknown(name)
        if value is not None:
            sections.setdefault(section, {})[key] = value
    return sections


def _explain(error: ValidationError) -> UserError:
    first = error.errors()[0]
    name, given = ".".join(map(str, first["loc"])), first["input"]
    if first["type"] != "extra_forbidden":
        secret = name.startswith(("gateway.token", "gateway.webhooks"))
        shown = "what was given" if secret or may_hold_password(repr(given)) else repr(given)[:60]
        return UserError(f"The setting {name} cannot be {shown}. {first['msg']}.")
    is_section = len(first["loc"]) == 1 and isinstance(given, dict)
    return _unknown(f"{name}.{min(given, default='')}" if is_section else name)


def _is_ours(variable: str) -> bool:
    return variable.upper().startswith(PREFIX)


def _read_file(file: Path) -> dict[str, Any]:
    try:
        with file.open(encoding="utf-8-sig") as opened:
            text = opened.read(MAX_FILE_CHARACTERS)
    except OSError as error:
        raise UserError(f"Cannot read {file}: {error.strerror}. Check the path.") from None
    except UnicodeError:
        raise UserError(f"{file} is not text in UTF-8. Save it as UTF-8.") from None
    if len(text) == MAX_FILE_CHARACTERS:
        raise UserError(f"{file} is too large to be settings. Give a TOML file.")
    lines = text.split("\n")
    for number, line in enumerate(lines, start=1):
        # TOML would silently make a tab and a new line of "C:\temp\new.mp4".
        if re.match(r'[^#"\']*"(?:[^"\\]|\\[\\"u])*\\[^\\"u]', line):
            raise UserError(f"{file}, line {number}: put text with backslashes in single quotes.")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        line = lines[int(place[1]) - 1] if place else ""
        secret = "token" in line.lower() or may_hold_password(line)
        shown = f" in {line[:60]!r}" if line and not secret else ""
        raise UserError(
            f"{file} is not TOML: {error}{shown}. Write text in quotes, and numbers like 0.5."
        ) from None


def _check_variable_names() -> None:
    # pydantic-settings passes over a variable whose section it does not know.
    for variable in filter(_is_ours, os.environ):
        name = variable[len(PREFIX) :].lower().replace("__", ".")
        if variable != FILE_VARIABLE and name.partition(".")[0] not in Settings.model_fields:
            spelt = PREFIX + _nearest(name).upper().replace(".", "__")
            raise UserError(f"There is no setting {variable}. Did you mean {spelt}?")


def _lower_keys(values: dict[str, Any]) -> dict[str, Any]:
    """The names of sections and of their keys may be written in any case."""
    lowered: dict[str, Any] = {}
    for name, value in values.items():
        if isinstance(value, dict) and isinstance(earlier := lowered.get(name.lower(), {}), dict):
            value = earlier | {key.lower(): item for key, item in value.items()}
        lowered[name.lower()] = value
    return lowered


def _nearest(name: str) -> str:
    names = setting_names()
    key = name.rpartition(".")[2]
    same_key = [known for known in names if known.partition(".")[2] == key]
    return difflib.get_close_matches(name, same_key or names, n=1, cutoff=0)[0]


def _unknown(name: str) -> UserError:
    if may_hold_password(name):
        return UserError("A URL stands in place of a setting's name. Write SECTION.KEY=URL.")
    return UserError(f"There is no setting {name}. Did you mean {_nearest(name)}?")
