"""The statistical charts and their common look. The time that they take to draw does not grow with the data.

Keep users' text out of them: matplotlib reads $…$ as a formula.
"""

from __future__ import annotations

from collections.abc import Sequence
from io import BytesIO
from math import ceil, floor, log10
from typing import Any, cast

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ..core.detection import Counts
from ..language import number, tr
from .palette import BLUE, DARK_ORANGE, GREY, NOT_JUDGED, ORANGE

# In inches. A wider chart's text would be too small to read on a phone.
WIDTH = 6
LEGEND_ROW = 0.24

DOTS_PER_INCH = 170

BINS = 60

# Scores get a logarithmic axis if the highest is this many times their median.
LONG_TAIL = 8

# This many characters fit along the axis of the scores.
AXIS_CHARACTERS = 50


def new_axes(height: float) -> Axes:
    """Axes that fill a figure, until `as_svg` adds the margins."""
    # pyplot is avoided: it is not safe on the worker thread that runs the algorithm.
    axes = Figure(figsize=(WIDTH, height)).add_axes((0, 0, 1, 1))
    for side in ("top", "right"):
        axes.spines[side].set_visible(False)
    return axes


def plain_numbers(axis: Axis) -> None:
    """Label the ticks as the text writes numbers."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: number(round(value, 12), 9)))


def round_ticks(axis: Axis, most_steps: int, integer: bool = False) -> None:
    axis.set_major_locator(MaxNLocator(most_steps, integer=integer, steps=[1, 2, 5, 10]))
    plain_numbers(axis)


def figure_of(axes: Axes) -> Figure:
    return cast(Figure, axes.figure)


def as_svg(axes: Axes, left: float = 1.05, right: float = 0.3, bottom: float = 0.5, dpi: int = DOTS_PER_INCH) -> bytes:
    """The chart with its legend above it, and with these margins in inches.

    The margins are fixed because matplotlib would draw everything twice to work them out.
    """
    top = 0.08 + LEGEND_ROW * _add_legend(axes)
    figure = figure_of(axes)
    inner_height = figure.get_figheight()
    height = bottom + inner_height + top
    figure.set_figheight(height)
    axes.set_position((left / WIDTH, bottom / height, 1 - (left + right) / WIDTH, inner_height / height))
    buffer = BytesIO()
    no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure.savefig(buffer, format="svg", dpi=dpi, metadata=no_metadata)
    return buffer.getvalue()


def _add_legend(axes: Axes) -> int:
    """Returns how many rows it has."""
    handles, labels = axes.get_legend_handles_labels()
    if not labels:
        return 0
    rows = ceil(len(labels) / 3)
    columns = ceil(len(labels) / rows)
    look = {"frameon": False, "borderaxespad": 0, "borderpad": 0.3, "handlelength": 1.6, "handletextpad": 0.4}
    axes.legend(handles, labels, loc="lower left", bbox_to_anchor=(0, 1), ncol=columns, columnspacing=1.2, **look)
    return rows


def draw_counts(axes: Axes, counts: Counts) -> None:
    """A bar for the outliers, one for the inliers and, if there are any, one for the features not judged."""
    bars = [(tr("Outliers"), counts.outliers, ORANGE), (tr("Inliers"), counts.inliers, GREY)]
    if counts.skipped:
        bars.append((tr("Not judged"), counts.skipped, NOT_JUDGED))
    labels, lengths, colours = zip(*bars)
    axes.barh(range(len(bars)), lengths, color=colours, height=0.7, tick_label=labels)
    for position, length in enumerate(lengths):
        axes.annotate(number(length), (length, position), xytext=(4, 0), textcoords="offset points", va="center")
    axes.invert_yaxis()
    axes.set_xlim(0, 1.2 * max(lengths))
    # Each bar has its number beside it.
    axes.xaxis.set_visible(False)
    axes.spines["bottom"].set_visible(False)


class Histogram:
    """The scores, with their mean. They must all be finite. `characters` says how many fit along their axis."""

    def __init__(
        self, axes: Axes, scores: np.ndarray, threshold: float, label: str, characters: int = AXIS_CHARACTERS
    ) -> None:
        self._axes = axes
        self._edges = _bin_edges(axes, scores, threshold, label, characters)
        self.start = float(self._edges[0])  # of the first bar, which also holds all lower scores
        self._bins = self._edges[1:-1].searchsorted(scores, side="right")
        self._mean = float(scores.mean())
        totals = np.bincount(self._bins, minlength=BINS)
        self._tallest = int(totals.max())
        self._fill(totals, GREY, tr("Inliers"))
        axes.set(ylim=(0, 1.05 * self._tallest), ylabel=tr("Features"))
        round_ticks(axes.yaxis, 4, integer=True)

    def bar_at(self, score: float) -> tuple[float, float]:
        """Where the nearest bar starts and ends."""
        bar = int(self._edges[1:-1].searchsorted(score, side="right"))
        return float(self._edges[bar]), float(self._edges[bar + 1])

    def draw_outliers(self, is_outlier: np.ndarray) -> list[Artist]:
        return self.draw_part(is_outlier, ORANGE, tr("Outliers"))

    def draw_part(self, is_member: np.ndarray, colour: str, label: str) -> list[Artist]:
        """Colour the share that these scores have in each bar."""
        counts = np.bincount(self._bins[is_member], minlength=BINS)
        # The bar of a lone score is too low to see, so its bin gets a dot too.
        is_too_low = (counts > 0) & (counts < 0.02 * self._tallest)
        middles = ((self._edges[:-1] + self._edges[1:]) / 2)[is_too_low]
        look: dict[str, Any] = {"ms": 4, "color": colour, "mec": DARK_ORANGE, "mew": 0.5, "clip_on": False, "zorder": 3}
        return [self._fill(counts, colour, label), *self._axes.plot(middles, counts[is_too_low], "o", **look)]

    def draw_mean(self, colour: str = BLUE) -> Artist:
        return self._line(self._mean, tr("Mean: {value}"), colour, ":")

    def draw_threshold(self, threshold: float, label: str = "") -> Artist:
        """In the colour of the axis's label. `label` is a template with {value}."""
        return self._line(threshold, label or tr("Threshold: {value}"), self._axes.xaxis.label.get_color(), "--")

    def _fill(self, counts: np.ndarray, colour: str, label: str) -> Artist:
        heights = np.append(counts, 0)
        return self._axes.fill_between(self._edges, heights, step="post", color=colour, linewidth=0, label=label)

    def _line(self, value: float, label: str, colour: Any, style: str) -> Artist:
        position = max(value, self.start)
        return self._axes.axvline(position, color=colour, linestyle=style, label=label.format(value=number(value)))


