"""`headcue record`, `replay` and `export`."""

import signal
import sys
import threading
from pathlib import Path
from typing import Annotated

import typer

from headcue.cli.app import Config, Force, Output, Sets, app, settings_from
from headcue.errors import UserError
from headcue.files.output import IRREPLACEABLE, check_outputs
from headcue.signals import stop_signals

Recording = Annotated[Path, typer.Argument(help="A file from `headcue record`.")]
Topics = Annotated[
    list[str] | None,
    typer.Option("--topic", "-t", help="Only this topic, or those that begin so. Repeatable."),
]


@app.command()
def record(
    output: Output,
    topics: Topics = None,
    pictures: Annotated[bool, typer.Option("--pictures", help="Add pictures, as JPEG.")] = False,
    landmarks: Annotated[
        bool, typer.Option("--landmarks", help="Add the faces' landmarks and shapes.")
    ] = False,
    lossless: Annotated[
        bool, typer.Option("--lossless", help="Keep pictures exactly as they were sent.")
    ] = False,
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after this long.")] = None,
    force: Force = False,
    config: Config = None,
    sets: Sets = None,
) -> None:
    """Write the bus to an MCAP file. By default, without pictures or landmarks."""
    from headcue.client.connection import topics_named
    from headcue.messages.topics import BROWSER_FRAME, FACE_POINTS, POSE_TRACKER
    from headcue.recording.recorder import PICTURES, USUAL, Recorder

    check_outputs((output, IRREPLACEABLE), force=force, inputs=filter(None, [config]))
    chosen = set(USUAL)
    if topics:
        # `robot.` must not bring in pictures: that takes their full name.
        private = {
            topic for topic in (*PICTURES, BROWSER_FRAME, FACE_POINTS) if topic.name not in topics
        }
        named = topics_named(topics)
        chosen = named - private or named
    if pictures:
        chosen |= PICTURES
    if landmarks:
        chosen |= {FACE_POINTS, POSE_TRACKER}
    recorder = Recorder(settings_from(config, sets).bus, chosen, not topics, lossless)
    recorder.record(output, _stop_on_signals(), seconds)
    for name, count in sorted(recorder.counts.items()):
        lost = f" ({recorder.lost[name]} lost on the way)" if recorder.lost[name] else ""
        print(f"{count:>8}  {name}{lost}")
    if not recorder.counts:
        print("Nothing was received. Check `headcue status`.", file=sys.stderr)


@app.command()
def replay(
    recording: Recording,
    topics: Topics = None,
    speed: Annotated[float, typer.Option(help="2 is twice as fast as it was recorded.")] = 1,
    loop: Annotated[bool, typer.Option("--loop", help="Start again at the end.")] = False,
    config: Config = None,
    sets: Sets = None,
) -> None:
    """Publish a recording again, marked as a replay. By default, all but commands and status."""
    from headcue.client.connection import topics_named
    from headcue.recording import replay as player

    if not speed > 0:
        raise UserError(f"The speed cannot be {speed:g}. Give a number above 0, or inf.")
    chosen = set(player.USUAL)
    if topics:
        chosen = {t for t in topics_named(topics) if t in player.USUAL or t.name in topics}
    bus = settings_from(config, sets).bus
    sent = player.replay(recording, bus, chosen, min(speed, 1e6), loop, _stop_on_signals())
    print(f"Sent {sent} messages.")


@app.command()
def export(
    recording: Recording,
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            help="NAME.csv for one topic (by default gesture.ended), a folder for a CSV file "
            "of each, or NAME.mcap for Foxglove.",
        ),
    ],
    topics: Topics = None,
    force: Force = False,
) -> None:
    """Convert a recording to CSV, or to JSON-encoded MCAP."""
    from headcue.client.connection import topics_named
    from headcue.formats.recording import read_recording
    from headcue.messages.topics import GESTURE_ENDED, TOPICS
    from headcue.recording.foxglove import JSON_EXPORT, export_json
    from headcue.recording.tables import export_table, table_kind

    suffix = output.suffix.lower()
    usual = [GESTURE_ENDED.name] if suffix == ".csv" else TOPICS
    names = {topic.name for topic in topics_named(topics or usual)}
    tables = {}
    if suffix == ".mcap":
        check_outputs((output, JSON_EXPORT), force=force, inputs=[recording])
        export_json(recording, names, output)
    elif suffix == ".csv":
        if len(names) > 1:
            raise UserError("A CSV file holds one topic. Name one, or give -o a folder.")
        tables = {output: TOPICS[names.pop()]}
    elif suffix[1:].isalpha() and not output.is_dir():
        raise UserError(f"Cannot export as {suffix}. Give NAME.csv, NAME.mcap or a folder.")
    else:
        present = {recorded.topic.name for recorded in read_recording(recording, names)}
        if not present:
            raise UserError(f"{recording} holds no such messages. Choose other topics.")
        tables = {output / f"{name}.csv": TOPICS[name] for name in sorted(present)}
    kinds = [(path, table_kind(topic)) for path, topic in tables.items()]
    check_outputs(*kinds, force=force, inputs=[recording])
    for path, topic in tables.items():
        export_table(recording, topic, path)
    print(f"Written to {output}.")


def _stop_on_signals() -> threading.Event:
    stop = threading.Event()
    for number in stop_signals():
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    return stop
