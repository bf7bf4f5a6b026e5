"""Messages to and from the two parts that ZeroMQ carries."""

from collections.abc import Sequence
from typing import Any

import msgpack
from pydantic import ValidationError

from headcue.messages.base import ENVELOPE, Message
from headcue.messages.topics import TOPICS, M, Topic

Parts = Sequence[bytes | memoryview]


class MalformedMessageError(ValueError):
    """The parts are not a message of their topic."""


def as_map(message: Message) -> dict[str, Any]:
    """The message as it is on the wire, where a field with no value is left out."""
    return message.model_dump(exclude_none=True)


def pack(fields: dict[str, Any]) -> bytes:
    packed: bytes = msgpack.packb(fields)
    return packed


def encode(topic: Topic[Any], message: Message) -> list[bytes]:
    return [topic.name.encode(), pack(as_map(message))]


def validate(topic: Topic[M], fields: object) -> M:
    try:
        message = topic.model.model_validate(fields)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        where = ".".join(map(str, first["loc"])) or "message"
        raise MalformedMessageError(f"{topic.name}: {where}: {first['msg']}") from None
    given = message.model_fields_set
    for name in ENVELOPE:
        if name not in given:
            raise MalformedMessageError(f"{topic.name}: {name}: Field required")
    return message


def topic_of(parts: Parts) -> Topic[Any]:
    name = bytes(parts[0][:80]).decode(errors="replace")
    if name not in TOPICS:
        raise MalformedMessageError(f"unknown topic {name!r}")
    return TOPICS[name]


def unpack(topic: Topic[Any], parts: Parts) -> Any:
    """The message's fields, not yet validated."""
    if len(parts) != 2:
        raise MalformedMessageError(f"{topic.name}: {len(parts)} parts, not 2")
    try:
        return msgpack.unpackb(parts[1])
    except (ValueError, TypeError) as error:
        raise MalformedMessageError(f"{topic.name}: not msgpack ({error})") from None


def decode(parts: Parts) -> tuple[Topic[Any], Message]:
    topic = topic_of(parts)
    return topic, validate(topic, unpack(topic, parts))
