"""The tracker service."""

from headcue.config.section import Section


class TrackerSettings(Section):
    """The settings of this service."""
