"""Poses from whatever the user has: a video, a pose table or a recording."""

from collections.abc import Iterator
from pathlib import Path

from headcue.config.settings import Settings
from headcue.messages.pose import Poses
from headcue.offline.pose_table import read_pose_table

TABLE_SUFFIXES = {".csv", ".tsv", ".txt"}


def read_poses(path: Path, settings: Settings) -> Iterator[Poses]:
    """A video goes through the engine behind the topic that `nod.input` names."""
    if path.suffix.lower() in TABLE_SUFFIXES:
        return read_pose_table(path)
    from headcue.offline.poses import create_engine, pose_pictures

    engine = create_engine(settings, tracker=settings.nod.input == "pose.tracker")
    return (posed.poses for posed in pose_pictures(path, settings, engine))
