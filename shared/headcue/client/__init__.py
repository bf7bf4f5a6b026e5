"""Hear headcue from Python. This needs only pyzmq, msgpack and pydantic."""

from headcue.client.clients import AsyncClient, Client
from headcue.client.event import Event

__all__ = ["AsyncClient", "Client", "Event"]
