"""Where the bus is."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from headcue.config.section import Section
from headcue.messages.topics import Lane

Port = Annotated[int, Field(ge=1, le=65535)]


class BusSettings(Section):
    host: str = Field(default="127.0.0.1", pattern=r"^\w[\w.-]*$")
    """Where services and clients find the broker."""
    bind: str = "127.0.0.1"
    """The interface of the plain ports. Whoever reaches them can see the video and move the
    robot, so other machines should use a key instead."""
    publish_port: Port = 5555
    """Senders connect here."""
    subscribe_port: Port = 5556
    """Subscribers connect here."""
    frame_publish_port: Port = 5557
    """Senders of pictures connect here."""
    frame_subscribe_port: Port = 5558
    """Subscribers to pictures connect here."""
    keys: Path | None = None
    """On the broker's machine: the folder that `headcue keys` keeps. With it, the broker opens
    the four encrypted ports to other machines."""
    key: Path | None = None
    """On another machine: its key file, from `headcue keys add`. With it, services and clients
    use the encrypted ports."""
    remote_bind: str = "0.0.0.0"
    """The interface of the encrypted ports."""
    remote_publish_port: Port = 5565
    """Senders with a key connect here."""
    remote_subscribe_port: Port = 5566
    """Subscribers with a key connect here. A listen-only key opens no other port."""
    remote_frame_publish_port: Port = 5567
    """Senders of pictures with a key connect here."""
    remote_frame_subscribe_port: Port = 5568
    """Subscribers to pictures with a key connect here."""

    def ports(self, lane: Lane, remote: bool = False) -> tuple[int, int]:
        """The lane's port for senders, and its port for subscribers."""
        if lane == "frames":
            if remote:
                return self.remote_frame_publish_port, self.remote_frame_subscribe_port
            return self.frame_publish_port, self.frame_subscribe_port
        if remote:
            return self.remote_publish_port, self.remote_subscribe_port
        return self.publish_port, self.subscribe_port
