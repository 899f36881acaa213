"""The maps of outliers and of misplaced records."""

from __future__ import annotations

import numpy as np
from matplotlib.collections import LineCollection

from ...core.detection import Detection
from ...core.misplaced import Misplaced
from ...core.outliers import Outliers
from ...language import tr
from ..palette import BLUE, DARK_ORANGE, GREY, INK, ORANGE
from .map import BORDER_LEVEL, Map
from .shapes import draw_shapes

LIGHT_BLUE = "#7fb2e0"
MOST_NUMBERED = 10
MOST_LINES = 500


def draw_outliers(chart: Map, found: Outliers, listed_rows: np.ndarray) -> None:
    """The verdicts, with the first of the listed rows numbered from 1."""
    if reference := found.reference:
        if reference.shapes:
            draw_shapes(chart, reference.shapes.only_rows(reference.usable), tr("Reference layer"), BLUE)
        else:
            chart.dots(reference.coordinates[reference.usable], tr("Reference points"), LIGHT_BLUE, 3.5)
    _draw_verdicts(chart, found)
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
    drawn = LineCollection(list(lines), colors=DARK_ORANGE, linewidths=0.5, alpha=0.6)
    drawn.set(zorder=BORDER_LEVEL, rasterized=True)
    chart.axes.add_collection(drawn, autolim=False)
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
