"""The common look of the charts. Keep users' text out of them: matplotlib reads $…$ as a formula."""

from __future__ import annotations

from io import BytesIO
from math import ceil
from typing import cast

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from ...language import number

# In inches. So narrow a chart keeps its text readable on a phone.
WIDTH = 6
LEGEND_ROW = 0.24

DOTS_PER_INCH = 170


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
