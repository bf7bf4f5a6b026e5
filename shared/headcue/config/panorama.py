"""The panorama service."""

from headcue.config.section import Section


class PanoramaSettings(Section):
    """The settings of this service."""
