"""The work on one file, which any process or machine can do: it reads, and writes nothing."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from headcue.config.settings import Settings
from headcue.errors import UserError
from headcue.files.output import TABLE_SUFFIXES
from headcue.messages.gesture import GESTURE_COLUMNS
from headcue.messages.pose import Poses
from headcue.offline.inputs import read_poses

REPORT_FRAMES = 256


@dataclass
class Findings:
    gestures: list[dict[str, Any]] = field(default_factory=list)
    """`GESTURE_COLUMNS` of each, by id."""
    face_ids: set[int] = field(default_factory=set)
    unseen_s: list[tuple[float, float]] = field(default_factory=list)
    """Spans without any face, if long enough for the detector to lose one."""
    first_s: float = math.nan
    last_s: float = math.nan


Outcome = Findings | str
"""A string says why there are none."""


def examine(path: Path, settings: Settings, report: Callable[[float], None] | None) -> Outcome:
    """`report` is told the share of a video that is done."""
    from headcue.offline.gestures import detect_gestures

    findings = Findings()
    try:
        poses = _watched(read_poses(path, settings), findings)
        if report and path.suffix.lower() not in TABLE_SUFFIXES:
            poses = _reported(poses, path, report)
        for gesture in detect_gestures(poses, settings):
            findings.gestures.append({name: getattr(gesture, name) for name in GESTURE_COLUMNS})
    except UserError as error:
        return str(error)
    except Exception as error:  # one odd file must not cost a night's work
        return f"{path} met a fault in headcue: {error!r}. `headcue detect` on it shows where."
    if math.isnan(findings.first_s):
        return f"{path} has no rows. Remove it, or export it again."
    return findings


def _watched(frames: Iterable[Poses], findings: Findings) -> Iterator[Poses]:
    from headcue.nod.detector import MAX_GAP_S

    seen_s = time_s = math.nan
    for poses in frames:
        time_s = poses.time_s
        if math.isnan(seen_s):
            findings.first_s = seen_s = time_s
        for face in poses.faces:
            findings.face_ids.add(face.face_id)
            if time_s - seen_s > MAX_GAP_S:
                findings.unseen_s.append((seen_s, time_s))
            seen_s = time_s
        yield poses
    findings.last_s = time_s
    if time_s - seen_s > MAX_GAP_S or not findings.face_ids:
        findings.unseen_s.append((seen_s, time_s))


def _reported(
    frames: Iterable[Poses], video: Path, report: Callable[[float], None]
) -> Iterator[Poses]:
    from headcue.media.video import frame_count

    total = frame_count(video) or math.inf
    for count, poses in enumerate(frames):
        if count % REPORT_FRAMES == 0:
            report(min(1.0, count / total))
        yield poses
