"""The map and the page for the results of the Python functions."""

from __future__ import annotations

from dataclasses import replace
from platform import python_version
from typing import Any, Union

from matplotlib.axes import Axes

from ..core import InvalidArgumentError, MisplacedResult, Result, SitesResult
from ..core.frames import by_row, transform
from ..core.records import Records, label_text, plain_value
from .basemap import Basemap
from .drawings import draw_misplaced, draw_new_sites, draw_outliers
from .map import Map
from .misplaced_summary import MisplacedSummary
from .outlier_summary import OutlierSummary, summary_of
from .pages import RunInfo, render
from .sites_summary import SitesSummary
from .summary import Names

AnyResult = Union[Result, MisplacedResult, SitesResult]
AnySummary = Union[OutlierSummary, MisplacedSummary, SitesSummary]


def draw(result: AnyResult, axes: Axes | None) -> Axes:
    summary = _summary(result, "")
    views = summary.views()
    if not views:
        raise InvalidArgumentError("No point was judged, so there is nothing to draw. The result's notes say why.")
    if axes is None:
        from matplotlib import pyplot  # only its figures show in a notebook

        axes = pyplot.figure(figsize=(8, 5), constrained_layout=True).add_subplot()
    chart = Map(Basemap(views[-1]), axes)
    if isinstance(summary, SitesSummary):
        draw_new_sites(chart, summary.plan)
    elif isinstance(summary, OutlierSummary):
        draw_outliers(chart, summary.detection, summary.listed_rows())
    else:
        draw_misplaced(chart, summary.detection, summary.listed_rows())
    axes.legend(loc="best")  # above the axes, as in the report, it would lie on a title
    return axes


def page(result: AnyResult, name: str, labels: Any) -> str:
    summary = _summary(result, name)
    basemaps = [Basemap(view) for view in summary.views()]  # the world map belongs to QGIS
    names = _names(summary, result.index, labels)
    run = RunInfo(f"Python {python_version()}", names, basemaps, near_towns=summary.near_towns(transform))
    return render(summary, run)


def _summary(result: AnyResult, name: str) -> AnySummary:
    def renamed(records: Records) -> Records:
        return replace(records, name=name or records.name)

    if isinstance(result, SitesResult):
        plan = result.plan
        main = renamed(plan.main)
        return SitesSummary(replace(plan, existing=main) if plan.existing else replace(plan, demand=main))
    if isinstance(result, MisplacedResult):
        return MisplacedSummary(replace(result.detection, records=renamed(result.detection.records)))
    if isinstance(result, Result):
        return summary_of(replace(result.detection, records=renamed(result.detection.records)))
    raise InvalidArgumentError(f"Give the result of a function in spatial_outliers.core, not {type(result)}.")


def _names(summary: AnySummary, index: Any, given: Any) -> Names:
    """The names that the caller gave, or else the input's index, or else the rows' positions."""
    records = summary.plan.candidates if isinstance(summary, SitesSummary) else summary.detection.records
    if records is None:
        return Names("", {})
    if given is None:
        names = range(len(records)) if index is None else index
        heading = getattr(index, "name", None) or "Index"
    else:
        names = by_row(given, index, len(records), "labels")
        heading = getattr(given, "name", None) or "Label"
    return Names(str(heading), {row: label_text(plain_value(names[row])) for row in summary.listed_rows().tolist()})
