"""Use headcue from Python. This needs only pyzmq, msgpack and pydantic."""

from headcue.client.clients import AsyncClient, Client
from headcue.client.event import Event
from headcue.client.question import Answer, DetectorDownError

__all__ = ["Answer", "AsyncClient", "Client", "DetectorDownError", "Event"]
