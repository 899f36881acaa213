"""The maps of outliers and of misplaced records."""

from __future__ import annotations

import numpy as np
from matplotlib.collections import LineCollection

from ...core.detection import Detection
from ...core.misplaced import Misplaced
from ...core.outliers import Outliers
from ...language import tr
from ..palette import BLUE, DARK_ORANGE, GREY, ORANGE
from .map import MOST_NUMBERED, Map

LIGHT_BLUE = "#9ec5e8"
MOST_LINES = 500
MOST_LARGE_DOTS = 2000


def draw_outliers(chart: Map, found: Outliers, listed_rows: np.ndarray) -> None:
    if reference := found.reference:
        chart.dots(reference.coordinates[reference.usable], tr("Reference points"), LIGHT_BLUE)
    _draw_verdicts(chart, found, listed_rows)


def draw_misplaced(chart: Map, found: Misplaced, listed_rows: np.ndarray) -> None:
    """The verdicts, and a line from each record with a fix to its proposed place."""
    fixed = np.flatnonzero(~np.isnan(found.map_fixes[:, 0]))
    joined = fixed[:: 1 + len(fixed) // MOST_LINES]
    starts = chart.view.placed(found.map_placement.records.coordinates[joined])
    ends = chart.view.placed(found.map_fixes[joined])
    lines = LineCollection(list(np.stack([starts, ends], axis=1)), colors=DARK_ORANGE, linewidths=0.5, alpha=0.6)
    chart.axes.add_collection(lines, autolim=False)
    _draw_verdicts(chart, found, listed_rows)
    if len(fixed):
        chart.dots(found.map_fixes[fixed], tr("Proposed places"), "none", 6, mec=BLUE, mew=1.2, alpha=1)


def _draw_verdicts(chart: Map, found: Detection, listed_rows: np.ndarray) -> None:
    coordinates = found.map_placement.records.coordinates
    chart.dots(coordinates[found.records.usable & ~found.is_outlier], tr("Inliers"), GREY)
    outliers = coordinates[found.is_outlier]
    if len(outliers) < MOST_LARGE_DOTS:
        chart.dots(outliers, tr("Outliers"), ORANGE, 5.5, mec=DARK_ORANGE, alpha=1)
    else:
        chart.dots(outliers, tr("Outliers"), ORANGE, 2, alpha=1)
    chart.number(coordinates[listed_rows[:MOST_NUMBERED]])
