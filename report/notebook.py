"""The map and the page for the results of the Python functions."""

from __future__ import annotations

from dataclasses import replace
from platform import python_version
from typing import Any, Union

import numpy as np
from matplotlib.axes import Axes

from ..core import InvalidArgumentError, LocalDetector, MisplacedResult, Result, SitesResult
from ..core.adapters.attributes import by_row
from ..core.labels import label_text, plain_value
from ..core.records import Records
from .canvas import plain_numbers
from .misplaced_sections import body_map, worst_of_each_finding
from .overview import overview_map
from .page import Host, render
from .score_sections import top_outliers
from .sites_sections import distance_map
from .stories.global_outliers import GlobalStory
from .stories.local_outliers import LocalStory
from .stories.misplaced import MisplacedStory
from .stories.scores import ScoreStory
from .stories.sites import SitesStory

AnyResult = Union[Result, MisplacedResult, SitesResult]


def draw(result: AnyResult, axes: Axes | None) -> Axes:
    story = _story(result, "")
    if not isinstance(story, SitesStory) and not story.detection.counts.judged:
        raise InvalidArgumentError("No point was judged, so there is nothing to draw. The result's notes say why.")
    if axes is None:
        from matplotlib import pyplot  # only its figures show in a notebook

        axes = pyplot.figure(figsize=(8, 5), constrained_layout=True).add_subplot()
    for axis in (axes.xaxis, axes.yaxis):
        plain_numbers(axis)
    if isinstance(story, SitesStory):
        distance_map(story.plan, _no_coastlines, axes)
    elif isinstance(story, ScoreStory):
        overview_map(story.detection, top_outliers(story), _no_coastlines, axes)
    else:
        found = story.detection
        xy = found.map_placement.records.coordinates
        outliers = xy[found.is_outlier & ~np.isnan(xy[:, 0])]
        body_map(found, worst_of_each_finding(found), _no_coastlines, outliers, axes)
    axes.legend(loc="best")  # above the axes, as in the report, it would lie on a title
    return axes


def page(result: AnyResult, name: str, labels: Any) -> str:
    story = _story(result, name)
    named = story.plan.candidates if isinstance(story, SitesStory) else story.detection.records
    count = len(named.reasons) if named else 0
    if labels is None or not named:
        names = range(count) if result.index is None else result.index
        heading = getattr(names, "name", None) or "Index"
    else:
        names, heading = by_row(labels, result.index, count, "labels"), getattr(labels, "name", None) or "Label"

    def labelled(rows: np.ndarray) -> tuple[str, list[str]]:
        return str(heading), [label_text(plain_value(names[row])) for row in rows.tolist()]

    return render(story, Host(f"Python {python_version()}", [], {}, labelled, _no_coastlines))


def _story(result: AnyResult, name: str) -> ScoreStory | MisplacedStory | SitesStory:
    def renamed(points: Records) -> Records:
        return replace(points, name=name or points.name)

    if isinstance(result, SitesResult):
        return SitesStory(replace(result.plan, existing=renamed(result.plan.existing)))
    if isinstance(result, MisplacedResult):
        return MisplacedStory(replace(result.detection, records=renamed(result.detection.records)))
    if isinstance(result, Result):
        words = LocalStory if isinstance(result.detection.detector, LocalDetector) else GlobalStory
        return words(replace(result.detection, records=renamed(result.detection.records)))
    raise InvalidArgumentError(f"Give the result of a function in spatial_outliers.core, not {type(result)}.")


def _no_coastlines(*box: float) -> list[np.ndarray]:
    """The world map belongs to QGIS."""
    return []
