"""A plot of precision against recall."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from headcue.formats.plot import save_plot
from headcue.messages.gesture import GestureKind


def plot_precision_recall(
    path: Path,
    curves: Mapping[GestureKind, Mapping[str, Sequence[tuple[float, float, str]]]],
) -> None:
    """`curves[kind][name]` is a list of recall, precision, and a note to write at that point."""
    figure = Figure(figsize=(5 * len(curves), 4.6), layout="constrained")
    for panel, kind in zip(figure.subplots(1, len(curves), squeeze=False)[0], curves, strict=True):
        for name, points in curves[kind].items():
            panel.plot([p[0] for p in points], [p[1] for p in points], ".-", label=name)
            for recall, precision, note in points:
                panel.annotate(note, (recall, precision), (3, 3), textcoords="offset points")
        panel.set(title=f"{kind}s", xlabel="recall", ylabel="precision")
        panel.set(xlim=(0, 1.02), ylim=(0, 1.02))
        panel.grid(alpha=0.3)
        panel.legend()
    save_plot(figure, path)
