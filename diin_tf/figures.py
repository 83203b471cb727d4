"""The figures of reports, TensorBoard and explanations.

They take plain numbers, and show any text as text.
"""

import math
import textwrap
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter

from diin_data.progress import printable

# Okabe and Ito's colours, which colour-blind readers can tell apart, each with its own marker.
_COLOURS = ["#000000", "#E69F00", "#56B4E9", "#009E73", "#0072B2", "#D55E00", "#CC79A7", "#8C8C8C"]
_MARKERS = "osD^vPX*h"
_WIDTH = 9.0
_BASELINE_COLOUR = "#8C8C8C"
# Matplotlib takes milliseconds for each piece of text, and more would not be legible.
MOST_LABELS_WITH_COUNTS = 12
_MOST_NAMED_LABELS = 30

# A character that the font lacks is drawn as a box, which says enough.
warnings.filterwarnings("ignore", "Glyph .* missing from")


class Estimate(NamedTuple):
    accuracy: float
    low: float
    high: float


class Curve(NamedTuple):
    x: Sequence[float]
    y: Sequence[float]
    majority: float | None = None  # in percent


class _Style(TypedDict):
    color: str
    marker: str


def _text(text: str) -> str:
    """Matplotlib reads what stands between dollar signs as mathematics."""
    return "\n".join(map(printable, text.split("\n"))).replace("$", r"\$")


def _style(index: int) -> _Style:
    return {"color": _COLOURS[index % len(_COLOURS)], "marker": _MARKERS[index % len(_MARKERS)]}


def _panels(
    count: int,
    width: float,
    height: float,
    sharey: bool = False,
    width_ratios: Sequence[int] | None = None,
) -> tuple[Figure, list[Axes]]:
    figure = Figure((width, height), layout="constrained")
    panels = list(
        figure.subplots(1, count, squeeze=False, sharey=sharey, width_ratios=width_ratios)[0]
    )
    for panel in panels:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, panels


def _accuracy_axis(panel: Axes) -> None:
    panel.yaxis.set_major_formatter(PercentFormatter(1))
    panel.grid(axis="y", color="#e4e4e4")
    panel.set_axisbelow(True)
    panel.set_ylabel("Accuracy")


