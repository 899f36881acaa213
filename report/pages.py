"""The HTML page of each algorithm: its own sections, between the headline and how to repeat the run.

A page is built of elements, so users' text is always escaped.
"""

from __future__ import annotations

import re
import shlex
import sys
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from typing import NamedTuple
from xml.etree.ElementTree import Element, tostring  # it builds markup and parses none  # nosec B405

import numpy as np

from .. import about
from ..core import progress
from ..core.outliers.detect import cutoff_at
from ..core.records import Records
from ..core.space.metric import Crs
from ..language import number, shortened, tr
from . import charts, terms
from .basemap import Basemap
from .map import Map, draw_result, draw_served
from .misplaced_summary import MisplacedSummary
from .outlier_summary import OutlierSummary
from .sites_summary import SitesSummary
from .summary import Names, Summary, group_name

# Further entries of a table are folded away.
UNFOLDED = 25


class RunInfo(NamedTuple):
    """What a page needs from the program that ran the analysis, as plain data."""

    program: str  # its name and version
    names: Names  # for the summary's `listed_rows`
    basemaps: Sequence[Basemap]  # for each of the summary's `views`
    command: Sequence[str] = ()  # that repeats the run, up to its arguments
    arguments: Mapping[str, object] = {}
    near_towns: Sequence[str | None] = ()  # for the listed outliers


def render(summary: Summary, run: RunInfo) -> str:
    """The whole report, as one HTML text that needs no other file."""
    page = Page(summary.title())
    page.text(summary.verdict(), look="headline")
    page.text(*summary.cautions(), look="caution")
    if isinstance(summary, OutlierSummary):
        _add_outliers(page, summary, run)
    elif isinstance(summary, MisplacedSummary):
        _add_misplaced(page, summary, run)
    elif isinstance(summary, SitesSummary):
        _add_sites(page, summary, run)
    page.section(tr("Settings"))
    page.add(element("ul", *(element("li", line) for line in summary.method())))
    if run.command:
        advice = tr(
            "To repeat the run, give this command in the folder of the data; on Windows, in the OSGeo4W Shell. "
            "It reads whole files. For a name in <>, put that layer's path."
        )
        searched = summary.fixed_settings() if isinstance(summary, OutlierSummary) else {}
        words = [*run.command, *(f"{name}={value}" for name, value in {**run.arguments, **searched}.items())]
        page.text(advice)
        page.add(element("pre", " ".join(map(_quoted, words))))
    footer = tr("Made on {date} with Spatial Outliers {version} in {program}.")
    return page.html(footer.format(date=date.today(), version=about.version(), program=run.program))


def _quoted(word: str) -> str:
    """Windows's shell knows only double quotes, and splits a batch file's arguments at = and commas too."""
    if sys.platform != "win32":
        return shlex.quote(word)
    return word if re.fullmatch(r"[\w:.-]+", word) else '"' + word.replace('"', '""') + '"'


def _add_outliers(page: Page, summary: OutlierSummary, run: RunInfo) -> None:
    found = summary.detection
    rows = summary.listed_rows()
    page.text(*summary.no_gap(), *summary.reference())
    if found.counts.outliers and found.fits and not found.reference:  # a reference has no such edge
        text = tr("Outliers on the edge of the data, where neighbours may be missing: {count} of {outliers}.")
        page.text(text.format(count=number(found.is_on_edge.sum()), outliers=number(found.counts.outliers)))
    description = tr("Map of the features, with the outliers in orange and the inliers in grey.")
    caption = tr("The numbers are those of the first rows in the table below.")
    for basemap in run.basemaps:
        page.figure(draw_result(Map(basemap), summary, rows).as_svg(), caption, description, "map")

    page.section(tr("Counts"))
    bars = charts.counts_chart(found.counts)
    if found.counts.outliers:
        page.figure(bars, tr("The chart links to the table of top outliers."), summary.counts(), link="#top-outliers")
        page.section(tr("Top outliers"), "top-outliers")
        text = tr("Showing {shown} of {total}, ordered by “{score}”.")
        _, _, label = summary.comparable_scores()
        page.text(text.format(shown=number(len(rows)), total=number(found.counts.outliers), score=label))
    else:
        page.figure(bars, "", summary.counts())
        if len(rows):
            page.section(tr("Nearest to being outliers"))
            page.text(tr("There are no outliers. These features came nearest to the threshold."))
    if len(rows):
        scores = [summary.score_text(score, found.metric) for score in found.scores[rows]]
        columns = [*_name_columns(run.names, found.records, rows), Column(tr("Score"), scores)]
        if found.is_on_edge[rows].any():
            columns.append(Column(tr("On the edge"), [tr("yes") if each else "" for each in found.is_on_edge[rows]]))
        _add_places(page, columns, run.near_towns, found.records.coordinates[rows], found.records.crs)

    if found.records.grouped_by:
        _add_groups(page, summary)
    _add_scores(page, summary)


