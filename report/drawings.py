"""What each algorithm draws: the maps of outliers, misplaced records and new sites, and what each site gains."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator

from ..core.detection import Detection
from ..core.outliers import Outliers
from ..core.space.metric import distance_unit
from ..language import tr
from .basemap import EMPTY
from .charts import round_ticks
from .map import DOT_LEVEL, Map, draw_shapes
from .palette import BLUE, DARK_ORANGE, GREY, INK, ORANGE

if TYPE_CHECKING:  # so that a run loads no other algorithm than its own
    from ..core.misplaced import Misplaced
    from ..core.siting.plan import Plan

FEW_REFERENCE_POINTS = 300
MOST_NUMBERED = 10
MOST_LINES = 500

# Neither the blue of the new sites nor the orange of outliers.
NEAR_TO_FAR = LinearSegmentedColormap.from_list("near_to_far", ["#e4f2cf", "#a5d69a", "#4fa86e", "#14603c"])
MOST_NUMBERED_SITES = 25


def draw_outliers(chart: Map, found: Outliers, listed_rows: np.ndarray) -> None:
    """The verdicts, with the first of the listed rows numbered from 1."""
    reference = found.reference
    points = reference.coordinates[reference.usable] if reference and not reference.shapes else np.empty((0, 2))
    # A few centres go on top of the input, which crowds around them. Many would hide it.
    are_few = len(points) <= FEW_REFERENCE_POINTS
    if reference and reference.shapes:
        draw_shapes(chart, reference.shapes.only_rows(reference.usable), tr("Reference layer"), BLUE)
    elif not are_few:
        chart.dots(points, tr("Reference points"), BLUE, 3, marker="s", alpha=0.6)
    _draw_verdicts(chart, found)
    if are_few:
        chart.dots(points, tr("Reference points"), BLUE, 8 if len(points) < 30 else 5, marker="s", mec="white", mew=1)
    numbered = found.map_placement.records.coordinates[listed_rows[:MOST_NUMBERED]]
    if not found.counts.outliers:
        chart.dots(numbered, tr("Nearest to being outliers"), INK, 4)
    chart.number(numbered, range(1, len(numbered) + 1), MOST_NUMBERED)


def draw_misplaced(chart: Map, found: Misplaced, numbered_rows: np.ndarray) -> None:
    """The verdicts, a line from each record to its fix, and the numbers of the first findings among these rows."""
    coordinates = found.map_placement.records.coordinates
    fixed = coordinates[~np.isnan(found.fixes[:, 0])]
    joined = slice(None, None, 1 + len(fixed) // MOST_LINES)
    lines = np.stack([chart.view.placed(fixed[joined]), chart.view.placed(found.map_fixes[joined])], axis=1)
    chart.lines(lines, DARK_ORANGE, 0.5, alpha=0.6)
    _draw_verdicts(chart, found)
    chart.dots(found.map_fixes, tr("Proposed places"), "none", 5, mec=BLUE, mew=1.1)

    outliers = numbered_rows[found.is_outlier[numbered_rows] & chart.view.shows(coordinates[numbered_rows])]
    finding_ids, first_of_each = np.unique(found.finding_ids[outliers], return_index=True)
    chart.number(coordinates[outliers[first_of_each]], (finding_ids + 1).tolist(), MOST_NUMBERED)


def _draw_verdicts(chart: Map, found: Detection) -> None:
    coordinates = found.map_placement.records.coordinates
    is_inlier = found.records.usable & ~found.is_outlier
    if shapes := found.map_placement.records.shapes:
        draw_shapes(chart, shapes.only_rows(is_inlier), tr("Inliers"), GREY)
        draw_shapes(chart, shapes.only_rows(found.is_outlier), "", ORANGE)
    else:
        inliers = coordinates[is_inlier]
        chart.dots(inliers, tr("Inliers"), GREY, 3.5 if len(inliers) < 500 else 2, alpha=0.6)
    outliers = coordinates[found.is_outlier]
    if len(outliers) < 2000:
        chart.dots(outliers, tr("Outliers"), ORANGE, 5 if len(outliers) < 100 else 3.5, mec=DARK_ORANGE)
        chart.keep_clear(outliers)
    else:
        chart.dots(outliers, tr("Outliers"), ORANGE, 2)


def draw_new_sites(chart: Map, plan: Plan) -> None:
    draw_served(chart, plan, plan.after)
    chart.dots(plan.new, tr("New sites"), BLUE, 7 if len(plan.new) < 100 else 4, mec="white", mew=1)
    chart.keep_clear(plan.new)
    chart.number(plan.new, range(1, len(plan.new) + 1), MOST_NUMBERED_SITES)


def draw_gains(axes: Axes, plan: Plan, distances: np.ndarray, label: str) -> None:
    """`distances` has a value for before the first new site, and one for after each."""
    unit_length, unit = _unit(plan)
    axes.plot(distances / unit_length, marker="o" if len(distances) < 60 else "", markersize=4, color=BLUE)
    axes.set(xlabel=tr("Number of new sites"), ylabel=f"{label} ({unit})")
    round_ticks(axes.xaxis, 6, integer=True)
    round_ticks(axes.yaxis, 5)
    axes.grid(axis="y", alpha=0.4)


def draw_served(chart: Map, plan: Plan, distances: np.ndarray) -> None:
    """The existing sites, over what is served. Its colour is its distance, on the same scale before and after."""
    unit_length, unit = _unit(plan)
    label = tr("To the nearest site ({unit})").format(unit=unit)
    highest = np.nanmax(plan.worsts) / unit_length or 1
    nearest_first = np.argsort(distances)
    served = plan.served[nearest_first]
    distances = distances[nearest_first] / unit_length
    farthest = chart.view.last_in_each_cell(served)
    if plan.demand:
        shown = np.sort(farthest[farthest != EMPTY])  # the farthest on top
        x, y = chart.view.placed(served[shown]).T
        dots = chart.axes.scatter(x, y, 16 if len(shown) < 2000 else 5, distances[shown], linewidths=0)
        dots.set(cmap=NEAR_TO_FAR, clim=(0, highest), zorder=DOT_LEVEL, rasterized=True)
        bar = chart.colour_bar(dots, label)
    else:
        cells = _without_gaps(np.where(farthest == EMPTY, EMPTY, distances[farthest]))
        bar = chart.colour_bar(chart.fill(cells, NEAR_TO_FAR, highest), label)
    bar.set_ticks([tick for tick in MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, highest) if tick <= highest])
    if plan.existing:
        existing = plan.existing.coordinates[plan.existing.usable]
        size = 5.5 if len(existing) < 100 else 2.2 if len(existing) < 5000 else 0.8
        chart.dots(existing, tr("Existing sites"), INK, size, marker="^")


def _without_gaps(cells: np.ndarray) -> np.ndarray:
    """The points that stand for an area miss a cell here and there. What stays EMPTY becomes NaN."""
    from scipy.ndimage import grey_closing  # it is slow to load, and no other map needs it

    cells = np.where(cells == EMPTY, grey_closing(cells, size=(3, 3)), cells)
    return np.where(cells == EMPTY, np.nan, cells)


def _unit(plan: Plan) -> tuple[float, str]:
    """The length and the name of the unit that the charts use."""
    unit = distance_unit(plan.metric)
    return (1000, "km") if unit == "m" and np.nanmax(plan.worsts) >= 5000 else (1, unit)