def _legend(figure: Figure, handles: Sequence[Any], names: Sequence[str]) -> None:
    columns = min(len(names), max(1, int(105 // (max(map(len, names)) + 8))))
    labels = [_text(name) for name in names]
    figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False)
    figure.set_figheight(figure.get_figheight() + 0.22 * math.ceil(len(names) / columns))


def curves(panels: Mapping[str, Mapping[str, Curve]], x_label: str, sizes: bool = False) -> Figure:
    """A panel for each data set, a line for each experiment. `sizes` makes x logarithmic."""
    figure, axes = _panels(len(panels), _WIDTH, 3.4, sharey=True)
    names = list(dict.fromkeys(name for lines in panels.values() for name in lines))
    handles = {}
    for panel, (title, lines) in zip(axes, panels.items(), strict=True):
        for name, curve in lines.items():
            style = _style(names.index(name))
            every = max(1, len(curve.x) // 10)
            (handles[name],) = panel.plot(curve.x, curve.y, **style, ms=5, markevery=every, lw=1.3)
        for majority in {curve.majority for curve in lines.values() if curve.majority}:
            panel.axhline(majority / 100, color=_BASELINE_COLOUR, ls="--", lw=1)
        _accuracy_axis(panel)
        panel.set(title=_text(title), xlabel=x_label)
        panel.title.set_fontsize(10)
        panel.label_outer()
        if sizes:
            ticks = sorted({x for curve in lines.values() for x in curve.x})
            panel.set_xscale("log")
            panel.set_xticks(ticks, [f"{x:,}" for x in ticks])
            panel.xaxis.set_minor_locator(NullLocator())
        else:
            panel.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    _legend(figure, [handles[name] for name in names], names)
    return figure


def by_group(
    title: str,
    sizes: Mapping[str, int],
    estimates: Mapping[str, Mapping[str, Estimate]],
    majority: Mapping[str, float],
) -> Figure:
    """For each group of pairs, each experiment's accuracy with its interval."""
    figure, (panel,) = _panels(1, _WIDTH + 2 * (len(sizes) > 8), 3.8)
    handles = []
    for index, by_name in enumerate(estimates.values()):
        offset = 0.8 * ((index + 0.5) / len(estimates) - 0.5)
        accuracy, low, high = np.array([by_name[group] for group in sizes]).T
        errors = np.maximum([accuracy - low, high - accuracy], 0)
        x = np.arange(len(sizes)) + offset
        handles.append(
            panel.errorbar(x, accuracy, errors, ls="", ms=4.5, elinewidth=0.9, **_style(index))
        )
    middles = np.arange(len(sizes))
    panel.hlines(
        [majority[g] for g in sizes],
        middles - 0.4,
        middles + 0.4,
        color=_BASELINE_COLOUR,
        ls="--",
        lw=1,
    )
    for band in range(0, len(sizes), 2):
        panel.axvspan(band - 0.5, band + 0.5, color="#f4f4f4", zorder=0, lw=0)
    names = [textwrap.fill(g.replace("/", "/ "), 11, max_lines=3) for g in sizes]
    labels = [_text(f"{name}\n({n:,})") for name, n in zip(names, sizes.values(), strict=True)]
    panel.set_xticks(range(len(sizes)), labels, fontsize=9)
    panel.set(title=_text(title), xlim=(-0.5, len(sizes) - 0.5))
    _accuracy_axis(panel)
    _legend(figure, handles, list(estimates))
    return figure


def confusion(matrices: Mapping[str, np.ndarray], labels: Sequence[str], data: str) -> Figure:
    """Counts, shaded by their share of the gold label's row."""
    columns = min(len(matrices), 4)
    rows, side = math.ceil(len(matrices) / columns), min(max(2.4, 0.45 * len(labels)), 6)
    figure = Figure((side * columns + 1.1, side * rows + 1), layout="constrained")
    figure.suptitle(_text(data))
    names = [_text(label) for label in labels] if len(labels) <= _MOST_NAMED_LABELS else []
    has_counts = len(labels) <= MOST_LABELS_WITH_COUNTS
    for index, (title, matrix) in enumerate(matrices.items()):
        panel = figure.add_subplot(rows, columns, index + 1)
        shares = matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1)
        panel.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for (gold, predicted), count in np.ndenumerate(matrix if has_counts else []):
            colour = "white" if shares[gold, predicted] > 0.55 else "black"
            panel.text(predicted, gold, f"{count:,.0f}", ha="center", va="center", color=colour)
        is_lowest, is_first = index + columns >= len(matrices), index % columns == 0
        panel.set_xticks(range(len(names)), names * is_lowest, rotation=30, ha="right")
        panel.set_yticks(range(len(names)), names * is_first)
        panel.set(xlabel="Predicted" * is_lowest, ylabel="Gold" * is_first)
        panel.set_title(_text(textwrap.fill(title, 28)), fontsize=10)
    return figure


def explanation(
    maps: Mapping[str, np.ndarray], tokens: Mapping[str, Sequence[str]], verdict: str
) -> Figure:
    """The word pairs' shares in a decision, and beside them the model's attention."""
    axes_of = {name: (name, name) if name in tokens else tuple(tokens) for name in maps}
    widths = [len(tokens[axes_of[name][1]]) + 3 for name in maps]
    tallest = max(len(tokens[axes_of[name][0]]) for name in maps)
    cell = 0.28 if tallest <= 50 else 0.13
    size = cell * sum(widths) + 2 * len(maps), cell * tallest + 2.2
    figure, panels = _panels(len(maps), *size, width_ratios=widths)
    for panel, (name, values) in zip(panels, maps.items(), strict=True):
        down, across = (tokens[side] for side in axes_of[name])
        shown = values[: len(down), : len(across)]
        if name == "interaction":
            most = np.abs(shown).max() or 1
            image = panel.imshow(shown, cmap="RdBu_r", vmin=-most, vmax=most)
            panel.set_title("Word pairs: for (red), against (blue)", fontsize=10)
            panel.set(ylabel="Premise", xlabel="Hypothesis")
        elif name == "alignment":
            image = panel.imshow(shown, cmap="Greens", vmin=0)
            panel.set_title("Attention to the premise", fontsize=10)
            panel.set(ylabel="Premise", xlabel="Hypothesis")
        else:
            image = panel.imshow(shown, cmap="Greens", vmin=0)
            panel.set_title(f"Self-attention in the {name}", fontsize=10)
            panel.set(ylabel="Word", xlabel="attends to")
        figure.colorbar(image, shrink=0.6)
        panel.tick_params(labelsize=9 if tallest <= 50 else 7)
        panel.set_yticks(range(len(shown)), [_text(t[:20]) for t in down[: len(shown)]])
        ticks = [_text(t[:20]) for t in across[: shown.shape[1]]]
        panel.set_xticks(range(len(ticks)), ticks, rotation=90)
    figure.suptitle(_text(verdict), fontweight="bold")
    return figure
