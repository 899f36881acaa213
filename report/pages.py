"""The HTML page of each algorithm: its own sections, between the headline and how to repeat the run."""

from __future__ import annotations

import re
import shlex
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import TYPE_CHECKING
from xml.etree.ElementTree import tostring  # it builds markup and parses none  # nosec B405

import numpy as np

from .. import about
from ..core import progress
from ..core.detection import Group
from ..core.outliers.detect import cutoff_at
from ..core.outliers.fitting import Fit
from ..core.records import label_text
from ..language import number, shortened, tr
from . import terms
from .basemap import Basemap
from .charts import Histogram, as_svg, draw_counts, draw_groups, new_axes
from .drawings import draw_gains, draw_misplaced, draw_new_sites, draw_outliers, draw_served
from .map import Map
from .markup import (
    UNFOLDED,
    Element,
    TableColumn,
    coordinate_columns,
    decimal_mark,
    element,
    figure,
    image,
    listing,
    long_table,
    name_columns,
    section,
    table,
    table_rows,
)
from .misplaced_summary import MisplacedSummary
from .outlier_summary import GlobalSummary, OutlierSummary, by_outlier_count
from .sites_summary import SitesSummary
from .summary import Names, Summary

if TYPE_CHECKING:  # so that a run loads no other algorithm than its own
    from ..core.misplaced import Misplaced
    from ..core.siting.plan import Plan

_COORDINATE = r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?"
QUOTED_PLACE = re.compile(rf"\({_COORDINATE}, {_COORDINATE}\)|{_COORDINATE} [NS], {_COORDINATE} [EW]")


@dataclass(frozen=True)
class RunInfo:
    """What a page needs from the program that ran the analysis, as plain data."""

    program: str  # its name and version
    names: Names  # for the summary's `listed_rows`
    basemaps: Sequence[Basemap]  # for each of the summary's `views`
    command: Sequence[str] = ()  # that repeats the run, up to its arguments
    arguments: Mapping[str, object] = field(default_factory=dict)
    near_towns: Sequence[str | None] = ()  # for the listed outliers


def render(summary: Summary, run: RunInfo) -> str:
    """The whole report, as one HTML text that needs no other file."""
    body = [element("h1", summary.title()), element("p", summary.verdict(), class_="headline")]
    body += [element("p", caution, class_="caution") for caution in summary.cautions()]
    for part in _sections(summary, run):
        body.append(part)
        progress.advance(0.3)
    body.append(section(tr("Settings"), *_settings(summary, run)))
    footer = tr("Made on {date} with Spatial Outliers {version} in {program}.")
    body.append(element("footer", footer.format(date=date.today(), version=about.version(), program=run.program)))
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("title", summary.title()),
        element("style", (about.RESOURCES / "report.css").read_text(encoding="utf-8")),
    )
    # Each translation names its own language.
    page = element("html", head, element("body", element("main", *body)), lang=tr("en"))
    return "<!DOCTYPE html>\n" + tostring(page, encoding="unicode", method="html")


def _sections(summary: Summary, run: RunInfo) -> Iterator[Element]:
    if isinstance(summary, OutlierSummary):
        return _outlier_sections(summary, run)
    if isinstance(summary, MisplacedSummary):
        return _misplaced_sections(summary, run)
    if isinstance(summary, SitesSummary):
        return _sites_sections(summary, run)
    raise TypeError(f"{type(summary).__name__} has no page.")


def _map_figure(chart: Map, caption: str) -> Element:
    return figure(image(chart.as_svg(), caption, "map"), caption)


def _settings(summary: Summary, run: RunInfo) -> Iterator[Element]:
    yield element("ul", *(element("li", line) for line in summary.method()))
    if not run.command:
        return
    advice = tr(
        "To repeat the run, give this command in the folder of the data; on Windows, in the OSGeo4W Shell. "
        "It reads whole files. For a name in <>, put that layer's path."
    )
    yield element("p", advice)
    arguments = {**run.arguments, **summary.fixed_settings()}
    words = [*run.command, *(f"{name}={value}" for name, value in arguments.items())]
    yield element("pre", " ".join(map(_quoted, words)))