def draw_groups(axes: Axes, groups: Sequence[Counts]) -> None:
    """A dot for each group: its size against its share of outliers."""
    sizes = np.array([counts.judged for counts in groups])
    percents = np.array([counts.percent for counts in groups])
    for is_shown, colour, label in (
        (percents == 0, GREY, tr("Group without outliers")),
        (percents > 0, ORANGE, tr("Group with outliers")),
    ):
        axes.plot(sizes[is_shown], percents[is_shown], "o", ms=5, color=colour, alpha=0.6, label=label, rasterized=True)
    highest = max(1, percents.max())
    axes.set(xlim=(0, 1.1 * sizes.max()), xlabel=tr("Features judged in the group"))
    axes.set(ylim=(-0.05 * highest, 1.1 * highest), ylabel=tr("Outliers (%)"))
    round_ticks(axes.xaxis, 5, integer=True)
    round_ticks(axes.yaxis, 5)


def _bin_edges(axes: Axes, scores: np.ndarray, threshold: float, label: str, characters: int) -> np.ndarray:
    """Set up the axis of the scores, and return the edges of the bins along it."""
    low = min(float(scores.min()), threshold)
    high = max(float(scores.max()), threshold)
    most_ticks = max(2, characters // (len(number(high)) + 1))  # that fit without their labels touching
    positive = scores[scores > 0]
    median = float(np.median(positive)) if len(positive) else high
    if high > LONG_TAIL * median:  # on a linear axis, nearly all would fall into one bin
        low = max(float(positive.min()), median / 1000)
        low = min(low, threshold) if threshold > 0 else low
        _use_logarithmic_axis(axes, low, high, label, most_ticks)
        if len(positive) < len(scores):  # as for shapes that touch
            axes.set_xlabel(tr("{label}; 0 is in the first bar").format(label=axes.get_xlabel()))
        return np.geomspace(low, high, BINS + 1)
    if high - low <= 1e-5 * high:  # all scores are the same, as on a lattice
        low = 0.9 * low
        high = 1.1 * high or 1
    margin = 0.02 * (high - low)
    axes.set(xlim=(low - margin, high + margin), xlabel=label)
    round_ticks(axes.xaxis, most_ticks - 1)
    return np.linspace(low, high, BINS + 1)


def _use_logarithmic_axis(axes: Axes, low: float, high: float, label: str, most_ticks: int) -> None:
    margin = (high / low) ** 0.02
    axes.set_xscale("log")
    axes.set(xlim=(low / margin, high * margin), xlabel=tr("{label}, logarithmic scale").format(label=label))
    powers = 10.0 ** np.arange(floor(log10(low)), ceil(log10(high)) + 1)
    for multiples in ((1, 2, 5), (1, 3), (1,)):
        ticks = [tick for tick in np.outer(powers, multiples).flat if low / margin <= tick <= high * margin]
        if len(ticks) <= most_ticks:
            break
    axes.set_xticks(ticks[:: ceil(len(ticks) / most_ticks)])
    axes.minorticks_off()
    plain_numbers(axes.xaxis)
