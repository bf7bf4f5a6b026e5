"""The panorama service."""

from pathlib import Path

from headcue.config.section import Section


class PanoramaSettings(Section):
    folder: Path | None = None
    """Where snapshots and panoramas go. By default, `panoramas` in the user's data folder."""
    autostart: bool = False
    """Take and store snapshots from the start, without waiting for `headcue panorama start`."""
