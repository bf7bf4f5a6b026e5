"""Scores by person and overall, as tables and as a curve of precision against recall."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from headcue.evaluation.recordings import Recording
from headcue.evaluation.scoring import Tally, total
from headcue.formats.text import format_table
from headcue.nod.scorer import Model
from headcue.nod.velocity import KINDS

SENSITIVITIES = tuple(step / 10 for step in range(11))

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
    "kappa": ("kappa", ".2f"),
    "overlap": ("overlap", ".2f"),
    "start s": ("start_error_s", ".2f"),
    "end s": ("end_error_s", ".2f"),
}
_FOOTNOTE = (
    "* Wall et al.'s measure: labels that an event overlaps, and the true negative rate by frame.\n"
    "kappa (Cohen's) and overlap (intersection over union) are by time. start s and end s are "
    "median errors."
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


def add_scores(
    report: Report, model: Model, recordings: Iterable[Recording], hindsight: bool = False
) -> None:
    for part in (part for recording in recordings for part in recording.parts):
        for sensitivity in report.levels:
            report.add(part.name, sensitivity, part.tallies(model, sensitivity, hindsight))


def _table(title: str, rows: Sequence[tuple[str, Tally]]) -> Iterator[str]:
    cells = []
    for name, tally in rows:
        values = [(getattr(tally, field), form) for field, form in _COLUMNS.values()]
        cells.append([name, *("-" if math.isnan(v) else format(v, form) for v, form in values)])
    yield from format_table([title, *_COLUMNS], cells).splitlines()
    yield ""
