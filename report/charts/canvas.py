"""The common look of the charts. Keep users' text out of them: matplotlib reads $…$ as a formula."""

from __future__ import annotations

from io import BytesIO
from typing import cast

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from ...language import number


def new_axes(height: float, x_label: str, y_label: str = "") -> Axes:
    # pyplot is avoided: it is not safe on the worker thread that runs the algorithm.
    axes = Figure(figsize=(8, height), constrained_layout=True).add_subplot()
    axes.set(xlabel=x_label, ylabel=y_label)
    for side in ("top", "right"):
        axes.spines[side].set_visible(False)
    for axis in (axes.xaxis, axes.yaxis):
        plain_numbers(axis)
    return axes


def plain_numbers(axis: Axis) -> None:
    """Label ticks as the text writes numbers. Call it again after changing the scale."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: number(round(value, 12), 9)))
    axis.set_minor_formatter(NullFormatter())
    if axis.get_scale() == "log":
        low, high = axis.get_view_interval()
        if high / low < 2000:
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))


def figure_of(axes: Axes) -> Figure:
    return cast(Figure, axes.figure)


def legend(axes: Axes) -> None:
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1.01), ncol=4, frameon=False, borderaxespad=0, columnspacing=1.2)


def as_svg(axes: Axes, dpi: int = 150) -> bytes:
    buffer = BytesIO()
    no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure_of(axes).savefig(buffer, format="svg", dpi=dpi, metadata=no_metadata)
    return buffer.getvalue()
