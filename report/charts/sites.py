"""The map of new sites, and the chart of what each gains."""

from __future__ import annotations

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator

from ...core.siting.plan import Plan
from ...core.wording import distance_unit
from ...language import tr
from ..palette import BLUE, DARK_ORANGE, INK, ORANGE
from .canvas import as_svg, figure_of, new_axes, plain_numbers
from .map import DOTS_ACROSS, Map

NEAR_TO_FAR = LinearSegmentedColormap.from_list("near_to_far", ["#bfe5d6", "#6cc3b8", "#2c8fc0", "#253494", "#0b1140"])


def draw_before(chart: Map, plan: Plan) -> None:
    _draw_distances(chart, plan, plan.before)
    _draw_existing(chart, plan)


def draw_after(chart: Map, plan: Plan) -> None:
    _draw_distances(chart, plan, plan.after)
    _draw_existing(chart, plan)
    chart.dots(plan.new, tr("New sites"), ORANGE, 7, mec=DARK_ORANGE, alpha=1)
    chart.number(plan.new)


def gain_curve(plan: Plan, distances: np.ndarray, label: str) -> bytes:
    """`distances` has a value for before the first new site, and one for after each."""
    unit_length, unit = _unit(plan)
    axes = new_axes(2.5, tr("Number of new sites"), f"{label} ({unit})")
    axes.plot(distances / unit_length, marker="o" if len(distances) < 60 else "", color=BLUE)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(axis="y", alpha=0.4)
    return as_svg(axes)


def _draw_distances(chart: Map, plan: Plan, distances: np.ndarray) -> None:
    """Colour what is served by its distance to the nearest site, on the same scale before and after."""
    unit_length, unit = _unit(plan)
    xy = chart.view.placed(plan.served)
    shown = _worst_in_each_cell(chart.view.shares(xy), distances)
    dots = chart.axes.scatter(
        xy[shown, 0],
        xy[shown, 1],
        c=distances[shown] / unit_length,
        s=22 if plan.demand and len(shown) < 2000 else 6,
        marker="o" if plan.demand else "s",
        linewidths=0,
        cmap=NEAR_TO_FAR,
        vmin=0,
        vmax=plan.worsts[0] / unit_length or 1,
        rasterized=True,
    )
    label = tr("To the nearest site ({unit})").format(unit=unit)
    scale = figure_of(chart.axes).colorbar(dots, cax=chart.axes.inset_axes((1.02, 0, 0.025, 1)), label=label)
    plain_numbers(scale.ax.yaxis)


def _worst_in_each_cell(shares: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """One point for each small cell of the map. The worst comes last, so that it is drawn on top."""
    cells_across = 2 * DOTS_ACROSS
    worst_first = np.argsort(-distances)
    columns, rows = (shares[worst_first] * cells_across).astype(np.intp).T
    _, first_in_cell = np.unique(columns * (cells_across + 1) + rows, return_index=True)
    return worst_first[np.sort(first_in_cell)][::-1]


def _draw_existing(chart: Map, plan: Plan) -> None:
    existing = plan.existing.coordinates[plan.existing.usable]
    size = 6 if len(existing) < 100 else 2.5 if len(existing) < 5000 else 0.7
    chart.dots(existing, tr("Existing sites"), INK, size, alpha=1, marker="^")


def _unit(plan: Plan) -> tuple[float, str]:
    """The length and the name of the unit that the charts use."""
    unit = distance_unit(plan.metric)
    return (1000, "km") if unit == "m" and plan.worsts[0] >= 5000 else (1, unit)
