"""The tracker service."""

from pathlib import Path

from headcue.config.section import Section


class TrackerSettings(Section):
    mesh: Path | None = None
    """A `.wfm` face mesh to track with, such as `candide3.wfm`. By default, headcue's own."""
    texture_model: Path | None = None
    """A file from `headcue train tracker`, for the initializer. By default, the shipped one."""
