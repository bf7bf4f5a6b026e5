"""Poses from whatever the user has: a video, a pose table or a recording."""

from collections.abc import Iterator
from pathlib import Path

from headcue.config.settings import Settings
from headcue.files.identify import refuse_other_formats
from headcue.files.output import TABLE_SUFFIXES
from headcue.messages.pose import Poses
from headcue.offline.summary import RECORDING_SUFFIX, PoseSummary


def read_poses(
    path: Path, settings: Settings, summary: PoseSummary | None = None
) -> Iterator[Poses]:
    """Fills in `summary`. After the last frame, raises if they are no use for finding gestures.

    A video goes through the engine behind the topic that `nod.input` names.
    """
    summary = summary or PoseSummary(path)
    yield from summary.watch(_frames(path, settings))
    summary.refuse_if_unusable()


def _frames(path: Path, settings: Settings) -> Iterator[Poses]:
    refuse_other_formats(path)
    if path.suffix.lower() in TABLE_SUFFIXES:
        from headcue.formats.pose_table import read_pose_table

        return read_pose_table(path)
    if path.suffix.lower() == RECORDING_SUFFIX:
        from headcue.offline.recorded_poses import recorded_poses

        return recorded_poses(path, settings)
    from headcue.offline.poses import create_engine, estimate_poses

    engine = create_engine(settings, tracker=settings.nod.input == "pose.tracker")
    return (frame.poses for frame in estimate_poses(path, settings, engine))
