"""Poses from whatever the user has: a video, a pose table or a recording."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path

from headcue.config.settings import Settings
from headcue.errors import UserError
from headcue.files.output import TABLE_SUFFIXES
from headcue.messages.pose import Poses

RECORDING_SUFFIX = ".mcap"


def read_poses(path: Path, settings: Settings) -> Iterator[Poses]:
    """A video goes through the engine behind the topic that `nod.input` names."""
    if path.suffix.lower() in TABLE_SUFFIXES:
        from headcue.formats.pose_table import read_pose_table

        return read_pose_table(path)
    if path.suffix.lower() == RECORDING_SUFFIX:
        from headcue.offline.recorded_poses import recorded_poses

        return recorded_poses(path, settings)
    from headcue.offline.poses import create_engine, pose_pictures

    engine = create_engine(settings, tracker=settings.nod.input == "pose.tracker")
    return _unless_sparse((posed.poses for posed in pose_pictures(path, settings, engine)), path)


def _unless_sparse(frames: Iterable[Poses], path: Path) -> Iterator[Poses]:
    """A time-lapse would pass for a video of somebody who never nods."""
    from headcue.nod.detector import MAX_GAP_S

    last_s, least_s = -math.inf, math.inf
    for poses in frames:
        last_s, least_s = poses.time_s, min(least_s, poses.time_s - last_s)
        yield poses
    if MAX_GAP_S < least_s < math.inf:
        raise UserError(
            f"{path} has frames {least_s:.2g} s apart, too few to show a nod. "
            "Give a video with 5 or more frames a second."
        )
