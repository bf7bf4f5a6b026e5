"""The robot's head."""

from typing import Literal

from headcue.messages.base import Message

Mode = Literal["off", "nod-back", "imitate"]


class RobotState(Message):
    """Where the robot's head is. `stamp` is the moment that the joints were measured."""

    pan_deg: float
    """Positive to the robot's left."""
    tilt_deg: float
    """Positive down."""
    mode: Mode
    """What the robot does about the person."""


class RobotCommand(Message):
    """An order to the actuator."""

    action: str
    """What to do."""