def _add_groups(page: Page, summary: OutlierSummary) -> None:
    found = summary.detection
    page.section(tr("Groups"))
    if judged := [group.counts for group in found.groups if group.counts.judged]:
        page.figure(charts.groups_chart(judged), tr("Each dot is a group: its size against its share of outliers."))
    shown = summary.groups_by_outlier_count()[:UNFOLDED]
    text = tr("These {shown} groups have the most outliers. The summary table lists all {total}.")
    page.text(text.format(shown=len(shown), total=number(len(found.groups))))
    rows = []
    for group in shown:
        fit = found.fits.get(group.number)
        verdicts = [number(group.counts.outliers), number(group.counts.percent, 3)]
        settings = [number(fit.neighbors) if fit else "—", summary.score_text(group.threshold, group.metric)]
        figures = ["—"] * 4 if group.reason else verdicts + settings
        rows.append([number(group.counts.features), number(group.counts.skipped), *figures])
    labels = Column(str(found.records.grouped_by), [group_name(group.label) for group in shown], "name")
    headings = [tr("Features"), tr("Not judged"), tr("Outliers"), "%", "k", tr("Threshold")]
    page.table([labels, *map(Column, headings, zip(*rows))])


def _add_scores(page: Page, summary: OutlierSummary) -> None:
    """Their histogram, what each sensitivity would make of them, and how to read them."""
    found = summary.detection
    scores, threshold, label = summary.comparable_scores()
    is_shown = np.isfinite(scores)
    if is_shown.any():
        scores = scores[is_shown]
        text = number if summary.is_relative else partial(summary.score_text, metric=found.metric)
        facts = tr("The scores run from {low} to {high}, with a mean of {mean}. The threshold is {threshold}.")
        figures = {"low": text(scores.min()), "high": text(scores.max()), "mean": text(scores.mean())}
        caption = f"{label}. {facts.format(threshold=text(threshold), **figures)}"
        if summary.is_local and found.records.grouped_by:
            caption += " " + tr("Each group has its own threshold; this is their median.")
        histogram = charts.scores_chart(scores, found.is_outlier[is_shown], threshold, label, text)
        page.section(tr("Scores"))
        page.figure(histogram, caption, tr("Histogram of the scores.") + " " + caption)
    if found.fit and not summary.is_local:
        fits = [replace(found.fit, cutoff=cutoff_at(level, found)) for level in terms.sensitivities()]
        levels = Column(tr("Detection sensitivity"), list(terms.sensitivities().values()), "name")
        thresholds = [summary.score_text(fit.threshold, found.metric) for fit in fits]
        counts = [number(fit.flags(found.scores[found.records.usable]).sum()) for fit in fits]
        page.section(tr("What each sensitivity would flag"))
        page.table([levels, Column(tr("Threshold"), thresholds), Column(tr("Outliers"), counts)])
    local_meaning = tr(
        "The local outlier factor (LOF) compares the space around a point with the space around its "
        "neighbours. About 1 is ordinary; at 3, its neighbours lie about three times as close together as "
        "it lies to them. Factors from different layers, groups or numbers of neighbours are not comparable."
    )
    global_meaning = tr(
        "The score is the distance from a feature to its k-th nearest neighbour, where k is the number of "
        "neighbours. One threshold serves dense and sparse areas alike, so sparse areas hold most outliers. "
        "A huddle of more than k remote features is not flagged."
    )
    advice = tr("An outlier is unusual, not necessarily wrong. Look at each one before you correct or remove it.")
    page.section(tr("Reading the scores"))
    page.text(local_meaning if summary.is_local else global_meaning, advice)


def _add_misplaced(page: Page, summary: MisplacedSummary, run: RunInfo) -> None:
    found = summary.detection
    rows = summary.listed_rows()
    if len(rows):
        causes, *counts = zip(*summary.by_cause())
        headings = [tr("Findings"), tr("Records"), tr("With a fix")]
        page.section(tr("Findings by cause"))
        page.table([Column(tr("Cause"), causes, "name"), *map(Column, headings, counts)])
        page.text(tr("A stack or a cluster of records counts as one finding."), look="note")
    if noted := np.count_nonzero((found.finding_ids >= 0) & ~found.is_outlier):
        text = tr("Of these records, those that are only noted and do not count as outliers: {count}.")
        page.text(text.format(count=number(int(noted))), look="note")

    captions = (
        tr("Where most records lie. Numbers refer to the list of findings.") if len(rows) else summary.counts(),
        tr("The same from farther away, with every outlier that is on the globe."),
    )
    unseen = rows  # each map numbers those that the one before left out
    for basemap, caption in zip(run.basemaps, captions):
        page.figure(draw_result(Map(basemap), summary, unseen).as_svg(), caption, look="map")
        unseen = unseen[~basemap.view.shows(found.map_placement.records.coordinates[unseen])]
    if len(rows):
        _add_findings(page, summary, rows, run.names)
    advice = tr(
        "A remote record can be real, and an error that lands among the other records is not seen. Look at each "
        "finding, choose its DECISION in the layer, and then run “Apply review decisions”."
    )
    page.section(tr("What to do next"))
    page.text(summary.counts(), advice)