def _quoted(word: str) -> str:
    """Windows's shell knows only double quotes, and splits a batch file's arguments at = and commas too."""
    if sys.platform != "win32":
        return shlex.quote(word)
    return word if re.fullmatch(r"[\w:.-]+", word) else '"' + word.replace('"', '""') + '"'


def _outlier_sections(summary: OutlierSummary, run: RunInfo) -> Iterator[Element]:
    found = summary.detection
    rows = summary.listed_rows()
    for line in (*summary.no_gap(), *summary.reference(), *summary.edge()):
        yield element("p", line)
    description = tr("Map of the features, with the outliers in orange and the inliers in grey.")
    caption = tr("The numbers are those of the first rows in the table below.")
    for basemap in run.basemaps:
        chart = Map(basemap)
        draw_outliers(chart, found, rows)
        yield figure(image(chart.as_svg(), description, "map"), caption)
    yield section(tr("Counts"), _counts(summary))
    if found.counts.outliers:
        text = tr("Showing {shown} of {total}, ordered by “{score}”.").format(
            shown=number(len(rows)), total=number(found.counts.outliers), score=summary.comparable_scores().label
        )
        yield section(tr("Top outliers"), element("p", text), *_listing(summary, rows, run), id="top-outliers")
    elif len(rows):
        text = tr("There are no outliers. These features came nearest to the threshold.")
        yield section(tr("Nearest to being outliers"), element("p", text), *_listing(summary, rows, run))
    if found.records.grouped_by:
        yield section(tr("Groups"), *_groups(summary))
    yield from _histogram(summary)
    if found.fit and isinstance(summary, GlobalSummary):
        yield from _sensitivities(summary, found.fit)
    advice = tr("An outlier is unusual, not necessarily wrong. Look at each one before you correct or remove it.")
    yield section(tr("Reading the scores"), element("p", summary.meaning()), element("p", advice))


def _counts(summary: OutlierSummary) -> Element:
    counts = summary.detection.counts
    axes = new_axes(1 if counts.skipped else 0.7)
    draw_counts(axes, counts)
    picture = image(as_svg(axes, left=1.3, bottom=0.05), summary.counts())
    if not counts.outliers:
        return picture
    return figure(element("a", picture, href="#top-outliers"), tr("The chart links to the table of top outliers."))


def _listing(summary: OutlierSummary, rows: np.ndarray, run: RunInfo) -> Iterator[Element]:
    found = summary.detection
    scores = [summary.score_text(score, found.metric) for score in found.scores[rows]]
    columns = [*name_columns(run.names, found.records, rows), TableColumn(tr("Score"), scores)]
    if found.is_on_edge[rows].any():
        marks = [tr("yes") if is_on_edge else "" for is_on_edge in found.is_on_edge[rows]]
        columns.append(TableColumn(tr("On the edge"), marks))
    return listing([*columns, *_towns(run.near_towns)], found.records.coordinates[rows], found.records.crs)


def _towns(labels: Sequence[str | None]) -> Iterator[TableColumn]:
    if any(labels):
        yield TableColumn(tr("Nearest town (GeoNames)"), [label or "" for label in labels], "name")


def _groups(summary: OutlierSummary) -> Iterator[Element]:
    found = summary.detection
    judged = [group.counts for group in found.groups if group.counts.judged]
    if judged:
        description = tr("Each dot is a group: its size against its share of outliers.")
        axes = new_axes(1.8)
        draw_groups(axes, judged)
        yield figure(image(as_svg(axes), description), description)
    shown = by_outlier_count(found.groups)[:UNFOLDED]
    text = tr(
        "Showing {shown} of {total} groups, those with the most outliers first. The summary table output lists all."
    )
    yield element("p", text.format(shown=len(shown), total=number(len(found.groups))))
    labels = [shortened(label_text(group.label)) for group in shown]
    headings = [tr("Features"), tr("Not judged"), tr("Outliers"), "%", "k", tr("Threshold")]
    figures = zip(*(_figures_of(group, summary) for group in shown))
    yield table([TableColumn(str(found.records.grouped_by), labels, "name"), *map(TableColumn, headings, figures)])


