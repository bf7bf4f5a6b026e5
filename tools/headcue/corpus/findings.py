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
from headcue.offline.summary import PoseSummary

REPORT_FRAMES = 256


@dataclass
class Findings:
    summary: PoseSummary
    gestures: list[dict[str, Any]] = field(default_factory=list)
    """`GESTURE_COLUMNS` of each, by id."""


Outcome = Findings | str
"""A string says why there are none."""


def examine(path: Path, settings: Settings, report: Callable[[float], None] | None) -> Outcome:
    """`report` is told the share of a video that is done."""
    from headcue.offline.gestures import detect_gestures

    findings = Findings(PoseSummary(path))
    try:
        poses = read_poses(path, settings, findings.summary)
        if report and path.suffix.lower() not in TABLE_SUFFIXES:
            poses = _reported(poses, path, report)
        for gesture in detect_gestures(poses, settings):
            findings.gestures.append({name: getattr(gesture, name) for name in GESTURE_COLUMNS})
    except UserError as error:
        return str(error)
    except Exception as error:  # one odd file must not cost a night's work
        return f"{path} met a fault in headcue: {error!r}. `headcue detect` on it shows where."
    return findings


def _reported(
    frames: Iterable[Poses], video: Path, report: Callable[[float], None]
) -> Iterator[Poses]:
    from headcue.media.video import frame_count

    total = frame_count(video) or math.inf
    for count, poses in enumerate(frames):
        if count % REPORT_FRAMES == 0:
            report(min(1.0, count / total))
        yield poses
