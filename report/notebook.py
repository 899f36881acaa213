"""The map and the page for the results of the Python functions."""

from __future__ import annotations

from dataclasses import replace
from platform import python_version
from typing import Any, Union

from matplotlib.axes import Axes

from ..core import InvalidArgumentError, LocalDetector, MisplacedResult, Result, SitesResult
from ..core.frames import by_row
from ..core.records import Records, label_text, plain_value
from .charts.map import Map
from .charts.sites import draw_after
from .charts.verdicts import draw_misplaced, draw_outliers
from .host import Backdrop, Host
from .pages import render
from .stories import GlobalStory, LocalStory, MisplacedStory, Names, ScoreStory, SitesStory
from .views import views_of

AnyResult = Union[Result, MisplacedResult, SitesResult]
AnyStory = Union[ScoreStory, MisplacedStory, SitesStory]


def draw(result: AnyResult, axes: Axes | None) -> Axes:
    story = _story(result, "")
    views = views_of(story)
    if not views:
        raise InvalidArgumentError("No point was judged, so there is nothing to draw. The result's notes say why.")
    if axes is None:
        from matplotlib import pyplot  # only its figures show in a notebook

        axes = pyplot.figure(figsize=(8, 5), constrained_layout=True).add_subplot()
    chart = Map(Backdrop(views[-1]), axes)
    if isinstance(story, SitesStory):
        draw_after(chart, story.plan)
    elif isinstance(story, ScoreStory):
        draw_outliers(chart, story.detection, story.listed_rows())
    else:
        draw_misplaced(chart, story.detection, story.listed_rows())
    axes.legend(loc="best")  # above the axes, as in the report, it would lie on a title
    return axes


def page(result: AnyResult, name: str, labels: Any) -> str:
    story = _story(result, name)
    backdrops = [Backdrop(view) for view in views_of(story)]  # the world map belongs to QGIS
    return render(story, Host(f"Python {python_version()}", _names(story, result.index, labels), backdrops))


def _story(result: AnyResult, name: str) -> AnyStory:
    def renamed(records: Records) -> Records:
        return replace(records, name=name or records.name)

    if isinstance(result, SitesResult):
        return SitesStory(replace(result.plan, existing=renamed(result.plan.existing)))
    if isinstance(result, MisplacedResult):
        return MisplacedStory(replace(result.detection, records=renamed(result.detection.records)))
    if isinstance(result, Result):
        found = replace(result.detection, records=renamed(result.detection.records))
        return LocalStory(found) if isinstance(found.detector, LocalDetector) else GlobalStory(found)
    raise InvalidArgumentError(f"Give the result of a function in spatial_outliers.core, not {type(result)}.")


def _names(story: AnyStory, index: Any, given: Any) -> Names:
    """The names that the caller gave, or else the input's index, or else the rows' positions."""
    records = story.plan.candidates if isinstance(story, SitesStory) else story.detection.records
    if records is None:
        return Names("", {})
    if given is None:
        names = range(len(records)) if index is None else index
        heading = getattr(index, "name", None) or "Index"
    else:
        names = by_row(given, index, len(records), "labels")
        heading = getattr(given, "name", None) or "Label"
    return Names(str(heading), {row: label_text(plain_value(names[row])) for row in story.listed_rows().tolist()})
