"""The recording format: MCAP, with a channel for each topic and messages as on the wire."""

import functools
import json
import logging
import os
import struct
from collections.abc import Callable, Container, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

from mcap import records
from mcap.exceptions import McapError
from mcap.stream_reader import StreamReader, breakup_chunk
from mcap.writer import Writer
from zstandard import ZstdError

from headcue.errors import UserError
from headcue.messages.camera import MAX_SIDE_PX
from headcue.messages.topics import TOPICS, Topic
from headcue.messages.wire import MalformedMessageError, decode

VERSION = 1
MAX_RECORD_BYTES = 3 * MAX_SIDE_PX**2 + 2**22
"""The largest picture, in a chunk with other messages."""

_METADATA = "headcue"
_DAMAGE = (McapError, ZstdError, struct.error, ValueError, RuntimeError, MemoryError, OverflowError)
log = logging.getLogger(__name__)


class RecordedMessage(NamedTuple):
    """A message, and when the recorder got it, in UTC seconds that never step."""

    received_s: float
    topic: Topic[Any]
    message: Any


class McapWriter:
    """`describe` gives a topic's schema: its name, and the JSON Schema."""

    def __init__(
        self,
        file: IO[bytes],
        encoding: str,
        describe: Callable[[Topic[Any]], tuple[str, dict[str, Any]]],
    ):
        self._encoding, self._describe = encoding, describe
        self._channels: dict[str, int] = {}
        self._writer = Writer(file)
        self._writer.start(library="headcue")
        self._writer.add_metadata(_METADATA, {"version": str(VERSION)})
        self.flush()

    def add(self, topic: Topic[Any], received_s: float, data: bytes) -> None:
        if topic.name not in self._channels:
            name, schema = self._describe(topic)
            number = self._writer.register_schema(name, "jsonschema", json.dumps(schema).encode())
            channel = self._writer.register_channel(topic.name, self._encoding, number)
            self._channels[topic.name] = channel
        received_ns = round(received_s * 1e9)
        self._writer.add_message(self._channels[topic.name], received_ns, data, received_ns)

    def flush(self) -> None:
        """What has been added so far survives the end of the process."""
        self._writer.flush()  # type: ignore[no-untyped-call]

    def finish(self) -> None:
        self._writer.finish()  # type: ignore[no-untyped-call]


def read_recording(path: Path, names: Container[str] = TOPICS) -> Iterator[RecordedMessage]:
    """These topics' messages, in the order received, except those that services would refuse."""
    channels: dict[int, str] = {}
    for record in _records(path):
        if isinstance(record, records.Message):
            if (name := channels.get(record.channel_id)) is not None:
                try:
                    topic, message = decode([name.encode(), record.data])
                except MalformedMessageError:
                    continue
                yield RecordedMessage(record.log_time / 1e9, topic, message)
        elif isinstance(record, records.Channel):
            if record.message_encoding != "msgpack":
                raise UserError(
                    f"{path} is an export, or another program's file. "
                    "Give a file from `headcue record`."
                )
            if record.topic in names:
                channels[record.id] = record.topic
        elif isinstance(record, records.Metadata):
            version = record.metadata.get("version")
            if record.name == _METADATA and version != str(VERSION):
                raise UserError(f"{path} was written by a later headcue. Upgrade headcue.")


def is_export(path: Path) -> bool:
    """Whether headcue wrote this file with messages in JSON, or with none at all."""
    ours = False
    for record in _records(path):
        if isinstance(record, records.Channel):
            return ours and record.message_encoding == "json"
        ours = ours or (isinstance(record, records.Metadata) and record.name == _METADATA)
    return ours


def _records(path: Path) -> Iterator[records.McapRecord]:
    """Read from the front, since a file that was cut off has no index.

    What is added meanwhile is left: a replay that is being recorded would never end.
    """
    try:
        with path.open("rb") as file:
            reader = StreamReader(file, emit_chunks=True, record_size_limit=MAX_RECORD_BYTES)
            begun, size = False, os.fstat(file.fileno()).st_size
            try:
                for record in reader.records:
                    begun = True
                    if isinstance(record, records.DataEnd) or file.tell() > size:
                        return
                    if not isinstance(record, records.Chunk):
                        yield record
                    elif record.uncompressed_size > MAX_RECORD_BYTES:
                        raise OverflowError
                    else:
                        yield from breakup_chunk(record, validate_crc=True)
            except _DAMAGE:
                if not begun:
                    raise UserError(
                        f"{path} is not a recording. Give a file from `headcue record`."
                    ) from None
                if file.read(1):
                    raise UserError(
                        f"{path} is damaged near byte {file.tell()}. Copy it again, or save what "
                        "is left with `mcap recover`."
                    ) from None
                _warn_once_of_cut(path)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


@functools.cache
def _warn_once_of_cut(path: Path) -> None:
    log.warning("%s was cut off. It has been read up to there.", path)
