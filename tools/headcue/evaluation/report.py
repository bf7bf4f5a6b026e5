"""Scores by person and overall, as tables and as a curve of precision against recall."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from headcue.errors import UserError
from headcue.evaluation.labelled_files import Labelled
from headcue.evaluation.recordings import Recording
from headcue.evaluation.scoring import Tally, tally_events, total
from headcue.formats.events import Event
from headcue.formats.text import format_table
from headcue.nod.scorer import Model
from headcue.nod.velocity import KINDS

SENSITIVITIES = tuple(step / 10 for step in range(11))
MAX_APART_S = 600.0
"""Labels that begin this long after the last event are in another unit, or of another file."""

_COLUMNS = {
    "labels": ("labels", "d"),
    "hits": ("hits", "d"),
    "false": ("false_alarms", "d"),
    "precision": ("precision", ".2f"),
    "recall": ("recall", ".2f"),
    "F1": ("f1", ".3f"),
    "false/min": ("false_a_minute", ".2f"),
    "delay s": ("median_delay_s", ".2f"),
    "recall*": ("overlap_recall", ".2f"),
    "TNR*": ("true_negative_rate", ".3f"),
}
_FOOTNOTE = (
    "* Wall et al.'s measure: labels that an event overlaps, and the true negative rate by frame."
)


class Report:
    """Tallies at several levels of a parameter, such as the sensitivity. One is `chosen`."""

    def __init__(self, parameter: str, levels: Iterable[float], chosen: float) -> None:
        self.parameter, self.chosen = parameter, chosen
        self.levels = sorted({*levels, chosen})
        self.hits = 0
        """Of all kinds and people so far, at the chosen level."""
        self._tallies: defaultdict[tuple[str, float, str], Tally] = defaultdict(Tally)

    def add(self, person: str, level: float, tallies: Sequence[Tally]) -> None:
        """`tallies` has one for each kind."""
        for kind, tally in zip(KINDS, tallies, strict=True):
            self._tallies[kind, level, person] += tally
            self.hits += tally.hits if level == self.chosen else 0

    def overall(self, kind: str, level: float | None = None) -> Tally:
        wanted = (kind, self.chosen if level is None else level)
        return total(tally for key, tally in self._tallies.items() if key[:2] == wanted)

    def lines(self) -> Iterator[str]:
        people = sorted({person for _, _, person in self._tallies})
        for kind in KINDS:
            rows = [(person, self._tallies[kind, self.chosen, person]) for person in people]
            yield from _table(f"{kind}s", [*rows, ("overall", self.overall(kind))])
        if len(self.levels) > 1:
            for kind in KINDS:
                rows = [(f"{level:g}", self.overall(kind, level)) for level in self.levels]
                yield from _table(f"{kind}s by {self.parameter}", rows)
        yield _FOOTNOTE

    def curve(self, kind: str) -> list[tuple[float, float, str]]:
        """Recall, precision, and the level as a note at every other point."""
        tallies = [self.overall(kind, level) for level in self.levels]
        return [
            (tally.recall, tally.precision, f"{level:g}" if index % 2 else "")
            for index, (level, tally) in enumerate(zip(self.levels, tallies, strict=True))
            if tally.hits
        ]

    def plot(self, path: Path) -> None:
        from headcue.evaluation.plot import plot_precision_recall

        curves = {kind: {f"by {self.parameter}": self.curve(kind)} for kind in KINDS}
        plot_precision_recall(path, curves)


def add_scores(report: Report, model: Model, recordings: Iterable[Recording]) -> None:
    for recording in recordings:
        for sensitivity in report.levels:
            report.add(recording.person, sensitivity, recording.tallies(model, sensitivity))


def report_events(files: Sequence[tuple[Labelled, Sequence[Event]]], curve: bool) -> Report:
    """Events that are already detected. Their curve comes from dropping the least confident."""
    confidences = [event.confidence for _, events in files for event in events]
    shares = np.arange(1, 10) / 10
    cuts = np.quantile(confidences, shares) if curve and confidences else np.empty(0)
    report = Report("least confidence", np.round(cuts, 3).tolist(), 0)
    for file, events in files:
        labelled = {label.face_id for label in file.labels}
        if events and labelled and not labelled & {None, *(event.face_id for event in events)}:
            raise UserError(
                f"{file.label_path} and {file.path} have no face_id in common. "
                "Check that they belong together."
            )
        last_s = max((event.end_s for event in events), default=math.inf)
        if min((label.start_s for label in file.labels), default=0) > last_s + MAX_APART_S:
            raise UserError(
                f"The labels in {file.label_path} all come long after the last event in "
                f"{file.path}. Check that they belong to it, and are in seconds."
            )
        ends_s = [label.end_s for label in file.labels] + [event.end_s for event in events]
        for least in report.levels:
            kept = [event for event in events if event.confidence >= least]
            tallies = [
                tally_events(kept, file.labels, kind, max(ends_s, default=0)) for kind in KINDS
            ]
            report.add(file.person, least, tallies)
    return report


def _table(title: str, rows: Sequence[tuple[str, Tally]]) -> Iterator[str]:
    cells = []
    for name, tally in rows:
        values = [(getattr(tally, field), form) for field, form in _COLUMNS.values()]
        cells.append([name, *("-" if math.isnan(v) else format(v, form) for v, form in values)])
    yield from format_table([title, *_COLUMNS], cells).splitlines()
    yield ""
