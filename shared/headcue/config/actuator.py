"""The actuator service."""

from headcue.config.section import Section
from headcue.messages.robot import Mode


class ActuatorSettings(Section):
    mode: Mode = "off"
    """What the robot does about the person, at the start."""
