"""A recording as JSON-encoded MCAP, since Foxglove reads no msgpack."""

import base64
import json
from collections.abc import Container
from pathlib import Path
from typing import Any

from headcue.bus.jpeg import compressed
from headcue.files.output import OutputKind, whole_file
from headcue.formats.recording import McapWriter, is_export, read_recording
from headcue.messages.camera import Frame
from headcue.messages.topics import Topic
from headcue.messages.wire import as_map

Schema = dict[str, Any]

_TEXT, _WHOLE = {"type": "string"}, {"type": "integer"}
_COMPRESSED_IMAGE = {
    "type": "object",
    "properties": {
        "timestamp": {"type": "object", "properties": {"sec": _WHOLE, "nsec": _WHOLE}},
        "frame_id": _TEXT,
        "data": {**_TEXT, "contentEncoding": "base64"},
        "format": _TEXT,
    },
}


JSON_EXPORT = OutputKind("an export for Foxglove", is_export)


def export_json(recording: Path, names: Container[str], path: Path) -> None:
    with whole_file(path, [recording]) as draft, draft.open("wb") as file:
        writer = McapWriter(file, "json", _describe)
        for received_s, topic, message in read_recording(recording, names):
            fields = _image(topic, message) if isinstance(message, Frame) else as_map(message)
            writer.add(topic, received_s, json.dumps(fields, default=repr).encode())
        writer.finish()


def _image(topic: Topic[Any], frame: Frame) -> dict[str, Any]:
    return {
        "timestamp": {"sec": int(frame.stamp // 1), "nsec": int(frame.stamp % 1 * 1e9)},
        "frame_id": topic.name,
        "data": base64.b64encode(compressed(frame).data).decode(),
        "format": "jpeg",
    }


def _describe(topic: Topic[Any]) -> tuple[str, Schema]:
    if topic.model is Frame:
        return "foxglove.CompressedImage", _COMPRESSED_IMAGE
    schema = topic.model.model_json_schema()
    return f"headcue.{topic.model.__name__}", _plain(schema, schema.get("$defs", {})) or {}


def _plain(schema: Schema, definitions: Schema) -> Schema | None:
    """Foxglove wants one `type` for each field: no references, unions or lists of lists.

    A field that cannot be put so is left out of the schema, and stays in the messages.
    """
    if "$ref" in schema:
        return _plain(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:
        options = [option for option in schema["anyOf"] if option.get("type") != "null"]
        return _plain(options[0], definitions) if len(options) == 1 else None
    if schema.get("type") == "object":
        inner = {k: _plain(v, definitions) for k, v in schema.get("properties", {}).items()}
        return {"type": "object", "properties": {k: v for k, v in inner.items() if v}}
    if schema.get("type") == "array":
        items = _plain(schema.get("items", {}), definitions)
        return {"type": "array", "items": items} if items and items["type"] != "array" else None
    return {"type": schema["type"]} if "type" in schema else None
