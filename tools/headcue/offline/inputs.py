"""Poses from whatever the user has: a video, a pose table or a recording."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from headcue.config.settings import Settings
from headcue.files.identify import refuse_other_formats
from headcue.files.output import TABLE_SUFFIXES
from headcue.messages.pose import Poses
from headcue.offline.summary import RECORDING_SUFFIX, PoseSummary

if TYPE_CHECKING:
    from headcue.offline.poses import PosedFrame


def read_poses(
    path: Path,
    settings: Settings,
    summary: PoseSummary | None = None,
    frames: Iterable[Poses] | None = None,
) -> Iterator[Poses]:
    """Fills in `summary`. After the last frame, raises if they are no use for finding gestures.

    `frames` are the file's, if the caller has them already.
    """
    summary = summary or PoseSummary(path)
    yield from summary.watch(_frames(path, settings) if frames is None else frames)
    summary.refuse_if_unusable()


def posed_frames(video: Path, settings: Settings) -> Iterator["PosedFrame"]:
    """Through the engine behind the topic that `nod.input` names."""
    from headcue.offline.poses import create_engine, estimate_poses

    engine = create_engine(settings, tracker=settings.nod.input == "pose.tracker")
    return estimate_poses(video, settings, engine)


def is_video(path: Path) -> bool:
    return path.suffix.lower() not in {*TABLE_SUFFIXES, RECORDING_SUFFIX}


def _frames(path: Path, settings: Settings) -> Iterator[Poses]:
    refuse_other_formats(path)
    if is_video(path):
        return (frame.poses for frame in posed_frames(path, settings))
    if path.suffix.lower() == RECORDING_SUFFIX:
        from headcue.offline.recorded_poses import recorded_poses

        return recorded_poses(path, settings)
    from headcue.formats.pose_table import read_pose_table

    return read_pose_table(path)
