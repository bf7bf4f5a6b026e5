"""The robot's head."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from headcue.messages.base import Message, Record, Whole

Mode = Literal["off", "nod-back", "imitate", "follow", "follow-nod-back"]
Action = Literal["mode", "nod", "shake", "look", "home", "centre", "stop", "release"]
Activity = Literal["resting", "following", "holding", "looking", "nodding", "shaking"]

COMMAND_LIFE_S = 1.0
"""A command whose `stamp` is further than this from the actuator's clock is refused."""
MAX_ID_LENGTH = 64


class Answer(Record):
    """What became of a command."""

    id: str
    """The command's `id`."""
    refusal: str | None = None
    """Why it was not carried out, in words. Absent if it was accepted."""


class RobotState(Message):
    """Where the robot's head is. `stamp` is the moment that the joints were measured."""

    pan_deg: float
    """Positive to the robot's left."""
    tilt_deg: float
    """Positive down."""
    mode: Mode
    """What the robot does about the person."""
    measured: bool = True
    """False when the angles are the commanded ones, because the robot reports none."""
    connected: bool = True
    """False while the robot is out of reach. The angles are then the last ones known."""
    stopped: bool = False
    """True from a `stop` command until a `release`."""
    activity: Activity = "resting"
    """What the head is doing."""
    face_id: Whole | None = None
    """The person whom the robot attends to."""
    commanded_pan_deg: float | None = None
    """The pan that the driver was last given."""
    commanded_tilt_deg: float | None = None
    """The tilt that the driver was last given."""
    camera_in_head: bool = False
    """True when the camera that watches the person moves with this head."""
    camera_delay_s: float = Field(default=0, ge=-1, le=1)
    """That camera's pictures show where the head was this long before their `stamp`."""
    profile: str = Field(default="", max_length=200)
    """The name of the robot's profile."""
    answers: list[Answer] | None = None
    """What became of the commands of the last second that had an `id`."""


class RobotCommand(Message):
    """An order to the actuator. `stamp` is when it was given: all but `stop` expire in 1 s."""

    action: Action
    """`mode` sets the mode. `nod` and `shake` are played once, on top of other motion. `look`
    turns to the given angles or face, and `home` ends a look. `centre` takes the person's present
    pose as neutral. `stop` holds the head still until `release`."""
    id: str | None = Field(default=None, max_length=MAX_ID_LENGTH)
    """Optional. If given, `robot.state` lists the command under `answers`."""
    mode: Mode | None = None
    """For `mode`: the new mode."""
    pan_deg: float | None = Field(default=None, ge=-360, le=360)
    """For `look`: positive to the robot's left. If absent, the pan stays."""
    tilt_deg: float | None = Field(default=None, ge=-360, le=360)
    """For `look`: positive down. If absent, the tilt stays."""
    face_id: Whole | None = None
    """For `look`, in place of angles: a face in view, which the head then stays on."""
    hold_s: float | None = Field(default=None, ge=0, le=3600)
    """For `look`: how long to stay there. If absent, until `home`, `mode` or another `look`."""
    speed_deg_s: float | None = Field(default=None, ge=1, le=1000)
    """For `look`: how fast to turn. The robot's own limit still holds."""
    amplitude_deg: float | None = Field(default=None, ge=1, le=45)
    """For `nod` and `shake`: the swing, peak to peak."""
    cycles: int | None = Field(default=None, ge=1, le=10)
    """For `nod` and `shake`: how many times there and back."""

    @model_validator(mode="before")
    @classmethod
    def _a_stop_ignores_its_options(cls, fields: Any) -> Any:
        """So that no mistake in them keeps it from acting."""
        if not (isinstance(fields, dict) and fields.get("action") == "stop"):
            return fields
        usable_id = isinstance(fields.get("id"), str) and len(fields["id"]) <= MAX_ID_LENGTH
        kept = {*Message.model_fields, "action", *(["id"] if usable_id else [])}
        return {name: value for name, value in fields.items() if name in kept}

    @model_validator(mode="after")
    def _has_what_its_action_needs(self) -> Self:
        if self.action == "mode" and self.mode is None:
            raise ValueError("the action mode needs a mode")
        has_angle = self.pan_deg is not None or self.tilt_deg is not None
        if self.action == "look" and has_angle == (self.face_id is not None):
            raise ValueError("the action look needs pan_deg or tilt_deg, or else face_id")
        return self
