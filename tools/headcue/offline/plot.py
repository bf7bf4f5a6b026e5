"""A plot of head angles over time, with the gestures marked."""

from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from headcue.arrays import Array
from headcue.formats.plot import png_of, save_plot
from headcue.messages.gesture import GestureEnded
from headcue.messages.pose import MAX_FACES, Poses
from headcue.motion.trajectories import MAX_GAP_S
from headcue.offline.people import People

MAX_OWN_PANELS = 8
"""With more faces than this, those that are seen at different times share a panel."""
MAX_ID_LABELS = 60
"""In a shared panel, ids are written at least this fraction (1/n) of its width apart."""
_ANGLES = {"yaw": "#d95f02", "pitch": "#1f5fa8", "roll": "#999999"}
_KINDS = {"nod": _ANGLES["pitch"], "shake": _ANGLES["yaw"]}


class _Segment(NamedTuple):
    """One face, for as long as it is seen without a gap."""

    face_id: int
    rows: Array
    """(n, 4) time_s, yaw_deg, pitch_deg, roll_deg."""
    gestures: list[GestureEnded]


class AnglePlot:
    """Pass the poses through `watch` on their way to the detector or a file, then `save`."""

    def __init__(self) -> None:
        self._rows: defaultdict[int, array[float]] = defaultdict(lambda: array("d"))

    def watch(self, frames: Iterable[Poses]) -> Iterator[Poses]:
        for poses in frames:
            for face in poses.faces:
                row = (poses.time_s, face.yaw_deg, face.pitch_deg, face.roll_deg)
                self._rows[face.face_id].extend(row)
            yield poses

    def save(self, path: Path, gestures: Sequence[GestureEnded]) -> None:
        save_plot(self.draw(gestures), path)

    def png_by_person(
        self, gestures: Sequence[GestureEnded], people: People, names: Sequence[str]
    ) -> bytes:
        """A panel for each person, or for those seen longest if there are very many."""
        groups: list[list[_Segment]] = [[] for _ in people]
        starts_s = {(track.face_id, track.start_s) for person in people for track in person.tracks}
        for segments in self._segments(gestures, starts_s).values():
            for segment in segments:
                if (number := people.number_of(segment.face_id, _start_s(segment))) is not None:
                    groups[number].append(segment)
        shown = sorted(sorted(range(len(people)), key=lambda n: -people[n].visible_s)[:MAX_FACES])
        return png_of(_figure([groups[n] for n in shown], [names[n] for n in shown]))

    def draw(self, gestures: Sequence[GestureEnded]) -> Figure:
        """Every face. Gestures are shaded, with a line at `detected_s`."""
        groups = list(self._segments(gestures).values())
        if len(groups) > MAX_OWN_PANELS:
            groups = _packed(segment for group in groups for segment in group)
        return _figure(groups, [None] * len(groups))

    def _segments(
        self, gestures: Sequence[GestureEnded], starts_s: Set[tuple[int, float]] = frozenset()
    ) -> dict[int, list[_Segment]]:
        by_face = {}
        for face_id in sorted(self._rows):
            rows = np.frombuffer(self._rows[face_id]).reshape(-1, 4)
            begins = np.isin(rows[1:, 0], [at_s for own, at_s in starts_s if own == face_id])
            gaps = np.flatnonzero(begins | (np.abs(np.diff(rows[:, 0])) > MAX_GAP_S)) + 1
            by_face[face_id] = [_Segment(face_id, part, []) for part in np.split(rows, gaps)]
        for gesture in gestures:
            own = by_face[gesture.face_id]
            own[bisect_right(own, gesture.detected_s, key=_start_s) - 1].gestures.append(gesture)
        return by_face


def _figure(groups: Sequence[Sequence[_Segment]], names: Sequence[str | None]) -> Figure:
    figure = Figure(figsize=(14, 1 + 2.6 * max(len(groups), 1)), layout="constrained")
    panels = figure.subplots(max(len(groups), 1), sharex=True, squeeze=False)[:, 0]
    for panel, group, name in zip(panels, groups, names, strict=False):
        _draw_panel(panel, group)
        if name:
            panel.set_ylabel(f"{name}, degrees", parse_math=False)
    panels[-1].set(xlabel="seconds", title="" if groups else "No face was seen")
    keys = [Patch(color=colour, alpha=0.18, label=kind) for kind, colour in _KINDS.items()]
    figure.legend(handles=[*panels[0].lines, *keys], loc="outside upper center", ncols=5)
    return figure


def _start_s(segment: _Segment) -> float:
    return float(segment.rows[0, 0])


def _packed(segments: Iterable[_Segment]) -> list[list[_Segment]]:
    """Interval partitioning: as many groups as there are faces in view at once."""
    groups: list[list[_Segment]] = []
    for segment in sorted(segments, key=_start_s):
        free = (group for group in groups if group[-1].rows[-1, 0] < _start_s(segment))
        if (group := next(free, None)) is None:
            groups.append(group := [])
        group.append(segment)
    return groups


def _draw_panel(panel: Axes, segments: Sequence[_Segment]) -> None:
    gap = np.full((1, 4), np.nan)
    time_s, *angles_deg = np.vstack([part for s in segments for part in (s.rows, gap)]).T
    for (name, colour), angle_deg in zip(_ANGLES.items(), angles_deg, strict=True):
        panel.plot(time_s, angle_deg, color=colour, linewidth=1, label=name)
    full_height = panel.get_xaxis_transform()
    for kind, colour in _KINDS.items():
        own = [g for segment in segments for g in segment.gestures if g.kind == kind]
        spans = [(g.start_s, g.end_s - g.start_s) for g in own]
        panel.broken_barh(spans, (0, 1), alpha=0.18, lw=0, color=colour, transform=full_height)
        detected_s = [g.detected_s for g in own]
        panel.vlines(detected_s, 0, 1, linestyles=":", color=colour, transform=full_height)
    face_ids = {segment.face_id for segment in segments}
    whose = f"face {segments[0].face_id}" if len(face_ids) == 1 else f"{len(face_ids)} faces"
    panel.set(ylabel=f"{whose}, degrees", xmargin=0)
    if len(face_ids) > 1:
        spacing_s, free_s = (np.nanmax(time_s) - np.nanmin(time_s)) / MAX_ID_LABELS, -np.inf
        for segment in segments:
            if (start_s := _start_s(segment)) >= free_s:
                text = f"face {segment.face_id}"
                panel.text(start_s, 0.98, text, transform=full_height, va="top", rotation=90)
                free_s = start_s + spacing_s
