"""The statistical charts, each as SVG. Their size does not depend on the number of points."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ...core.detection import Counts
from ...core.outliers.search import SearchTable
from ...language import number, tr
from ..palette import BLUE, DARK_ORANGE, GREY, INK, LIGHT_GREY, NOT_JUDGED, ORANGE
from .canvas import as_svg, legend, new_axes, plain_numbers

BINS = 60


def count_bars(counts: Counts) -> bytes:
    bars = [(tr("Outliers"), counts.outliers, ORANGE), (tr("Inliers"), counts.inliers, GREY)]
    if counts.skipped:
        bars.append((tr("Not judged"), counts.skipped, NOT_JUDGED))
    labels, lengths, colours = zip(*bars)
    axes = new_axes(0.8 + 0.4 * len(bars), tr("Features"))
    axes.barh(range(len(bars)), lengths, color=colours, height=0.65, tick_label=labels)
    for position, length in enumerate(lengths):
        axes.annotate(number(length), (length, position), xytext=(4, 0), textcoords="offset points", va="center")
    axes.invert_yaxis()
    axes.margins(x=0.12)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return as_svg(axes)


def histogram(scores: np.ndarray, is_outlier: np.ndarray, threshold: float, label: str) -> bytes:
    axes = new_axes(3.3, label, tr("Features (logarithmic scale)"))
    low, high = _fit_score_axis(axes, scores, [threshold])
    edges = (np.geomspace if axes.get_xscale() == "log" else np.linspace)(low, high, BINS + 1)
    clipped = scores.clip(edges[0], edges[-1])
    inliers, outliers = (np.histogram(clipped[rows], edges)[0] for rows in (~is_outlier, is_outlier))
    # Outliers stand in front, from the axis: stacked on a logarithmic scale they would vanish.
    axes.bar(edges[:-1], inliers + outliers, np.diff(edges), align="edge", color=GREY, alpha=0.7, label=tr("Inliers"))
    axes.bar(edges[:-1], outliers, np.diff(edges), align="edge", color=ORANGE, label=tr("Outliers"))
    axes.set_ylim(0.6, max(10, 1.5 * (inliers + outliers).max()))
    axes.set_yscale("log")
    plain_numbers(axes.yaxis)
    mean = float(scores.mean())
    axes.axvline(max(mean, low), color=BLUE, linestyle=":", label=tr("Mean: {value}").format(value=number(mean)))
    axes.axvline(
        max(threshold, low), color=INK, linestyle="--", label=tr("Threshold: {value}").format(value=number(threshold))
    )
    legend(axes)
    return as_svg(axes)


def box_plot(scores: np.ndarray, fences: Mapping[str, float], label: str) -> bytes:
    """The quartiles, the range and the scores beyond the lowest fence, with a line for each fence."""
    axes = new_axes(2.4, label)
    low, high = _fit_score_axis(axes, scores, list(fences.values()))
    clipped = scores.clip(low, high)
    first, median, third = np.quantile(clipped, [0.25, 0.5, 0.75])
    within = clipped <= max(low, min(fences.values()))
    beyond = np.unique(clipped[~within])
    axes.hlines(0, clipped.min(), clipped[within].max(initial=third), color=INK, linewidth=1, zorder=1)
    axes.barh(0, third - first, 0.6, first, color=LIGHT_GREY, edgecolor=INK)
    axes.vlines(median, -0.3, 0.3, color=INK, linewidth=2)
    shown = np.union1d(beyond[:: len(beyond) // 1000 + 1], beyond[-200:])
    axes.plot(shown, np.zeros(len(shown)), "o", markersize=4, color=ORANGE, alpha=0.6, rasterized=True)
    for (name, value), style, colour in zip(fences.items(), ("-", "--", ":"), (DARK_ORANGE, INK, BLUE)):
        axes.axvline(max(value, low), color=colour, linestyle=style, label=name)
    axes.set(ylim=(-0.7, 0.7), yticks=[])
    axes.spines["left"].set_visible(False)
    legend(axes)
    return as_svg(axes)


def search_surface(table: SearchTable, chosen_k: int) -> bytes:
    axes = new_axes(1.7 + 0.27 * len(table.ks), tr("Percent flagged (logarithmic scale)"), tr("Neighbours (k)"))
    counts = table.counts.astype(float)
    edges = 100 / table.total * np.r_[counts[0] - 0.5, (counts[1:] + counts[:-1]) / 2, counts[-1] + 0.5]
    # Tied scores give the published search the odd enormous T, which would wash out the rest.
    brightest = min(table.t.max(), 3 * np.quantile(table.t, 0.95)) or 1
    rows = np.arange(len(table.ks) + 1) - 0.5
    mesh = axes.pcolormesh(edges, rows, table.t, cmap="Blues", vmin=0, vmax=brightest, rasterized=True)
    plain_numbers(axes.figure.colorbar(mesh, ax=axes, label=tr("T statistic"), aspect=12).ax.yaxis)
    if table.chosen_count:
        percent = 100 * table.chosen_count / table.total
        label = tr("Chosen: k = {k}, {percent} %").format(k=chosen_k, percent=number(percent, 3))
        axes.plot(
            percent,
            table.ks.index(chosen_k),
            "o",
            markersize=11,
            color=ORANGE,
            markeredgecolor=DARK_ORANGE,
            label=label,
            clip_on=False,
        )
        legend(axes)
    axes.set_xscale("log")
    plain_numbers(axes.xaxis)
    axes.set_yticks(range(len(table.ks)))
    axes.set_yticklabels([str(k) for k in table.ks])
    return as_svg(axes)


def group_scatter(groups: Sequence[Counts]) -> bytes:
    axes = new_axes(3.2, tr("Features judged in the group"), tr("Outliers (%)"))
    for flagged, colour, label in (
        (False, GREY, tr("Group without outliers")),
        (True, ORANGE, tr("Group with outliers")),
    ):
        shown = [counts for counts in groups if bool(counts.outliers) == flagged]
        sizes = [counts.judged for counts in shown]
        percents = [counts.percent for counts in shown]
        axes.plot(sizes, percents, "o", markersize=5, color=colour, alpha=0.6, label=label, rasterized=True)
    judged = [counts.judged for counts in groups]
    if max(judged) > 20 * min(judged):
        axes.set_xscale("log")
        plain_numbers(axes.xaxis)
    else:
        axes.set_xlim(0, 1.1 * max(judged))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    top = max(1, *(counts.percent for counts in groups))
    axes.set_ylim(-0.05 * top, 1.1 * top)
    legend(axes)
    return as_svg(axes)


def _fit_score_axis(axes: Axes, scores: np.ndarray, marks: list[float]) -> tuple[float, float]:
    """Go logarithmic where a few high scores would squeeze the rest into one bin. Return the range."""
    low, high = min(float(scores.min()), *marks), max(float(scores.max()), *marks)
    positive = scores[scores > 0]
    median = float(np.median(positive)) if len(positive) else high
    if high > 8 * median:
        low = max(float(positive.min()), median / 1000)
        low = min([low, *(mark for mark in marks if mark > 0)])
        margin = (high / low) ** 0.02
        axes.set(xlim=(low / margin, high * margin), xscale="log")
        axes.set_xlabel(tr("{label}, logarithmic scale").format(label=axes.get_xlabel()))
        plain_numbers(axes.xaxis)
        return low, high
    if high - low <= 1e-5 * high:  # a lattice: all scores are the same
        low, high = 0.9 * low, 1.1 * high or 1
    axes.set_xlim(low - 0.02 * (high - low), high + 0.02 * (high - low))
    return low, high
