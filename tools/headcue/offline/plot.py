"""A plot of head angles over time, with the gestures marked."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from headcue.formats.plot import check_picture_name, save_plot
from headcue.messages.gesture import GestureEnded
from headcue.messages.pose import Poses
from headcue.nod.detector import MAX_GAP_S

MAX_PANELS = 8
"""Only the faces seen for longest are drawn."""
_ANGLES = {"yaw": "#d95f02", "pitch": "#1f5fa8", "roll": "#999999"}
_KINDS = {"nod": _ANGLES["pitch"], "shake": _ANGLES["yaw"]}


class AnglePlot:
    """Pass the poses through `watch` on their way to the detector or a file, then `save`."""

    def __init__(self, path: Path) -> None:
        check_picture_name(path)
        self._path = path
        self._rows: defaultdict[int, array[float]] = defaultdict(lambda: array("d"))

    def watch(self, frames: Iterable[Poses]) -> Iterator[Poses]:
        for poses in frames:
            for face in poses.faces:
                row = (poses.time_s, face.yaw_deg, face.pitch_deg, face.roll_deg)
                self._rows[face.face_id].extend(row)
            yield poses

    def save(self, gestures: Sequence[GestureEnded], inputs: Iterable[Path] = ()) -> None:
        """A panel for each face. Gestures are shaded, with a line where they were announced."""
        shown = sorted(sorted(self._rows, key=lambda i: -len(self._rows[i]))[:MAX_PANELS])
        figure = Figure(figsize=(14, 1 + 2.6 * max(len(shown), 1)), layout="constrained")
        panels = figure.subplots(max(len(shown), 1), sharex=True, squeeze=False)[:, 0]
        for panel, face_id in zip(panels, shown, strict=False):
            rows = np.frombuffer(self._rows[face_id]).reshape(-1, 4)
            gaps = np.flatnonzero(np.abs(np.diff(rows[:, 0])) > MAX_GAP_S) + 1
            time_s, *angles_deg = np.insert(rows, gaps, np.nan, axis=0).T
            for (name, colour), angle_deg in zip(_ANGLES.items(), angles_deg, strict=True):
                panel.plot(time_s, angle_deg, color=colour, linewidth=1, label=name)
            for kind, colour in _KINDS.items():
                own = [g for g in gestures if (g.face_id, g.kind) == (face_id, kind)]
                style = {"color": colour, "transform": panel.get_xaxis_transform()}
                spans = [(g.start_s, g.end_s - g.start_s) for g in own]
                panel.broken_barh(spans, (0, 1), alpha=0.18, linewidth=0, **style)
                panel.vlines([g.detected_s for g in own], 0, 1, linestyles=":", **style)
            panel.set(ylabel=f"face {face_id}, degrees", xmargin=0)
        panels[-1].set(xlabel="seconds", title="" if shown else "No face was seen")
        keys = [Patch(color=colour, alpha=0.18, label=kind) for kind, colour in _KINDS.items()]
        figure.legend(handles=[*panels[0].lines, *keys], loc="outside upper center", ncols=5)
        save_plot(figure, self._path, inputs)
