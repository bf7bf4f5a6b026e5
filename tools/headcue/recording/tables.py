"""A recording's topics as CSV files."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

from headcue.files.output import OutputKind, read_header, write_table
from headcue.formats.recording import read_recording
from headcue.messages.base import Message
from headcue.messages.topics import Topic

_ENVELOPE = ("stamp", "origin", "source", "run", "seq")
_LAST_COLUMNS = (*_ENVELOPE, "heard_stamp")


def table_kind(topic: Topic[Any]) -> OutputKind:
    """An earlier release's export of the topic may have fewer columns."""
    own, of_face = _columns(topic)

    def recognises(path: Path) -> bool:
        header = read_header(path)
        fields, last = header[: -len(_LAST_COLUMNS)], header[-len(_LAST_COLUMNS) :]
        return last == _LAST_COLUMNS and set(fields) <= {*own, *of_face}

    return OutputKind(f"an export of {topic.name}", recognises)


def _columns(topic: Topic[Any]) -> tuple[list[str], list[str]]:
    """The message's own fields, and those of each of its faces."""
    fields = topic.model.model_fields
    own = [name for name in fields if name not in (*Message.model_fields, "faces", "data")]
    of_face = (
        list(get_args(fields["faces"].annotation)[0].model_fields) if "faces" in fields else []
    )
    return own, of_face


def export_table(recording: Path, topic: Topic[Any], path: Path) -> None:
    """A row for each message, or for each of its faces. Lists and maps are JSON; no pixels."""
    own, of_face = _columns(topic)

    def rows() -> Iterator[list[object]]:
        for received_s, _, message in read_recording(recording, {topic.name}):
            values = message.model_dump(exclude={"data"})
            for face in values.get("faces") or [{}]:
                cells = [values[name] for name in own] + [face.get(name) for name in of_face]
                yield [*map(_flat, cells), *(values[name] for name in _ENVELOPE), received_s]

    write_table(path, [*own, *of_face, *_LAST_COLUMNS], rows(), [recording])


def _flat(value: object) -> object:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value