def _figures_of(group: Group, summary: OutlierSummary) -> list[str]:
    counts = group.counts
    sizes = [number(counts.features), number(counts.skipped)]
    if group.reason:
        return sizes + ["—"] * 4
    fit = summary.detection.fits.get(group.number)
    settings = [number(fit.neighbors) if fit else "—", summary.score_text(group.threshold, group.metric)]
    return [*sizes, number(counts.outliers), number(counts.percent, 3), *settings]


def _histogram(summary: OutlierSummary) -> Iterator[Element]:
    scores = summary.comparable_scores()
    is_shown = np.isfinite(scores.values)
    if not is_shown.any():
        return
    values = scores.values[is_shown]
    facts = tr("The scores run from {low} to {high}, with a mean of {mean}. The threshold is {threshold}.").format(
        low=number(values.min()),
        high=number(values.max()),
        mean=number(values.mean()),
        threshold=number(scores.threshold),
    )
    caption = f"{scores.label}. {facts} {scores.remark}".strip()
    axes = new_axes(1.9)
    histogram = Histogram(axes, values, scores.threshold, scores.label)
    histogram.draw_outliers(summary.detection.is_outlier[is_shown])
    histogram.draw_mean()
    histogram.draw_threshold(scores.threshold)
    yield section(tr("Scores"), figure(image(as_svg(axes), tr("Histogram of the scores.") + " " + caption), caption))


def _sensitivities(summary: GlobalSummary, fit: Fit) -> Iterator[Element]:
    """What each sensitivity would flag."""
    found = summary.detection
    fits = {name: replace(fit, cutoff=cutoff_at(level, found)) for level, name in terms.sensitivities().items()}
    scores = found.scores[found.records.usable]
    columns = [
        TableColumn(tr("Detection sensitivity"), list(fits), "name"),
        TableColumn(tr("Threshold"), [summary.score_text(each.threshold, found.metric) for each in fits.values()]),
        TableColumn(tr("Outliers"), [number(each.flags(scores).sum()) for each in fits.values()]),
    ]
    yield section(tr("What each sensitivity would flag"), table(columns))


def _misplaced_sections(summary: MisplacedSummary, run: RunInfo) -> Iterator[Element]:
    rows = summary.listed_rows()
    if len(rows):
        yield section(tr("Findings by cause"), *_causes(summary))
    yield from _misplaced_maps(summary, rows, run)
    if len(rows):
        yield section(tr("Findings"), *_findings(summary.detection, rows, run))
    advice = tr(
        "A remote record can be real, and an error that lands among the other records is not seen. Look at each "
        "finding, choose its DECISION in the layer, and then run “Apply review decisions”."
    )
    yield section(tr("What to do next"), element("p", summary.counts()), element("p", advice))


def _misplaced_maps(summary: MisplacedSummary, rows: np.ndarray, run: RunInfo) -> Iterator[Element]:
    captions = (
        tr("Where most records lie. Numbers refer to the list of findings.") if len(rows) else summary.counts(),
        tr("The same from farther away, with every outlier that is on the globe."),
    )
    coordinates = summary.detection.map_placement.records.coordinates
    for basemap, caption in zip(run.basemaps, captions):
        chart = Map(basemap)
        draw_misplaced(chart, summary.detection, rows)
        yield _map_figure(chart, caption)
        rows = rows[~basemap.view.shows(coordinates[rows])]  # the next map numbers those that this one left out


def _causes(summary: MisplacedSummary) -> Iterator[Element]:
    causes, findings, records, fixes = zip(*summary.by_cause())
    columns = [
        TableColumn(tr("Cause"), causes, "name"),
        TableColumn(tr("Findings"), findings),
        TableColumn(tr("Records"), records),
        TableColumn(tr("With a fix"), fixes),
    ]
    yield table(columns)
    yield element("p", tr("A stack or a cluster of records counts as one finding."), class_="note")
    found = summary.detection
    noted = int(np.count_nonzero((found.finding_ids >= 0) & ~found.is_outlier))
    if noted:
        text = tr("Of these records, those that are only noted and do not count as outliers: {count}.")
        yield element("p", text.format(count=number(noted)), class_="note")


