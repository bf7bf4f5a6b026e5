"""Where the bus is."""

from typing import Annotated

from pydantic import Field

from headcue.config.section import Section
from headcue.messages.topics import Lane

Port = Annotated[int, Field(ge=1, le=65535)]


class BusSettings(Section):
    host: str = Field(default="127.0.0.1", pattern=r"^[\w.-]+$")
    """Where services and clients find the broker."""
    bind: str = "127.0.0.1"
    """The interface that the broker listens on. Whoever reaches it can see the video."""
    publish_port: Port = 5555
    """Senders connect here."""
    subscribe_port: Port = 5556
    """Subscribers connect here."""
    frame_publish_port: Port = 5557
    """Senders of pictures connect here."""
    frame_subscribe_port: Port = 5558
    """Subscribers to pictures connect here."""

    def ports(self, lane: Lane) -> tuple[int, int]:
        """The lane's port for senders, and its port for subscribers."""
        if lane == "frames":
            return self.frame_publish_port, self.frame_subscribe_port
        return self.publish_port, self.subscribe_port
