"""Poses from whatever the user has: a video, a pose table or a recording."""

from collections.abc import Iterator
from pathlib import Path

from headcue.config.settings import Settings
from headcue.messages.pose import Poses

TABLE_SUFFIXES = {".csv", ".tsv", ".txt"}
RECORDING_SUFFIX = ".mcap"


def read_poses(path: Path, settings: Settings) -> Iterator[Poses]:
    """A video goes through the engine behind the topic that `nod.input` names."""
    if path.suffix.lower() in TABLE_SUFFIXES:
        from headcue.offline.pose_table import read_pose_table

        return read_pose_table(path)
    if path.suffix.lower() == RECORDING_SUFFIX:
        from headcue.recording.poses import recorded_poses

        return recorded_poses(path, settings)
    from headcue.offline.poses import create_engine, pose_pictures

    engine = create_engine(settings, tracker=settings.nod.input == "pose.tracker")
    return (posed.poses for posed in pose_pictures(path, settings, engine))
