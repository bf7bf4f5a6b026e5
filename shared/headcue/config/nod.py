"""The nod service."""

from headcue.config.section import PoseTopic, Section


class NodSettings(Section):
    input: PoseTopic = "pose.landmarks"
    """The poses that gestures are found in."""
