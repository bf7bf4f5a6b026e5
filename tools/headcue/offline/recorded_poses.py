"""The poses in a recording, as the nod service saw them."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from headcue.config.settings import Settings
from headcue.errors import UserError
from headcue.formats.recording import read_recording
from headcue.messages.camera import Frame
from headcue.messages.pose import Poses
from headcue.messages.topics import (
    CAMERA_FRAME,
    HEARTBEAT,
    POSE_LANDMARKS,
    POSE_TRACKER,
)

FIRST_HEARTBEATS = 500
"""The nod service, if it ran, is among these. Looking further would read the file twice."""


def recorded_poses(path: Path, settings: Settings) -> Iterator[Poses]:
    """Those that the nod service subscribed to, unless `nod.input` is given.

    Failing that, the other pose topic's, or else poses from the recorded pictures.
    """
    given = "input" in settings.nod.model_fields_set
    preferred = settings.nod.input if given else _input_of_nod(path) or settings.nod.input
    others = [] if given else [POSE_LANDMARKS.name, POSE_TRACKER.name]
    for name in dict.fromkeys([preferred, *others, CAMERA_FRAME.name]):
        poses = _poses_from(path, name, settings)
        if first := next(poses, None):
            yield first
            yield from poses
            return
    raise UserError(f"{path} holds neither {preferred} nor pictures. Record one of them.")


def _input_of_nod(path: Path) -> str | None:
    beats = itertools.islice(read_recording(path, {HEARTBEAT.name}), FIRST_HEARTBEATS)
    needs = (beat.needs for _, _, beat in beats if beat.source == "nod")
    inputs = (POSE_LANDMARKS.name, POSE_TRACKER.name)
    return next((name for names in needs for name in names if name in inputs), None)


def _poses_from(path: Path, name: str, settings: Settings) -> Iterator[Poses]:
    engine = None
    for _, _, message in read_recording(path, {name}):
        if isinstance(message, Frame):
            from headcue.face.poses import poses_in
            from headcue.offline.poses import create_engine

            engine = engine or create_engine(settings, settings.nod.input == POSE_TRACKER.name)
            message = poses_in(message, engine)
        yield message
