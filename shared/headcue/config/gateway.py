"""The gateway service."""

from headcue.config.section import Section


class GatewaySettings(Section):
    """The settings of this service."""