def _add_findings(page: Page, summary: MisplacedSummary, rows: np.ndarray, names: Names) -> None:
    """One table. Each finding has its number, its cause and the note on its first record, and then its records."""
    found = summary.detection
    crs = found.records.crs
    columns = [*_name_columns(names, found.records, rows), *_coordinate_columns(found.records.coordinates[rows], crs)]
    if not np.isnan(found.fixes[rows]).all():
        columns += _coordinate_columns(found.fixes[rows], crs, tr("{axis} (fix)"))
    span = str(len(columns))
    titles = {cause: cause.about.title() for cause in found.present_causes()}
    findings = []
    for finding, start, count in zip(*np.unique(found.finding_ids[rows] + 1, return_index=True, return_counts=True)):
        first = rows[start]
        title = element("strong", f"{number(finding)}. {titles[found.causes[first]]}")
        note = element("span", found.sentence(first, _decimal_mark()))
        lines = [element("tr", element("th", title, note, colspan=span, scope="rowgroup"))]
        lines += [table_row(columns, position) for position in range(start, start + count)]
        if unlisted := found.finding_sizes[first] - count:
            text = tr("And {count} more, with FINDING = {finding}.").format(count=number(unlisted), finding=finding)
            lines.append(element("tr", element("td", text, colspan=span, class_="note")))
        findings.append(element("tbody", *lines, class_="finding"))
    text = tr("Showing {shown} of {total}, the worst first. Each has the same number in the field FINDING.")
    page.section(tr("Findings"))
    page.text(text.format(shown=number(len(findings)), total=number(found.finding_ids.max() + 1)))
    page.table(columns, findings)
    _add_crs(page, crs)


def _add_sites(page: Page, summary: SitesSummary, run: RunInfo) -> None:
    plan = summary.plan
    rows = summary.listed_rows()
    (basemap,) = run.basemaps
    if plan.existing:
        before = draw_served(Map(basemap), summary, plan.before)
        page.section(tr("Before"))
        page.figure(before.as_svg(), tr("The distance to the nearest existing site."), look="map")
        caption = tr("The same with the new sites, on the same colour scale. Numbers give the building order.")
    else:
        caption = tr("The distance to the nearest new site. Numbers give the building order.")
    if not len(plan.new):
        return
    page.section(tr("After"))
    page.figure(draw_result(Map(basemap), summary, rows).as_svg(), caption, look="map")

    if plan.existing or len(plan.new) > 1:
        unit_length, unit = summary.chart_unit()
        page.section(tr("What each site gains"))
        for distances, label, caption in (
            (plan.means, tr("Average distance"), tr("Where this line flattens, further sites gain little.")),
            (plan.worsts, tr("Worst distance"), tr("The distance of the worst-served place after each site.")),
        ):
            page.figure(charts.gains_chart(distances / unit_length, f"{label} ({unit})"), caption)

    gains = -100 * np.diff(plan.means) / (plan.means[0 if plan.existing else 1] or 1)
    columns = [
        *(_name_columns(run.names, plan.candidates, rows) if plan.candidates else ()),
        Column(tr("Gap"), [summary.distance(gap) for gap in plan.gaps]),
        Column(tr("Average distance"), [summary.distance(mean) for mean in plan.means[1:]]),
        Column(tr("Gain (%)"), ["—" if np.isnan(gain) else number(gain, 2) for gain in gains]),
        Column(tr("Worst distance"), [summary.distance(worst) for worst in plan.worsts[1:]]),
    ]
    page.section(tr("New sites"))
    _add_places(page, columns, plan.near_towns.tolist(), plan.coordinates, plan.crs)


def _add_places(page: Page, columns: list[Column], towns: Sequence[str | None], xy: np.ndarray, crs: Crs) -> None:
    """A table with these columns, between the numbers of the places and their towns and coordinates."""
    columns = [Column("#", [number(position + 1) for position in range(len(xy))], "rank"), *columns]
    if any(towns):
        columns.append(Column(tr("Nearest town (GeoNames)"), [town or "" for town in towns], "name"))
    page.table([*columns, *_coordinate_columns(xy, crs)])
    _add_crs(page, crs)


