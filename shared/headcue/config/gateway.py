"""The gateway service."""

import re
from typing import Annotated
from urllib.parse import quote

from pydantic import BeforeValidator, Field, HttpUrl, IPvAnyAddress
from pydantic_settings import NoDecode

from headcue.config.bus import Port
from headcue.config.section import ROS_TOPIC, PoseTopic, Section


def _split(value: object) -> object:
    """In a variable or a flag, a list is words with spaces between them, or is written as JSON."""
    if not isinstance(value, str):
        return value
    return re.findall(r'"([^"]*)"', value) if value.startswith("[") else value.split()


_Words = BeforeValidator(_split)
Origin = Annotated[str, Field(pattern=r"^https?://[a-z0-9.\[\]:_-]+$")]


class GatewaySettings(Section):
    port: Port = 8765
    """The HTTP port."""
    bind: IPvAnyAddress = Field(default="127.0.0.1", validate_default=True)
    """The address to listen on. Any but loopback takes a `token`."""
    published_on: IPvAnyAddress | None = None
    """In a container only: the host's address on which the port is published. This, in place of
    `bind`, then decides whether a token is needed."""
    token: str | None = Field(default=None, pattern=r"^[!-~]{16,200}$", repr=False)
    """A secret of at least 16 characters. If it is set, every request must give it."""
    hosts: Annotated[tuple[str, ...], NoDecode, _Words] = ()
    """Names besides localhost by which a gateway with no token may be addressed."""
    origins: Annotated[tuple[Origin, ...], NoDecode, _Words] = ()
    """Other sites whose pages may use the gateway, such as `http://localhost:3000`."""
    input: PoseTopic = "pose.landmarks"
    """The poses that faces are found and lost in, and that the dashboard shows."""
    max_clients: int = Field(default=200, ge=1, le=10000)
    """How many streams and waits may be open at once."""
    webhooks: Annotated[tuple[HttpUrl, ...], NoDecode, _Words] = Field(default=(), max_length=32)
    """Each gesture and face event is posted to these URLs."""
    psi_port: Port | None = None
    """If set, events and poses are published on this port in the format of Microsoft's psi."""
    ros_topic: str | None = Field(default=None, pattern=ROS_TOPIC)
    """If set, gestures, answers and the addressee are published on this ROS 2 topic, such as
    `/headcue/events`."""
    ros_peer: str | None = None
    """The address of its subscribers' machine, on a network with no multicast."""

    @property
    def url(self) -> str:
        """Where a program on this machine finds the gateway."""
        address = self.bind
        if address.is_unspecified:
            return f"http://{'[::1]' if address.version == 6 else '127.0.0.1'}:{self.port}"
        return f"http://{f'[{address}]' if address.version == 6 else address}:{self.port}"

    @property
    def dashboard_url(self) -> str:
        """The address to open in a browser. It holds the token."""
        return f"{self.url}/?token={quote(self.token, safe='')}" if self.token else f"{self.url}/"
