"""Draws the charts of docs/benchmarks.md."""

from collections.abc import Mapping, Sequence
from statistics import median

from harness import BUILD
from matplotlib import rcParams
from matplotlib.figure import Figure

rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "spare", "font.size": 9})


def draw(name: str, panels: Mapping[str, Mapping[str, Sequence[float]]]) -> None:
    """A panel has a title, and bars for the median of each label's repeats, with their range."""
    figure = Figure(
        (4.4 * len(panels), 0.7 + 0.3 * max(map(len, panels.values()))), layout="constrained"
    )
    for axes, (title, bars) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
    ):
        for place, (label, values) in enumerate(bars.items()):
            middle = median(values)
            axes.barh(label, middle, color="#1f6feb" if label.startswith("spare") else "#9aa4b2")
            axes.plot([min(values), max(values)], [place, place], color="black", linewidth=1)
            axes.text(max(values), place, f" {middle:,.{0 if middle >= 20 else 2}f}", va="center")
        axes.set(title=title, xticks=[], xlim=(0, 1.2 * max(map(max, bars.values()))))
        axes.invert_yaxis()
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(
        BUILD.parent / f"docs/charts/{name}.svg", metadata={"Date": None, "Creator": None}
    )