def _findings(found: Misplaced, rows: np.ndarray, run: RunInfo) -> Iterator[Element]:
    """One table, in which each finding has a heading and then its records."""
    crs = found.records.crs
    columns = [*name_columns(run.names, found.records, rows), *coordinate_columns(found.records.coordinates[rows], crs)]
    if not np.isnan(found.fixes[rows]).all():
        columns += coordinate_columns(found.fixes[rows], crs, tr("{axis} (fix)"))
    lines = table_rows(columns)
    _, starts, counts = np.unique(found.finding_ids[rows], return_index=True, return_counts=True)
    bodies = [_finding(found, rows[start], lines[start : start + count]) for start, count in zip(starts, counts)]
    text = tr("Showing {shown} of {total}, the worst first. Each has the same number in the field FINDING.")
    yield element("p", text.format(shown=number(len(bodies)), total=number(found.finding_ids.max() + 1)))
    yield from long_table(columns, bodies, crs)


def _finding(found: Misplaced, first_row: int, listed: list[Element]) -> Element:
    """Its number, its cause and the note on its first record, and then the rows of its listed records."""
    from ..core.misplaced import Cause, sentence  # no other page needs that package

    finding = int(found.finding_ids[first_row]) + 1
    title = element("strong", f"{number(finding)}. {Cause(found.causes[first_row]).about.title()}")
    note = element("span", _with_local_decimals(sentence(found, first_row)))
    span = str(len(listed[0]))
    lines = [element("tr", element("th", title, note, colspan=span, scope="rowgroup")), *listed]
    if unlisted := found.finding_sizes[first_row] - len(listed):
        text = tr("And {count} more, with FINDING = {finding}.").format(count=number(unlisted), finding=finding)
        lines.append(element("tr", element("td", text, colspan=span, class_="note")))
    return element("tbody", *lines, class_="finding")


def _with_local_decimals(note: str) -> str:
    """A note quotes a place with decimal points in every language, so that it can be read back. The page need not."""
    if decimal_mark() == ".":
        return note
    return QUOTED_PLACE.sub(lambda place: place[0].replace(",", ";").replace(".", decimal_mark()), note)


def _sites_sections(summary: SitesSummary, run: RunInfo) -> Iterator[Element]:
    plan = summary.plan
    (basemap,) = run.basemaps

    if plan.existing:
        before = Map(basemap)
        draw_served(before, plan, plan.before)
        yield section(tr("Before"), _map_figure(before, tr("The distance to the nearest existing site.")))
    if not len(plan.new):
        return

    after = Map(basemap)
    draw_new_sites(after, plan)
    caption = tr("The same with the new sites, on the same colour scale. Numbers give the building order.")
    if not plan.existing:
        caption = tr("The distance to the nearest new site. Numbers give the building order.")
    yield section(tr("After"), _map_figure(after, caption))
    if plan.existing or len(plan.new) > 1:
        yield section(tr("What each site gains"), *_gains(plan))
    yield section(tr("New sites"), *_new_sites(summary, run))


def _gains(plan: Plan) -> Iterator[Element]:
    for distances, label, caption in (
        (plan.means, tr("Average distance"), tr("Where this line flattens, further sites gain little.")),
        (plan.worsts, tr("Worst distance"), tr("The distance of the worst-served place after each site.")),
    ):
        axes = new_axes(1.7)
        draw_gains(axes, plan, distances, label)
        yield figure(image(as_svg(axes), caption), caption)


def _new_sites(summary: SitesSummary, run: RunInfo) -> Iterator[Element]:
    plan = summary.plan
    gains = -100 * np.diff(plan.means) / (plan.means[0 if plan.existing else 1] or 1)
    columns = [
        TableColumn(tr("Gap"), [summary.distance(gap) for gap in plan.gaps]),
        TableColumn(tr("Average distance"), [summary.distance(mean) for mean in plan.means[1:]]),
        TableColumn(tr("Gain (%)"), ["—" if np.isnan(gain) else number(gain, 2) for gain in gains]),
        TableColumn(tr("Worst distance"), [summary.distance(worst) for worst in plan.worsts[1:]]),
    ]
    if plan.candidates:
        columns[:0] = name_columns(run.names, plan.candidates, summary.listed_rows())
    return listing([*columns, *_towns(plan.near_towns.tolist())], plan.coordinates, plan.crs)
