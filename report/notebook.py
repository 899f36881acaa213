"""The map and the page for the results of the Python functions. The world map belongs to QGIS, so they show no land."""

from __future__ import annotations

from dataclasses import replace
from os import PathLike
from pathlib import Path
from platform import python_version
from typing import Union

from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from ..core import InvalidArgumentError, MisplacedResult, Result, SitesResult
from ..core.frames import by_row, transform
from ..core.records import label_text, plain_value
from .basemap import Basemap
from .map import Map, draw_result
from .misplaced_summary import MisplacedSummary
from .outlier_summary import OutlierSummary
from .pages import RunInfo, render
from .sites_summary import SitesSummary
from .summary import Names

AnyResult = Union[Result, MisplacedResult, SitesResult]


def plot(result: AnyResult, ax: Axes | None = None) -> Axes:
    """Draw the map of the report: in degrees if distances were on the ellipsoid, and else in the CRS.

    Args:
        result: What one of the functions in `spatial_outliers.core` returned.
        ax: The matplotlib Axes to draw on. None: those of a new pyplot figure.

    Returns:
        The Axes.
    """
    summary = _summary(result)
    views = summary.views()
    if not views:
        raise InvalidArgumentError("No point was judged, so there is nothing to draw. The result's notes say why.")
    if ax is None:
        from matplotlib import pyplot  # only its figures show in a notebook

        ax = pyplot.figure(figsize=(8, 5), constrained_layout=True).add_subplot()
    draw_result(Map(Basemap(views[-1]), ax), summary, summary.listed_rows())
    ax.legend(loc="best")  # above the axes, as in the report, it would lie on a title
    return ax


def save(result: AnyResult, path: str | PathLike[str], *, name: str = "", labels: ArrayLike | None = None) -> Path:
    """Write the report, as one HTML file that needs no other.

    Args:
        result: What one of the functions in `spatial_outliers.core` returned.
        path: The file to write. One that exists is replaced.
        name: What to call the data in the title and the text.
        labels: A name for each row of the input, or for each candidate site, such as a column. None: the index.

    Returns:
        The path.
    """
    summary = _summary(result, name)
    records = summary.plan.candidates if isinstance(summary, SitesSummary) else summary.detection.records
    if records is None or labels is None:
        heading = getattr(result.index, "name", None) or "Index"
        values = result.index
    else:
        heading = getattr(labels, "name", None) or "Label"
        values = by_row(labels, result.index, len(records), "labels")
    rows = summary.listed_rows().tolist()
    names = Names(str(heading), {row: label_text(row if values is None else plain_value(values[row])) for row in rows})
    basemaps = [Basemap(view) for view in summary.views()]
    run = RunInfo(f"Python {python_version()}", names, basemaps, near_towns=summary.near_towns(transform))
    Path(path).write_text(render(summary, run), encoding="utf-8")
    return Path(path)


def _summary(result: AnyResult, name: str = "") -> OutlierSummary | MisplacedSummary | SitesSummary:
    if isinstance(result, SitesResult):
        plan = result.plan
        main = replace(plan.main, name=name or plan.main.name)
        return SitesSummary(replace(plan, existing=main) if plan.existing else replace(plan, demand=main))
    if not isinstance(result, (Result, MisplacedResult)):
        raise InvalidArgumentError(f"Give the result of a function in spatial_outliers.core, not {type(result)}.")
    records = replace(result.detection.records, name=name or result.detection.records.name)
    if isinstance(result, Result):
        return OutlierSummary(replace(result.detection, records=records))
    return MisplacedSummary(replace(result.detection, records=records))
