"""The map and the page for the results of the Python functions."""

from __future__ import annotations

from dataclasses import replace
from platform import python_version
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..core import InvalidArgumentError, LocalDetector, MisplacedResult, Result
from ..core.inputs import by_row
from ..core.notes import group_name
from .canvas import plain_numbers
from .global_outliers import GlobalFindings
from .local_outliers import LocalFindings
from .misplaced import MisplacedFindings
from .misplaced_sections import body_map, worst_of_each_finding
from .overview import overview_map
from .page import Host, render
from .score_sections import top_outliers
from .scores import ScoreFindings


def draw(result: Result | MisplacedResult, axes: Axes | None) -> Axes:
    findings = _findings(result, "")
    if not result.analysis.counts.judged:
        raise InvalidArgumentError("No point was judged, so there is nothing to draw. The result's notes say why.")
    if axes is None:
        from matplotlib import pyplot  # only its figures show in a notebook

        axes = pyplot.figure(figsize=(8, 5), constrained_layout=True).add_subplot()
    for axis in (axes.xaxis, axes.yaxis):
        plain_numbers(axis)
    if isinstance(findings, ScoreFindings):
        overview_map(findings.analysis, top_outliers(findings), _no_coastlines, axes)
    else:
        found = findings.analysis
        xy = found.map_frame.points.coordinates
        outliers = xy[found.is_outlier & ~np.isnan(xy[:, 0])]
        body_map(found, worst_of_each_finding(found), _no_coastlines, outliers, axes)
    axes.legend(loc="best")  # above the axes, as in the report, it would lie on a title
    return axes


def page(result: Result | MisplacedResult, name: str, labels: Any) -> str:
    findings, count = _findings(result, name), len(result.scores)
    if labels is None:
        names = range(count) if result.index is None else result.index
        heading = getattr(names, "name", None) or "Index"
    else:
        names, heading = by_row(labels, result.index, count, "labels"), getattr(labels, "name", None) or "Label"

    def labelled(rows: np.ndarray) -> tuple[str, list[str]]:
        return str(heading), [group_name(names[row]) for row in rows.tolist()]

    return render(findings, Host(f"Python {python_version()}", [], {}, labelled, _no_coastlines))


def _findings(result: Result | MisplacedResult, name: str) -> ScoreFindings | MisplacedFindings:
    if not isinstance(result, (Result, MisplacedResult)):
        raise InvalidArgumentError(f"Give the result of a function in spatial_outliers.core, not {type(result)}.")
    points = replace(result.analysis.points, name=name or result.analysis.points.name)
    if isinstance(result, MisplacedResult):
        return MisplacedFindings(replace(result.analysis, points=points))
    words = LocalFindings if isinstance(result.analysis.detector, LocalDetector) else GlobalFindings
    return words(replace(result.analysis, points=points))


def _no_coastlines(*box: float) -> list[np.ndarray]:
    """The world map belongs to QGIS."""
    return []
