"""A robot's profile: its driver, joints, signs, limits and home."""

import tomllib
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from pydantic import BaseModel, Field, ValidationError, model_validator

from headcue.config.actuator import ActuatorSettings
from headcue.config.section import Section
from headcue.errors import UserError
from headcue.robot.joints import Joints

SHIPPED = Path(__file__).with_name("profiles")

M = TypeVar("M", bound=BaseModel)


class Joint(Section):
    """Limits and home are in headcue's signs: pan is positive to the left, and tilt down."""

    name: str = ""
    sign: Literal[1, -1] = 1
    min_deg: float = Field(ge=-180, le=180)
    max_deg: float = Field(ge=-180, le=180)
    home_deg: float = 0
    speed_deg_s: float = Field(ge=1, le=1000)
    acceleration_deg_s2: float = Field(ge=10, le=20_000)

    @model_validator(mode="after")
    def _home_is_within_reach(self) -> Self:
        if not self.min_deg <= self.home_deg <= self.max_deg:
            raise ValueError("home_deg must lie from min_deg to max_deg")
        return self

    def clamp(self, angle_deg: float) -> float:
        return min(max(angle_deg, self.min_deg), self.max_deg)


class Profile(Section):
    version: Literal[1]
    name: str = Field(max_length=200)
    folder: Path = SHIPPED
    """Where its file is."""
    driver: str
    address: str = ""
    camera_in_head: bool = False
    camera_delay_s: float = Field(default=0, ge=-1, le=1)
    tolerance_deg: float = Field(default=8, gt=0)
    room: Path | None = None
    pan: Joint
    tilt: Joint
    options: dict[str, Any] = Field(default_factory=dict)

    @property
    def joints(self) -> tuple[Joint, Joint]:
        return self.pan, self.tilt

    @property
    def home(self) -> Joints:
        return Joints(self.pan.home_deg, self.tilt.home_deg)

    def signed(self, pan_deg: float, tilt_deg: float) -> Joints:
        """From headcue's signs to the robot's own, or back."""
        return Joints(pan_deg * self.pan.sign, tilt_deg * self.tilt.sign)

    def options_as(self, model: type[M]) -> M:
        """The `[options]` table, checked against a driver's own model."""
        return _validated(model, self.options, f"the [options] of the profile {self.name}")


def load_profile(settings: ActuatorSettings) -> Profile:
    shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.toml"))}
    path = shipped.get(settings.robot, Path(settings.robot).expanduser())
    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UserError(
            f"Cannot read the robot profile {path}: {error.strerror}. "
            f"Set actuator.robot to a profile file, or to one of {', '.join(shipped)}."
        ) from None
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not TOML in UTF-8: {error}. Correct it.") from None
    overrides = settings.model_dump(
        include={"address", "camera_in_head", "room"}, exclude_none=True
    )
    return _validated(
        Profile,
        {"name": path.stem} | fields | overrides | {"folder": path.absolute().parent},
        str(path),
    )


def _validated(model: type[M], fields: dict[str, Any], where: str) -> M:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        raise UserError(f"In {where}, {key}: {first['msg']}. Correct the profile.") from None
