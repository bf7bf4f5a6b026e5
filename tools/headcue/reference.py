"""Writes what follows from the models: the JSON Schemas, and the manual's reference tables."""

import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from headcue.config.settings import Settings
from headcue.messages.base import ENVELOPE, Message
from headcue.messages.topics import TOPICS, Topic

MARKER = "<!-- `make docs` writes the rest of this page. -->"
Schema = dict[str, Any]


def schema_of(topic: Topic[Any]) -> Schema:
    """Of the message on the wire, where the envelope is required."""
    schema: Schema = topic.model.model_json_schema()
    schema["required"] = list(dict.fromkeys([*ENVELOPE, *schema["required"]]))
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def generated_files(root: Path) -> dict[Path, str]:
    """Each file's path under the repository's `root`, and what it should hold."""
    files = {
        root / "proto/schemas" / f"{name}.json": json.dumps(schema_of(topic), indent=2) + "\n"
        for name, topic in TOPICS.items()
    }
    for page, sections in (("protocol", _protocol()), ("settings", _settings())):
        path = root / "docs" / f"{page}.md"
        written = path.read_text(encoding="utf-8").partition(MARKER)[0]
        files[path] = written + "\n\n".join([MARKER, *sections]) + "\n"
    return files


def _protocol() -> Iterable[str]:
    yield "## Topics"
    yield _table(
        ("Topic", "Message", "Lane", "Nominal rate", "Sender"),
        (
            (
                f"`{t.name}`",
                _link(t.model.__name__),
                t.lane,
                f"{t.rate_hz} Hz" if t.rate_hz else "on events",
                t.sender,
            )
            for t in TOPICS.values()
        ),
    )
    yield "## Messages"
    envelope = Message.model_json_schema() | {"description": "Every message has these fields."}
    models: dict[str, Schema] = {"Envelope": envelope | {"required": ENVELOPE}}
    for topic in TOPICS.values():
        schema = topic.model.model_json_schema()
        for name in envelope["properties"]:
            del schema["properties"][name]
        models |= {topic.model.__name__: schema, **schema.get("$defs", {})}
    for name, schema in models.items():
        yield f"### {name}\n\n{_one_line(schema.get('description', ''))}"
        yield _table(
            ("Field", "Type", "Meaning"),
            (
                (
                    f"`{key}`",
                    _type(field) + ("" if key in schema.get("required", ()) else ", optional"),
                    field.get("description", ""),
                )
                for key, field in schema["properties"].items()
            ),
        )


def _settings() -> Iterable[str]:
    for name, section in Settings.model_fields.items():
        if hasattr(section.default, "model_json_schema"):
            yield f"## {name}"
            yield _table(
                ("Key", "Values", "Default", "Meaning"),
                (
                    (f"`{key}`", _type(field), _default(field), field.get("description", ""))
                    for key, field in section.default.model_json_schema()["properties"].items()
                ),
            )


def _default(field: Schema) -> str:
    return "" if field.get("default") is None else f"`{json.dumps(field['default'])}`"


def _type(field: Schema) -> str:
    if "$ref" in field:
        return _link(field["$ref"].rpartition("/")[2])
    if "enum" in field:
        return ", ".join(f"`{value}`" for value in field["enum"])
    if "anyOf" in field:
        return " or ".join(_type(kind) for kind in field["anyOf"] if kind.get("type") != "null")
    if isinstance(field.get("items"), dict):
        return f"list of {_type(field['items'])}"
    if isinstance(field.get("additionalProperties"), dict):
        return f"map of {_type(field['additionalProperties'])}"
    formats = {"path": "path", "base64url": "binary", "binary": "binary"}
    kind: str = field.get("type", "any")
    return formats.get(field.get("format", ""), {"object": "map", "array": "list"}.get(kind, kind))


def _link(name: str) -> str:
    return f"[{name}](#{name.lower()})"


def _one_line(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(_one_line, line))} |" for line in lines)


if __name__ == "__main__":
    for file, text in generated_files(Path(sys.argv[1])).items():
        file.parent.mkdir(exist_ok=True)
        file.write_text(text, encoding="utf-8")