def _add_crs(page: Page, crs: Crs) -> None:
    page.text(tr("Coordinates: {crs}.").format(crs=crs.name or tr("no CRS")), look="note")


def _name_columns(names: Names, records: Records, rows: np.ndarray) -> Iterator[Column]:
    """The name of each row over its description, its nearest in the reference, and its group."""

    def texts(by_row: Mapping[int, str]) -> list[str]:
        return [shortened(by_row.get(row, "")) for row in rows.tolist()]

    yield Column(names.heading, texts(names.by_row), "name", texts(names.descriptions))
    if names.nearest:
        yield Column(tr("Nearest"), texts(names.nearest), "text")
    if records.grouped_by:
        yield Column(records.grouped_by, [group_name(records.labels[group]) for group in records.groups[rows]], "text")


def _coordinate_columns(coordinates: np.ndarray, crs: Crs, heading: str = "{axis}") -> Iterator[Column]:
    """Without separators of thousands, so that they can be pasted. NaN is left blank."""
    axes = [tr("Longitude"), tr("Latitude"), "Z"] if crs.is_geographic else ["X", "Y", "Z"]
    digits = 8 if crs.is_geographic else 9
    mark = _decimal_mark()
    for axis, values in zip(axes, coordinates.T):
        cells = ["" if np.isnan(value) else f"{value:.{digits}g}".replace(".", mark) for value in values]
        yield Column(heading.format(axis=axis), cells)


def _decimal_mark() -> str:
    return number(0.5)[1]


class Column(NamedTuple):
    heading: str
    cells: Sequence[str]
    look: str = "number"  # its class: "number", "rank", "text", or "name" for what heads a row
    notes: Sequence[str] = ()  # a second line for each cell


def element(tag: str, *content: Element | str, **attributes: str) -> Element:
    """An element that holds text and then other elements. Write `class` as `class_`, and `a-b` as `a_b`."""
    node = Element(tag, {name.rstrip("_").replace("_", "-"): value for name, value in attributes.items() if value})
    node.text = "".join(part for part in content if isinstance(part, str))
    node.extend([part for part in content if not isinstance(part, str)])
    return node


def table_row(columns: Sequence[Column], position: int) -> Element:
    row = element("tr")
    for column in columns:
        note = [element("span", text, class_="note") for text in column.notes[position : position + 1] if text]
        row.append(element("td", column.cells[position], *note, class_=column.look, data_heading=column.heading))
    return row


class Page:
    """Each method adds a part to the end of the last section."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._main = self._section = element("main", element("h1", title))

    def section(self, title: str, anchor: str = "") -> None:
        self._section = element("section", element("h2", title), id=anchor)
        self._main.append(self._section)
        progress.advance(0.3)

    def add(self, part: Element) -> None:
        self._section.append(part)

    def text(self, *paragraphs: str, look: str = "") -> None:
        for paragraph in paragraphs:
            self.add(element("p", paragraph, class_=look))

    def figure(self, svg: bytes, caption: str, description: str = "", look: str = "chart", link: str = "") -> None:
        """The description stands in for the picture, where the caption cannot."""
        source = f"data:image/svg+xml;base64,{b64encode(svg).decode()}"
        image = element("img", src=source, alt=description or caption, class_=look)
        self.add(element("figure", element("a", image, href=link) if link else image, element("figcaption", caption)))

    def table(self, columns: Sequence[Column], entries: Sequence[Element] = ()) -> None:
        """With a row for each cell of the columns, unless `entries` group the rows. Most open only on a click."""
        entries = entries or [table_row(columns, position) for position in range(len(columns[0].cells))]
        headings = element("tr", *(element("th", each.heading, class_=each.look, scope="col") for each in columns))
        # On a narrow screen, the style sheet sets each row of a wide table as a few lines of its own.
        look = "wide" if len(columns) > 3 else "narrow"
        self.add(element("table", element("thead", headings), *entries[:UNFOLDED], class_=look))
        if rest := entries[UNFOLDED:]:
            more = element("summary", tr("{count} more").format(count=number(len(rest))))
            self.add(element("details", more, element("table", element("thead", headings), *rest, class_=look)))

    def html(self, footer: str) -> str:
        head = element(
            "head",
            element("meta", charset="utf-8"),
            element("meta", name="viewport", content="width=device-width, initial-scale=1"),
            element("title", self._title),
            element("style", (about.RESOURCES / "report.css").read_text(encoding="utf-8")),
        )
        body = element("body", element("main", *self._main, element("footer", footer)))
        # Each translation names its own language.
        return "<!DOCTYPE html>\n" + tostring(element("html", head, body, lang=tr("en")), "unicode", "html")
