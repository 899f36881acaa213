"""The map and the page for the results of the Python functions."""

from __future__ import annotations

from dataclasses import replace
from platform import python_version
from typing import Any, Union

import numpy as np
from matplotlib.axes import Axes

from ..core import InvalidArgumentError, LocalDetector, MisplacedResult, Result, SitesResult
from ..core.adapters import by_row, plain_value
from ..core.records import Records
from ..core.wording import group_name
from .canvas import plain_numbers
from .global_outliers import GlobalFindings
from .local_outliers import LocalFindings
from .misplaced import MisplacedFindings
from .misplaced_sections import body_map, worst_of_each_finding
from .overview import overview_map
from .page import Host, render
from .score_sections import top_outliers
from .scores import ScoreFindings
from .sites import SitesStory
from .sites_sections import distance_map

AnyResult = Union[Result, MisplacedResult, SitesResult]


def draw(result: AnyResult, axes: Axes | None) -> Axes:
    story = _story(result, "")
    if not isinstance(story, SitesStory) and not story.analysis.counts.judged:
        raise InvalidArgumentError("No point was judged, so there is nothing to draw. The result's notes say why.")
    if axes is None:
        from matplotlib import pyplot  # only its figures show in a notebook

        axes = pyplot.figure(figsize=(8, 5), constrained_layout=True).add_subplot()
    for axis in (axes.xaxis, axes.yaxis):
        plain_numbers(axis)
    if isinstance(story, SitesStory):
        distance_map(story.plan, _no_coastlines, axes)
    elif isinstance(story, ScoreFindings):
        overview_map(story.analysis, top_outliers(story), _no_coastlines, axes)
    else:
        found = story.analysis
        xy = found.map_placement.points.coordinates
        outliers = xy[found.is_outlier & ~np.isnan(xy[:, 0])]
        body_map(found, worst_of_each_finding(found), _no_coastlines, outliers, axes)
    axes.legend(loc="best")  # above the axes, as in the report, it would lie on a title
    return axes


def page(result: AnyResult, name: str, labels: Any) -> str:
    story = _story(result, name)
    named = story.plan.candidates if isinstance(story, SitesStory) else story.analysis.points
    count = len(named.reasons) if named else 0
    if labels is None or not named:
        names = range(count) if result.index is None else result.index
        heading = getattr(names, "name", None) or "Index"
    else:
        names, heading = by_row(labels, result.index, count, "labels"), getattr(labels, "name", None) or "Label"

    def labelled(rows: np.ndarray) -> tuple[str, list[str]]:
        return str(heading), [group_name(plain_value(names[row])) for row in rows.tolist()]

    return render(story, Host(f"Python {python_version()}", [], {}, labelled, _no_coastlines))


def _story(result: AnyResult, name: str) -> ScoreFindings | MisplacedFindings | SitesStory:
    def renamed(points: Records) -> Records:
        return replace(points, name=name or points.name)

    if isinstance(result, SitesResult):
        return SitesStory(replace(result.plan, existing=renamed(result.plan.existing)))
    if isinstance(result, MisplacedResult):
        return MisplacedFindings(replace(result.analysis, points=renamed(result.analysis.points)))
    if isinstance(result, Result):
        words = LocalFindings if isinstance(result.analysis.detector, LocalDetector) else GlobalFindings
        return words(replace(result.analysis, points=renamed(result.analysis.points)))
    raise InvalidArgumentError(f"Give the result of a function in spatial_outliers.core, not {type(result)}.")


def _no_coastlines(*box: float) -> list[np.ndarray]:
    """The world map belongs to QGIS."""
    return []
