"""The statistical charts and their common look. The time that they take to draw does not grow with the data.

Keep users' text out of them: matplotlib reads $…$ as a formula.
"""

from collections.abc import Callable, Sequence
from io import BytesIO
from math import ceil, floor, log10
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, Locator, MaxNLocator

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

Writer = Callable[[float], str]  # of a score with its unit


def new_axes(height: float) -> Axes:
    """Axes that fill a figure, until `as_svg` adds the margins."""
    # pyplot is avoided: it is not safe on the worker thread that runs the algorithm.
    axes = Figure(figsize=(WIDTH, height)).add_axes((0, 0, 1, 1))
    for side in ("top", "right"):
        axes.spines[side].set_visible(False)
    return axes


def tick_text(value: float, position: float) -> str:
    """A tick's number as the text writes it."""
    return number(round(value, 12), 9)


def round_ticks(most_steps: int, integer: bool = False) -> MaxNLocator:
    return MaxNLocator(most_steps, integer=integer, steps=[1, 2, 5, 10])


def use_ticks(axis: Axis, ticks: Locator) -> None:
    axis.set_major_locator(ticks)
    axis.set_major_formatter(tick_text)


def as_svg(axes: Axes, left: float = 1.05, right: float = 0.3, bottom: float = 0.5, dpi: int = DOTS_PER_INCH) -> bytes:
    """The chart with its legend above it, and with these margins in inches.

    The margins are fixed because matplotlib would draw everything twice to work them out.
    """
    _, labels = axes.get_legend_handles_labels()
    legend_rows = ceil(len(labels) / 3)
    if labels:
        look = {"frameon": False, "borderaxespad": 0, "borderpad": 0.3, "handlelength": 1.6, "handletextpad": 0.4}
        columns = ceil(len(labels) / legend_rows)
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncol=columns, columnspacing=1.2, **look)
    figure: Any = axes.figure
    inner_height = figure.get_figheight()
    height = bottom + inner_height + 0.08 + LEGEND_ROW * legend_rows
    figure.set_figheight(height)
    axes.set_position((left / WIDTH, bottom / height, 1 - (left + right) / WIDTH, inner_height / height))
    buffer = BytesIO()
    figure.savefig(buffer, format="svg", dpi=dpi, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return buffer.getvalue()


def counts_chart(counts: Counts) -> bytes:
    axes = new_axes(1 if counts.skipped else 0.7)
    draw_counts(axes, counts)
    return as_svg(axes, left=1.3, bottom=0.05)


def scores_chart(scores: np.ndarray, is_outlier: np.ndarray, threshold: float, label: str, text: Writer) -> bytes:
    axes = new_axes(1.9)
    histogram = Histogram(axes, scores, threshold, label, characters=50)
    histogram.draw_part(is_outlier, ORANGE, tr("Outliers"))
    histogram.draw_mean(BLUE, text)
    histogram.draw_threshold(threshold, text=text)
    return as_svg(axes)


def groups_chart(groups: Sequence[Counts]) -> bytes:
    """A dot for each group: its size against its share of outliers."""
    axes = new_axes(1.8)
    sizes, percents = np.array([(counts.judged, counts.percent) for counts in groups]).T
    look: dict[str, Any] = {"ms": 5, "alpha": 0.6, "rasterized": True}
    axes.plot(sizes[percents == 0], percents[percents == 0], "o", c=GREY, label=tr("Group without outliers"), **look)
    axes.plot(sizes[percents > 0], percents[percents > 0], "o", c=ORANGE, label=tr("Group with outliers"), **look)
    highest = max(1, percents.max())
    axes.set(xlim=(0, 1.1 * sizes.max()), xlabel=tr("Features judged in the group"))
    axes.set(ylim=(-0.05 * highest, 1.1 * highest), ylabel=tr("Outliers (%)"))
    use_ticks(axes.xaxis, round_ticks(5, integer=True))
    use_ticks(axes.yaxis, round_ticks(5))
    return as_svg(axes)


def gains_chart(distances: np.ndarray, label: str) -> bytes:
    """`distances` has a value for before the first new site, and one for after each."""
    axes = new_axes(1.7)
    axes.plot(distances, marker="o" if len(distances) < 60 else "", markersize=4, color=BLUE)
    axes.set(xlabel=tr("Number of new sites"), ylabel=label)
    use_ticks(axes.xaxis, round_ticks(6, integer=True))
    use_ticks(axes.yaxis, round_ticks(5))
    axes.grid(axis="y", alpha=0.4)
    return as_svg(axes)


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

    def __init__(self, axes: Axes, scores: np.ndarray, threshold: float, label: str, characters: int) -> None:
        self._axes = axes
        self._edges = _bin_edges(axes, scores, threshold, label, characters)
        self.start = float(self._edges[0])  # of the first bar, which also holds all lower scores
        self._bins = self._edges[1:-1].searchsorted(scores, side="right")
        self._mean = float(scores.mean())
        totals = np.bincount(self._bins, minlength=BINS)
        self._tallest = int(totals.max())
        self._fill(totals, GREY, tr("Inliers"))
        axes.set(ylim=(0, 1.05 * self._tallest), ylabel=tr("Features"))
        use_ticks(axes.yaxis, round_ticks(4, integer=True))

    def bar_at(self, score: float) -> tuple[float, float]:
        """Where the nearest bar starts and ends."""
        bar = int(self._edges[1:-1].searchsorted(score, side="right"))
        return float(self._edges[bar]), float(self._edges[bar + 1])

    def draw_part(self, is_member: np.ndarray, colour: str, label: str) -> list[Artist]:
        """Colour the share that these scores have in each bar."""
        counts = np.bincount(self._bins[is_member], minlength=BINS)
        # The bar of a lone score is too low to see, so its bin gets a dot too.
        is_too_low = (counts > 0) & (counts < 0.02 * self._tallest)
        middles = ((self._edges[:-1] + self._edges[1:]) / 2)[is_too_low]
        look: dict[str, Any] = {"ms": 4, "color": colour, "mec": DARK_ORANGE, "mew": 0.5, "clip_on": False, "zorder": 3}
        return [self._fill(counts, colour, label), *self._axes.plot(middles, counts[is_too_low], "o", **look)]

    def draw_mean(self, colour: str, text: Writer = number) -> Artist:
        label = tr("Mean: {value}").format(value=text(self._mean))
        return self._axes.axvline(max(self._mean, self.start), color=colour, linestyle=":", label=label)

    def draw_threshold(self, threshold: float, label: str = "", text: Writer = number) -> Artist:
        """In the colour of the axis's label. `label` is a template with {value}."""
        label = (label or tr("Threshold: {value}")).format(value=text(threshold))
        colour = self._axes.xaxis.label.get_color()
        return self._axes.axvline(max(threshold, self.start), color=colour, linestyle="--", label=label)

    def _fill(self, counts: np.ndarray, colour: str, label: str) -> Artist:
        heights = np.append(counts, 0)
        return self._axes.fill_between(self._edges, heights, step="post", color=colour, linewidth=0, label=label)


def _bin_edges(axes: Axes, scores: np.ndarray, threshold: float, label: str, characters: int) -> np.ndarray:
    """Set up the axis of the scores, and return the edges of the bins along it."""
    low = min(float(scores.min()), threshold)
    high = max(float(scores.max()), threshold)
    most_ticks = max(2, characters // (len(number(high)) + 1))  # that fit without their labels touching
    positive = scores[scores > 0]
    median = float(np.median(positive)) if len(positive) else high
    if high <= LONG_TAIL * median:
        if high - low <= 1e-5 * high:  # all scores are the same, as on a lattice
            low = 0.9 * low
            high = 1.1 * high or 1
        margin = 0.02 * (high - low)
        axes.set(xlim=(low - margin, high + margin), xlabel=label)
        use_ticks(axes.xaxis, round_ticks(most_ticks - 1))
        return np.linspace(low, high, BINS + 1)

    # On a linear axis, nearly all would fall into one bin.
    low = min(max(float(positive.min()), median / 1000), threshold or np.inf)
    label = tr("{label}, logarithmic scale").format(label=label)
    if len(positive) < len(scores):  # as for shapes that touch
        label = tr("{label}; 0 is in the first bar").format(label=label)
    margin = (high / low) ** 0.02
    axes.set(xscale="log", xlim=(low / margin, high * margin), xlabel=label)
    powers = 10.0 ** np.arange(floor(log10(low)), ceil(log10(high)) + 1)
    for multiples in ((1, 2, 5), (1, 3), (1,)):
        ticks = [tick for tick in np.outer(powers, multiples).flat if low / margin <= tick <= high * margin]
        if len(ticks) <= most_ticks:
            break
    use_ticks(axes.xaxis, FixedLocator(ticks[:: ceil(len(ticks) / most_ticks)]))
    axes.minorticks_off()
    return np.geomspace(low, high, BINS + 1)
